// Plans a convolution whose blocks are transposed into the result.
#include "convolve/block_search.hpp"

namespace papilio {

std::ostream& recipe::operator<<(std::ostream& stream, const Transposed& convolution) {
  return stream << "transposed in blocks of " << cells_of(convolution.block_sums->common().job)
                << " cells, each by " << *convolution.block_sums;
}

double convolve_planner::complete(recipe::Transposed& convolution, const Machine& machine) {
  // Cells that lie a multiple of this apart share a quarter or less of the sets of L1.
  constexpr i64 conflict_bytes = 256;
  constexpr i64 min_side = 64;
  constexpr i64 line_bytes = 64;
  // No method counts the conflicts in its own time, which they make several times as long.
  constexpr double gain = 2;
  const math::Convolution& job = convolution.job;
  const math::Axis& row = job.axes[job.rank - 1];
  const i64 cell_bytes = bytes_of(job.result.type);
  const auto is_dense = [&](const math::Axis& axis) {
    return axis.result_stride == cell_bytes && axis.length >= min_side;
  };
  if (machine.kind != Machine::Kind::vectors || row.length < min_side ||
      row.result_stride % conflict_bytes != 0 || std::abs(row.signal_stride) >= line_bytes ||
      std::ranges::none_of(recipe::axes_of(job), is_dense))
    return never;
  const std::optional<BlockChoice> found = choose_blocks(convolution, machine, [&](math::Convolution block) {
    i64 bytes = cell_bytes;
    for (int index = block.rank - 1; index >= 0; --index) {
      math::Axis& axis = block.axes[index];
      if (axis.length != job.axes[index].length) let_start_anywhere(axis);
      axis.result_stride = bytes;
      bytes = round_up(bytes * axis.length, line_bytes) | line_bytes;
    }
    return BlockSums{block, round_up(bytes, workspace_alignment)};
  });
  return found ? found->time * static_cast<double>(count_blocks(job, found->block)) / gain : never;
}

}  // namespace papilio
