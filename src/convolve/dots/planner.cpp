// Plans direct sums by dot products.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/dots/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio {

std::ostream& recipe::operator<<(std::ostream& stream, const DotProducts& convolution) {
  return stream << "direct sums in " << convolution.tiling.real_type() << ", by dot products\n";
}

namespace convolve_planner {
namespace {

double dot_in_blocks(recipe::DotProducts& convolution, const Machine& machine) {
  using math::WindowSize;
  // Fewer taps do not pay for adding up the threads.
  constexpr double min_taps = 512;
  // The nanoseconds of one launch, which cannot be cancelled.
  constexpr double max_time = 1e8;
  const math::Convolution& job = convolution.job;
  const double taps = recipe::taps_of(job);
  if (!recipe::may_walk(job) || taps < min_taps || taps > 0x1p31) return never;
  const math::Axis& columns = job.axes[job.rank - 1];
  const bool has_rows =
      job.rank > 1 && job.axes[job.rank - 2].is_convolved() && job.axes[job.rank - 2].length > 1;
  const math::Axis rows = has_rows ? job.axes[job.rank - 2] : math::Axis{};
  recipe::ColumnWalk& walk =
      convolution.walk = {static_cast<int>(piece_of(rows.length, WindowSize::max_rows)),
                          static_cast<int>(piece_of(columns.length, WindowSize::max_columns))};
  const double items =
      static_cast<double>(recipe::cells_of(job)) / static_cast<double>(rows.length * columns.length);
  const double windows = items * static_cast<double>(divide_up(rows.length, walk.rows) *
                                                     divide_up(columns.length, walk.columns));
  const double planes = taps / static_cast<double>(rows.filter * columns.filter);
  const GpuWalkRates& rates = gpu_walk_rates;
  const double wanted = rates.busy_threads * machine.processors / windows;
  walk.cut(rows.filter, columns.filter, wanted / planes);
  const double walks = planes * static_cast<double>(walk.span * walk.segments);
  const double shares = std::ceil(std::min(wanted, walks) / WindowSize::threads);
  const double blocks = windows * shares;
  if (blocks > 0x1p30) return never;
  const int cells = walk.rows * walk.columns;
  convolution.tiling.network.ring = rings::complex128;
  convolution.shares = static_cast<i64>(shares);
  if (shares > 1)
    convolution.workspace_bytes =
        round_up(static_cast<i64>(blocks) * cells * i64{sizeof(double)}, workspace_alignment);

  const double slowness = machine.has_fast_doubles ? 1 : 16;
  const double step = rates.step + (walk.columns + 1) * rates.load + cells * rates.double_term * slowness;
  const double compute = windows * (planes * walk.all_steps() * step + walks * rates.walk) +
                         blocks * WindowSize::threads * cells * rates.reduction;
  const double traffic = items * taps *
                         static_cast<double>(bytes_of(job.signal.type) + bytes_of(job.filter.type)) *
                         gpu_sliding_rates.byte;
  const double wait = std::ceil(walks / shares / WindowSize::threads) *
                      static_cast<double>(walk.steps + walk.rows) * rates.wait;
  const double time = std::max(wait, std::hypot(compute, traffic) / machine.processors *
                                         stride_penalty(job, 32, machine.gpu_rates().direct.strided_factor));
  return time > max_time ? never : time + (shares > 1 ? 2 : 1) * machine.gpu_rates().launch;
}

double dot_in_vectors(recipe::DotProducts& convolution, const Machine& machine) {
  // Shorter rows do not pay for adding up the lanes.
  constexpr i64 min_taps = 64;
  constexpr i64 max_tasks = 64;
  constexpr double share_taps = 32768;
  const math::Convolution& job = convolution.job;
  const math::Axis& row = job.axes[job.rank - 1];
  if (row.filter < min_taps) return never;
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

}  // namespace

double complete(recipe::DotProducts& convolution, const Machine& machine) {
  return (machine.kind == Machine::Kind::vectors ? dot_in_vectors : dot_in_blocks)(convolution, machine);
}

}  // namespace convolve_planner
}  // namespace papilio
