// Plans an interpolation: its blocks, and the method that convolves their values and their presence.
#include "convolve/block_search.hpp"

namespace papilio::recipe {

math::Convolution sums_of(const math::Convolution& block) {
  const bool is_single = convolve_planner::takes_float32(block);
  const auto working = [&](bool complex) {
    return complex     ? is_single ? Type::complex64 : Type::complex128
           : is_single ? Type::float32
                       : Type::float64;
  };
  math::Convolution sums{};
  sums.signal.type = working(math::is_complex(block.signal.type) || block.fill.im != 0);
  sums.filter = block.filter;
  sums.result.type = working(math::is_complex(block.result.type));
  sums.flushes = block.flushes;
  sums.min_weight = block.min_weight;
  sums.has_weights = sums.guards = true;
  sums.rank = block.rank;
  i64 signal_stride = bytes_of(sums.signal.type);
  i64 result_stride = bytes_of(sums.result.type);
  for (int index = block.rank - 1; index >= 0; --index) {
    math::Axis& axis = sums.axes[index] = block.axes[index];
    axis.start = axis.filter - 1;
    axis.signal = axis.start + axis.length;
    axis.signal_stride = signal_stride;
    axis.result_stride = result_stride;
    signal_stride *= index + 1 == block.rank ? math::pitch_of(block, math::Role::signal) : axis.signal;
    result_stride *= index + 1 == block.rank ? math::pitch_of(block, math::Role::result) : axis.length;
  }
  return sums;
}

BlockMemory::BlockMemory(const math::Convolution& job) {
  const auto bytes = [&](math::Role role) {
    return round_up(
        math::rows_of(job, role) * math::pitch_of(job, role) * bytes_of(math::operand_of(job, role).type),
        workspace_alignment);
  };
  items = round_up(math::items_of(job) * i64{sizeof(math::Division)}, workspace_alignment);
  signal = bytes(math::Role::signal);
  sums = bytes(math::Role::result);
}

std::ostream& operator<<(std::ostream& stream, const Interpolated& convolution) {
  if (convolution.stencil) return stream << "interpolated by " << DirectSums{{}, *convolution.stencil};
  return stream << "interpolated in blocks of " << cells_of(convolution.block_sums->common().job)
                << " cells, whose values and weights each take " << *convolution.block_sums;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

/// The nanoseconds that it takes to split a block and to divide it.
double time_of(const math::Convolution& block, i64 bytes, const Machine& machine) {
  if (machine.kind == Machine::Kind::vectors) {
    const CpuRates::Interpolation& rates = machine.cpu_rates().interpolation;
    return rates.byte * static_cast<double>(bytes) *
               stride_penalty(block, 64, machine.cpu_rates().direct.strided_factor) +
           rates.row * static_cast<double>(math::rows_of(block, math::Role::signal));
  }
  const GpuRates& rates = machine.gpu_rates();
  return 3 * rates.launch + rates.direct.stencil_byte * static_cast<double>(bytes) *
                                stride_penalty(block, 32, rates.direct.strided_factor) / machine.processors;
}

/// Gives `never` unless a GPU's stencil can serve.
double fuse(recipe::Interpolated& convolution, const Machine& machine) {
  if (machine.kind == Machine::Kind::vectors || convolution.transforms ||
      std::ranges::any_of(recipe::axes_of(convolution.job), &math::Axis::is_per_item))
    return never;
  recipe::DirectSums sums{{static_cast<const recipe::Request&>(convolution)}};
  // A zero boundary counts as present, so no term is left out.
  sums.job.boundary = math::Boundary::constant;
  const double time = complete(sums, machine);
  if (sums.tiling.cuts.empty()) return never;
  convolution.stencil = sums.tiling;
  convolution.workspace_bytes = recipe::flag_bytes;
  return 2 * time;
}

}  // namespace

double complete(recipe::Interpolated& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  if (const double time = fuse(convolution, machine); time < never) return time;
  const math::Axis& row = job.axes[job.rank - 1];
  if (row.is_per_item() || (!row.is_convolved() && recipe::taps_of(job) > 1)) return never;
  const std::optional<BlockChoice> found =
      choose_blocks(convolution, machine, [](const math::Convolution& block) {
        const math::Convolution sums = recipe::sums_of(block);
        return BlockSums{sums, recipe::BlockMemory(sums).all()};
      });
  if (!found) return never;
  return (2 * found->time + time_of(found->block, found->bytes, machine)) *
         static_cast<double>(count_blocks(job, found->block));
}

}  // namespace papilio::convolve_planner
