// Plans direct sums by dot products.
#include "base/bytes.hpp"
#include "convolve/dots/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio {

std::ostream& recipe::operator<<(std::ostream& stream, const DotProducts& convolution) {
  return stream << "direct sums in " << convolution.tiling.real_type() << ", by dot products\n";
}

double convolve_planner::complete(recipe::DotProducts& convolution, const Machine& machine) {
  // Shorter rows do not pay for adding up the lanes.
  constexpr i64 min_taps = 64;
  constexpr i64 max_tasks = 64;
  constexpr double share_taps = 32768;
  const math::Convolution& job = convolution.job;
  const math::Axis& row = job.axes[job.rank - 1];
  if (machine.kind != Machine::Kind::vectors || row.filter < min_taps) return never;
  recipe::Tiling& tiling = convolution.tiling;
  tiling.network.ring = ring_for(job);
  tiling.cuts.resize(job.rank);
  const i64 lanes = machine.vector_bytes / bytes_of(tiling.real_type());
  const math::Cut& cut = tiling.cuts.back() = cut_of(
      piece_of(row.length, recipe::max_dot_cells), std::min({row.filter, 256 * lanes, recipe::max_dot_taps}));
  const i64 tiles = tiling.count(job).all();
  const double taps = recipe::taps_of(job);
  convolution.shares = static_cast<i64>(
      std::clamp(taps / share_taps, 1.0, static_cast<double>(std::max<i64>(1, max_tasks / tiles))));
  if (convolution.shares > 1) {
    convolution.workspace_bytes =
        round_up(tiles * convolution.shares * cut.step * bytes_of(Type::complex128), workspace_alignment);
  }

  const CpuRates::DirectSums& rates = machine.cpu_rates().direct;
  const auto bytes = static_cast<double>(bytes_of(tiling.real_type()));
  const auto cells = static_cast<double>(cut.step);
  const double parts = math::parts_of(job);
  const double term =
      (machine.vector_bytes > 32 ? rates.wide_packet_term : rates.packet_term) / static_cast<double>(lanes);
  const double copy = bytes * rates.copied_byte * stride_penalty(job, 64, rates.strided_factor);
  const double pieces =
      taps / static_cast<double>(row.filter) * static_cast<double>(divide_up(row.filter, cut.piece));
  return static_cast<double>(tiles) * parts *
         (taps * (copy + parts * cells * term) + pieces * (rates.piece + parts * cells * rates.copied_row));
}

}  // namespace papilio
