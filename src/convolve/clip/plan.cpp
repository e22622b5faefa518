// Runs a convolution block by block into its workspace, and rounds and saturates each block from there.
#include "convolve/blocks.hpp"
#include "convolve/methods.hpp"

namespace papilio {
namespace {

class ClippedPlan final : public MethodPlan {
 public:
  ClippedPlan(const detail::Backend& backend, const recipe::Convolution& block_sums)
      : planned_(block_sums.common().job),
        flags_(reserve(recipe::flag_bytes)),
        block_(reserve(block_sums.common().outer_bytes - recipe::flag_bytes)),
        sums_(adopt(prepare_method(backend, block_sums))),
        saturation_(adopt(backend.prepare(recipe::Saturation{}))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    sums_->keep_spectra(
        convolve_planner::sums_into(planned_, convolve_planner::block_of(job, planned_, 0), nullptr),
        run.workspace != nullptr ? for_children(run) : run);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    char* const memory = reinterpret_cast<char*>(run.at(block_));
    math::ClipJob clip{.job = {}, .sums = memory, .sum_type = planned_.result.type, .sum_strides = {}};
    for (int axis = 0; axis < job.rank; ++axis) clip.sum_strides.on[axis] = planned_.axes[axis].result_stride;
    const i64 blocks = convolve_planner::count_blocks(job, planned_);
    for (i64 number = 0; number < blocks; ++number) {
      Run part = for_children(run.part(number, blocks));
      part.is_awaited = true;
      clip.job = convolve_planner::block_of(job, planned_, number);
      sums_->run(convolve_planner::sums_into(planned_, clip.job, memory), part);
      saturation_->run(clip, {.stream = run.stream,
                              .workspace = run.at(flags_),
                              .progress = run.progress.part(number + 1, blocks, 0),
                              .outcome = run.outcome});
    }
  }

 private:
  math::Convolution planned_;
  Region flags_;
  Region block_;
  MethodPlan* sums_;
  const Plan<math::ClipJob>* saturation_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const Clipped& convolution) {
  return std::make_unique<ClippedPlan>(backend, *convolution.block_sums);
}

}  // namespace papilio
