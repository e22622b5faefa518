// Plans direct sums.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/direct/stencil.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {

i64 sum_memory(const math::Convolution& job, std::span<const math::Cut> cuts, Type working) {
  i64 cells = 1;
  i64 results = 1;
  i64 weights = job.axes[job.rank - 1].is_per_item() ? cuts.back().step : 0;
  for (const math::Cut& cut : cuts) {
    cells *= cut.tile;
    weights *= cut.piece;
    results *= cut.step;
  }
  // Each part has its signal, its sums and their errors. Imaginary weights are also held negated.
  const i64 parts = math::parts_of(job);
  return round_up((parts * (cells + 2 * results) + (2 * parts - 1) * weights) * bytes_of(working),
                  workspace_alignment);
}

double weight_lift(const math::Convolution& job, Type working) {
  // No lift is needed for a single product, which is rounded only once, or for a result of a narrower range,
  // which cannot show what underflows.
  const bool may_lose =
      math::shares_range(job.result.type, working) && taps_of(job) * math::parts_of(job) > 1;
  return may_lose ? math::product_lift(working) : 1;
}

std::ostream& operator<<(std::ostream& stream, const DirectSums& convolution) {
  const Tiling& tiling = convolution.tiling;
  if (tiling.cuts.empty()) return stream << "direct sums in float64\n";
  return stream << "direct sums in " << tiling.real_type() << ", tiles of " << tiling.shape(&math::Cut::step)
                << '\n';
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

/// The most bytes in a row of a tile, and the vectors that a row starts with.
constexpr i64 row_bytes = 4096;
constexpr i64 row_packets = 8;

/// With fewer threads than this, a multiprocessor waits for its loads, and takes no less time.
constexpr double busy_threads = 900;

double cells_of(const math::Convolution& job) { return static_cast<double>(recipe::cells_of(job)); }

/// How many times any tile meets a piece of the filter; and the results, signal cells and taps of one such
/// visit.
struct Visits {
  double count = 1;
  double results = 1;
  double signal = 1;
  double taps = 1;

  Visits(const math::Convolution& job, const std::vector<math::Cut>& cuts) {
    for (int axis = 0; axis < job.rank; ++axis) {
      const math::Axis& along = job.axes[axis];
      const math::Cut& cut = cuts[axis];
      const i64 reach = job.boundary == math::Boundary::zero ? std::min(along.filter, along.signal + cut.step)
                                                             : along.filter;
      count *= tiles_of(along, cut) * static_cast<double>(divide_up(reach, cut.piece));
      results *= static_cast<double>(cut.step);
      signal *= static_cast<double>(cut.tile);
      taps *= static_cast<double>(cut.piece);
    }
  }
};

bool may_add_plainly(const math::Convolution& job, Type working) {
  return recipe::terms_of(job) <= max_roundings(job, working);
}

double sum_in_vectors(recipe::DirectSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const int last = job.rank - 1;
  const bool has_items = job.axes[last].is_per_item();
  const i64 bytes = point_bytes_of(convolution.tiling.network.ring) / 2;
  const i64 lanes = machine.vector_bytes / bytes;
  const int parts = math::parts_of(job);
  std::vector<math::Cut>& cuts = convolution.tiling.cuts;
  cuts.resize(job.rank);
  convolution.workspace_bytes = cut_for_sums(
      job,
      {convolution.tiling.real_type(), lanes, std::min(machine.cache_bytes / 4, convolution.memory_limit),
       row_packets, recipe::max_piece_taps},
      cuts);

  const CpuRates::DirectSums& rates = machine.cpu_rates().direct;
  const Visits visits(job, cuts);
  // The last tile of an axis does no more than its own cells.
  const double results = cells_of(job) * static_cast<double>(round_up(job.axes[last].length, lanes)) /
                         static_cast<double>(job.axes[last].length);
  const double pieces = visits.count / static_cast<double>(convolution.tiling.count(job).all());
  const double full_tiles = results / visits.results * pieces;
  // A row of fewer than 4 vectors cannot hide the latency of a multiply-add.
  const double latency =
      std::max(1.0, 4.0 * static_cast<double>(lanes) / static_cast<double>(cuts[last].step));
  const double term = (machine.vector_bytes > 32 ? rates.wide_packet_term : rates.packet_term) * latency /
                      static_cast<double>(lanes);
  const double weights = has_items ? visits.taps * static_cast<double>(cuts[last].step) : 0;
  const double copied = full_tiles * (visits.signal + weights) + results;
  // The next row of items lies in the same lines of the cache.
  const double strided_factor = has_items ? 2 : rates.strided_factor;
  const double copies =
      copied * (rates.copied_byte * static_cast<double>(bytes) * stride_penalty(job, 64, strided_factor) +
                rates.copied_row / static_cast<double>(cuts[last].step));
  return parts * (copies + parts * results * pieces * visits.taps * term) +
         visits.count * (rates.piece + visits.taps * rates.tap);
}

double sum_in_blocks(recipe::DirectSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const GpuRates::DirectSums& rates = machine.gpu_rates().direct;
  const double launch_cost = machine.gpu_rates().launch;
  const double terms = recipe::terms_of(job) * math::parts_of(job);
  const int last = job.rank - 1;
  const double term_rows = std::max(1.0, recipe::terms_of(job) / static_cast<double>(job.axes[last].filter));
  // A thread does a whole cell, so few cells leave most of the machine idle.
  const double by_cells = launch_cost + std::max(cells_of(job) / machine.processors, busy_threads) *
                                            (term_rows * rates.thread_row + terms * rates.thread_term);
  convolution.workspace_bytes = recipe::flag_bytes;
  recipe::Tiling tiling{cut_for_stencil(job), convolution.tiling.network};
  if (tiling.cuts.empty()) return by_cells;
  if (!may_add_plainly(job, tiling.real_type())) tiling.network.ring = rings::complex128;
  if (!may_add_plainly(job, tiling.real_type())) return by_cells;
  using math::Stencil;
  const Visits visits(job, tiling.cuts);
  const auto bytes = static_cast<double>(size_of(tiling.real_type()));
  const auto rows = static_cast<double>(last > 0 ? tiling.cuts[last - 1].piece : 1);
  const double loads = visits.taps / rows * (1 + 2 * rows / Stencil::thread_rows);
  const double pieces = visits.count / static_cast<double>(tiling.count(job).all());
  const double compute = pieces * Stencil::rows * Stencil::columns * bytes *
                         (visits.taps * rates.stencil_term + loads * rates.stencil_load);
  const double traffic = (pieces * visits.signal + visits.results) / 2 * bytes * rates.stencil_byte *
                         stride_penalty(job, 32, rates.strided_factor);
  const double blocks = static_cast<double>(tiling.count(job).all()) / machine.processors;
  const double block_time = std::hypot(compute, traffic);
  const double by_tiles =
      launch_cost + std::max(blocks * block_time, pieces * gpu_sliding_rates.wait + block_time);
  if (by_cells < by_tiles) return by_cells;
  convolution.tiling = tiling;
  return by_tiles;
}

}  // namespace

// After n roundings, a sum is off by at most n epsilon / 2 times the inputs' norms, and 2 log2(N + 2) epsilon
// is promised for N cells, so n may be 4 log2(N + 2). A narrower float's epsilon is at least 2^13 times the
// working type's. The sum must also keep within half the guard's tolerance.
double max_roundings(const math::Convolution& job, Type working) {
  double full = 1;
  for (const math::Axis& axis : recipe::axes_of(job))
    full *= static_cast<double>(axis.is_convolved() ? std::max(axis.length, axis.filter) : 1);
  const Type promised = job.clips ? working : job.result.type;
  const double slack = promised == working ? 1 : 0x1p13;
  const double tolerated = math::tolerance_of(promised) * math::lift_of(working, working);
  return std::min(4 * std::log2(full + 2) * slack, tolerated);
}

i64 cut_for_sums(const math::Convolution& job, const SumTiles& tiles, std::span<math::Cut> cuts) {
  const int last = job.rank - 1;
  const i64 bytes = bytes_of(tiles.working);
  const i64 lanes = tiles.lanes;
  const auto set = [&](int axis, i64 step, i64 piece) {
    cuts[axis] = cut_of(step, piece);
    if (axis == last) cuts[axis].tile = round_up(cuts[axis].tile, lanes);
  };
  i64 taps = 1;
  for (int axis = last; axis >= 0; --axis) {
    set(axis, axis == last ? std::min(round_up(job.axes[last].length, lanes), tiles.row_packets * lanes) : 1,
        piece_of(job.axes[axis].filter, tiles.piece_taps / taps));
    taps *= cuts[axis].piece;
  }

  // A tile grows where its halo weighs most, and else along its rows, while it has room.
  const auto memory = [&] { return recipe::sum_memory(job, cuts, tiles.working); };
  for (std::array<bool, math::max_axes> closed{};;) {
    int widest = -1;
    const auto weight = [&](int axis) {
      return static_cast<double>(cuts[axis].piece - 1 + (axis == last ? 16 * lanes : 0)) /
             static_cast<double>(cuts[axis].step);
    };
    for (int axis = 0; axis <= last; ++axis) {
      const bool grows =
          !closed[axis] && !job.axes[axis].is_per_item() && cuts[axis].step < job.axes[axis].length;
      if (grows && (widest < 0 || weight(axis) >= weight(widest))) widest = axis;
    }
    if (widest < 0) break;
    const math::Cut before = cuts[widest];
    set(widest, std::min(2 * before.step, round_up(job.axes[widest].length, widest == last ? lanes : 1)),
        before.piece);
    closed[widest] = memory() > tiles.room || (widest == last && cuts[last].step * bytes > row_bytes);
    if (closed[widest]) cuts[widest] = before;
  }
  return memory();
}

std::vector<math::Cut> cut_for_stencil(const math::Convolution& job) {
  using math::Stencil;
  const int last = job.rank - 1;
  if (math::is_complex(job.result.type) || job.axes[last].is_per_item()) return {};
  std::vector<math::Cut> cuts(job.rank);
  const bool has_rows =
      last > 0 && !job.axes[last - 1].is_per_item() &&
      (job.axes[last - 1].is_convolved() || job.axes[last].length < Stencil::rows * Stencil::columns / 2);
  if (has_rows) {
    const i64 piece = piece_of(job.axes[last].filter, Stencil::max_piece_columns);
    cuts[last] = cut_of(Stencil::columns + 1 - piece, piece);
    cuts[last - 1] = cut_of(Stencil::rows, piece_of(job.axes[last - 1].filter, Stencil::max_piece_rows));
  } else {
    cuts[last] = cut_of(Stencil::rows * Stencil::columns, piece_of(job.axes[last].filter, Stencil::columns));
  }
  return cuts;
}

double complete(recipe::DirectSums& convolution, const Machine& machine) {
  convolution.tiling.network.ring = ring_for(convolution.job);
  return (machine.kind == Machine::Kind::vectors ? sum_in_vectors : sum_in_blocks)(convolution, machine);
}

}  // namespace papilio::convolve_planner
