// Runs a convolution block by block into its workspace, and transposes each block into the result.
#include <cstring>

#include "convolve/blocks.hpp"
#include "convolve/methods.hpp"
#include "device/cpu/processor.hpp"

namespace papilio {
namespace {

/// The rows of a block that a task takes. A line of each stays in L1.
constexpr i64 task_rows = 64;

/// Each axis has the strides of the block and of the result, in bytes.
template <std::size_t Bytes>
void transpose(const char* from, char* to, WalkAxis rows, WalkAxis columns) {
  for (i64 x = 0; x < columns.extent; ++x, from += columns.from_stride, to += columns.to_stride) {
    __builtin_prefetch(to + 4 * columns.to_stride, 1);
    for (i64 y = 0; y < rows.extent; ++y)
      std::memcpy(to + y * rows.to_stride, from + y * rows.from_stride, Bytes);
  }
}

class TransposedPlan final : public MethodPlan {
 public:
  TransposedPlan(const detail::Backend& backend, const recipe::Transposed& convolution)
      : threads_(backend.processor()->threads),
        planned_(convolution.block_sums->common().job),
        block_(reserve(convolution.workspace_bytes - convolution.block_sums->common().workspace_bytes)),
        sums_(adopt(prepare_method(backend, *convolution.block_sums))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    sums_->keep_spectra(
        convolve_planner::sums_into(planned_, convolve_planner::block_of(job, planned_, 0), nullptr),
        for_children(run));
  }

  void run(const math::Convolution& job, const Run& run) const override {
    char* const memory = reinterpret_cast<char*>(run.at(block_));
    const i64 blocks = convolve_planner::count_blocks(job, planned_);
    for (i64 number = 0; number < blocks; ++number) {
      const math::Convolution block = convolve_planner::block_of(job, planned_, number);
      sums_->run(convolve_planner::sums_into(planned_, block, memory),
                 for_children(run.part(number, blocks)));
      deliver(memory, block);
    }
  }

 private:
  void deliver(const char* memory, const math::Convolution& block) const {
    const auto axis_at = [&](int index) {
      return WalkAxis{block.axes[index].length, planned_.axes[index].result_stride,
                      block.axes[index].result_stride};
    };
    Walk outer;
    for (int index = 0; index + 1 < block.rank; ++index) outer.axes[outer.rank++] = axis_at(index);
    const WalkAxis rows = outer.take(outer.densest(2));
    const WalkAxis columns = axis_at(block.rank - 1);
    const i64 strips = divide_up(rows.extent, task_rows);
    const i64 bytes = bytes_of(block.result.type);
    const auto routine = bytes == 2   ? transpose<2>
                         : bytes == 4 ? transpose<4>
                         : bytes == 8 ? transpose<8>
                                      : transpose<16>;
    threads_.for_each(
        {outer.size() * strips, static_cast<double>(task_rows * columns.extent)}, {},
        [&](i64 task, int /*worker*/) {
          const auto [from, to] = outer.offsets(task / strips);
          const i64 first = task % strips * task_rows;
          routine(memory + from + first * rows.from_stride, block.result.data + to + first * rows.to_stride,
                  {std::min(task_rows, rows.extent - first), rows.from_stride, rows.to_stride}, columns);
        });
  }

  const cpu::Threads& threads_;
  math::Convolution planned_;
  Region block_;
  MethodPlan* sums_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const Transposed& convolution) {
  return std::make_unique<TransposedPlan>(backend, convolution);
}

}  // namespace papilio
