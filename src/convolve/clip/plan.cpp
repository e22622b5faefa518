// Runs a convolution block by block into its workspace, and rounds and saturates each block from there.
#include "convolve/clip/plan.hpp"

#include "convolve/exact/plan.hpp"
#include "convolve/methods.hpp"

namespace papilio {
namespace {

class ClippedProgram final : public recipe::ConvolutionProgram {
 public:
  ClippedProgram(const detail::Backend& backend, const recipe::Convolution& block_sums)
      : planned_(block_sums.job),
        flags_(reserve(recipe::flag_bytes)),
        block_(reserve(block_sums.block_bytes - recipe::flag_bytes)),
        sums_(adopt(prepare_convolution(backend, block_sums))),
        saturation_(adopt(backend.prepare(recipe::Saturation{}))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    sums_->keep_spectra(sums_of(block_of(job, 0), nullptr),
                        run.workspace != nullptr ? for_children(run) : run);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    char* const memory = reinterpret_cast<char*>(run.at(block_));
    math::ClipJob clip{.job = {}, .sums = memory, .sum_type = planned_.result.type, .sum_strides = {}};
    i64 blocks = 1;
    for (int axis = 0; axis < job.rank; ++axis) {
      blocks *= divide_up(job.axes[axis].length, planned_.axes[axis].length);
      clip.sum_strides.on[axis] = planned_.axes[axis].result_stride;
    }
    for (i64 number = 0; number < blocks; ++number) {
      Run part = for_children(run.part(number, blocks));
      part.is_awaited = true;
      clip.job = block_of(job, number);
      sums_->run(sums_of(clip.job, memory), part);
      saturation_->run(clip,
                       {run.stream, run.at(flags_), run.progress.part(number + 1, blocks, 0), run.outcome});
    }
  }

 private:
  /// Blocks are numbered in row-major order.
  [[nodiscard]] math::Convolution block_of(math::Convolution job, i64 number) const {
    for (int index = job.rank - 1; index >= 0; --index) {
      math::Axis& axis = job.axes[index];
      const i64 length = planned_.axes[index].length;
      const i64 blocks = divide_up(axis.length, length);
      const i64 at = number % blocks * length;
      number /= blocks;
      axis.length = std::min(length, axis.length - at);
      if (axis.is_convolved()) {
        axis.start += at;
      } else {
        axis.signal = axis.length;
      }
      if (at == 0) continue;
      job.result.data += at * axis.result_stride;
      if (!axis.is_convolved()) job.signal.data += at * axis.signal_stride;
      if (axis.is_per_item()) job.filter.data += at * axis.filter_stride;
    }
    return job;
  }

  /// The job that leaves the sums of a block in this memory.
  [[nodiscard]] math::Convolution sums_of(const math::Convolution& block, char* memory) const {
    math::Convolution sums = planned_;
    sums.signal.data = block.signal.data;
    sums.filter.data = block.filter.data;
    sums.result.data = memory;
    for (int axis = 0; axis < block.rank; ++axis) {
      sums.axes[axis] = block.axes[axis];
      sums.axes[axis].result_stride = planned_.axes[axis].result_stride;
    }
    return sums;
  }

  math::Convolution planned_;
  Region flags_;
  Region block_;
  recipe::ConvolutionProgram* sums_;
  const Plan<math::ClipJob>* saturation_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> prepare_clipped(const detail::Backend& backend,
                                                            const recipe::Convolution& convolution) {
  return std::make_unique<ClippedProgram>(backend, *convolution.block_sums);
}

}  // namespace papilio
