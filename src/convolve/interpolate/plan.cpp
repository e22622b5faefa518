// Runs an interpolation block by block, on any device.
#include "convolve/blocks.hpp"
#include "convolve/methods.hpp"

namespace papilio {
namespace {

class InterpolatedPlan final : public MethodPlan {
 public:
  InterpolatedPlan(const detail::Backend& backend, const recipe::Convolution& block_sums)
      : planned_(block_sums.common().job),
        memory_(planned_),
        items_(reserve(memory_.items)),
        values_(reserve(2 * memory_.signal)),
        sums_(reserve(2 * memory_.sums)),
        convolution_(adopt(prepare_method(backend, block_sums))),
        steps_(adopt(backend.prepare(recipe::Normalisation{math::part_of(planned_.result.type)}))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    convolution_->keep_spectra(recipe::sums_of(convolve_planner::block_of(job, planned_, 0)),
                               run.workspace != nullptr ? for_children(run) : run);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    math::Interpolation block{.job = {},
                              .items = reinterpret_cast<math::Division*>(run.at(items_)),
                              .value_type = planned_.signal.type,
                              .values = reinterpret_cast<char*>(run.at(values_)),
                              .presence_offset = memory_.signal,
                              .sum_type = planned_.result.type,
                              .sums = reinterpret_cast<char*>(run.at(sums_)),
                              .weight_offset = memory_.sums};
    const i64 blocks = convolve_planner::count_blocks(job, planned_);
    for (i64 number = 0; number < blocks; ++number) {
      const Run part = for_children(run.part(number, blocks));
      block.job = convolve_planner::block_of(job, planned_, number);
      math::Convolution sums = recipe::sums_of(block.job);
      sums.has_weights = steps_->split(block, part.part(0, 2, 0)) || job.min_weight > 0;
      if (sums.has_weights) {
        sums.signal.data = block.values + block.presence_offset;
        sums.result.data = block.sums + block.weight_offset;
        convolution_->run(sums, part.part(0, 2));
      }
      sums.signal.data = block.values;
      sums.result.data = block.sums;
      sums.weight_offset = block.weight_offset;
      convolution_->run(sums, part.part(1, 2));
      steps_->divide(block, part.part(2, 2, 0));
    }
  }

 private:
  math::Convolution planned_;
  recipe::BlockMemory memory_;
  Region items_;
  Region values_;
  Region sums_;
  MethodPlan* convolution_;
  const recipe::NormalisationPlan* steps_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const Interpolated& convolution) {
  if (convolution.stencil) return launch::make_plan(*backend.driver(), convolution);
  return std::make_unique<InterpolatedPlan>(backend, *convolution.block_sums);
}

}  // namespace papilio
