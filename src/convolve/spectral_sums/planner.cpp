// Chooses the tiles of sums in the spectrum, among powers of two, and then their blocks and chunks.
#include <cmath>

#include "convolve/blocks.hpp"
#include "convolve/spectral_sums/recipe.hpp"

namespace papilio::convolve_planner {
namespace {

using math::Cut;
using math::Role;

/// The fewest points of a tile, which fill a warp or the last step on any vectors, and the fewest cells of
/// its rows and of its other sides.
constexpr double min_points = 512;
constexpr i64 min_row_cells = 32;
constexpr i64 min_side_cells = 4;
/// Kernels count cells and spectra in 31 bits.
constexpr i64 max_count = i64{1} << 30;

/// The bytes of spectra in a block. On a GPU they are enough to pay for its launches, and fit the memory that
/// CUDA's back end keeps from run to run.
i64 usual_bytes(const Machine& machine) {
  return machine.kind == Machine::Kind::vectors ? 32 << 20
                                                : std::min<i64>(9 * machine.cache_bytes, 448 << 20);
}

/// How many transforms of each array a block takes, and how many products of two spectra.
struct Counts {
  double signals = 1;
  double filters = 1;
  double sums = 1;
  double pieces = 1;

  Counts(const math::Convolution& job, std::span<const Cut* const> cuts) {
    for (int axis = 0; axis < job.rank; ++axis) {
      const math::Axis& along = job.axes[axis];
      const double tiles = tiles_of(along, *cuts[axis]);
      signals *= along.shares_signal ? 1 : tiles;
      filters *= along.is_per_item() ? tiles : 1;
      sums *= tiles;
      pieces *= static_cast<double>(divide_up(along.filter, cuts[axis]->piece));
    }
  }
};

class SumModel {
 public:
  SumModel(const recipe::OverlapSave& block, const Machine& machine)
      : block_(block),
        machine_(machine),
        point_bytes_(static_cast<double>(point_bytes_of(block.tiling.network.ring))) {}

  /// Of the block's job with these cuts, in this many chunks.
  [[nodiscard]] Cost cost_of(std::span<const Cut* const> cuts, double chunks) const {
    double points = block_.tiling.right_angle ? 0.5 : 1;
    for (const Cut* const cut : cuts) points *= static_cast<double>(cut->tile);
    const Counts counts(block_.job, cuts);
    if (points < min_points || points > max_count || counts.pieces == 1 || counts.pieces > max_count)
      return {};
    // The least that a block takes is one spectrum of each array, and the errors of the sum.
    const double kept = block_.keeps_spectra ? counts.filters * counts.pieces : 0;
    const double memory = (kept + (on_cpu() ? 6 : 4)) * points * point_bytes_;
    if (memory > static_cast<double>(block_.memory_limit) || kept > max_count) return Cost::oversize(memory);

    const double inputs = (counts.signals + counts.filters) * counts.pieces;
    const double transforms = inputs - kept + counts.sums;
    const double moved = (inputs + (4 * chunks - 3) * counts.sums) * points * point_bytes_;
    const double terms = counts.sums * counts.pieces * points * point_bytes_;
    if (on_cpu()) {
      const SpectralSumRates& rates = cpu_spectral_sum_rates;
      return Cost::of_time(transforms * on_vectors(cuts, points) + moved * rates.byte +
                           terms * rates.term / machine_.vector_bytes);
    }
    const SpectralSumRates& rates = gpu_spectral_sum_rates;
    const double passes = passes_of(points);
    return Cost::of_time((transforms * on_blocks(cuts, points) + moved * rates.byte + terms * rates.term) /
                             machine_.processors +
                         (chunks * (2 * passes + 2) + passes + 1) * machine_.gpu_rates().launch);
  }

  Cost operator()(std::span<const Cut* const> cuts) const { return cost_of(cuts, 1); }

 private:
  [[nodiscard]] bool on_cpu() const { return machine_.kind == Machine::Kind::vectors; }

  /// One transform, on one core.
  [[nodiscard]] double on_vectors(std::span<const Cut* const> cuts, double points) const {
    const CpuRates::OverlapSave& rates = machine_.cpu_rates().overlap_save;
    const double bytes = points * point_bytes_;
    const double packets = bytes / 2 / machine_.vector_bytes;
    const double steps = std::log2(points) / 3 - 1;
    const double trip = (bytes > static_cast<double>(machine_.near_bytes) ? rates.beyond_l1 : 0) +
                        (2 * bytes > static_cast<double>(machine_.cache_bytes) ? rates.beyond_l2 : 0);
    const double compute =
        (rates.leaf + steps * rates.radix_8) * (machine_.vector_bytes < 64 ? rates.narrow_factor : 1);
    return (packets * compute + steps * trip * bytes / 128 + rates.tile) / 2 + rates.array_byte * bytes / 2 +
           rates.row * points / static_cast<double>(cuts.back()->tile);
  }

  [[nodiscard]] double passes_of(double points) const {
    // A pass that is not the innermost takes 8 bits.
    const int block_bits = machine_.block_bits(static_cast<i64>(point_bytes_));
    return std::log2(points) <= block_bits ? 1 : 1 + std::ceil((std::log2(points) - block_bits + 2) / 8);
  }

  /// One transform, on one multiprocessor.
  [[nodiscard]] double on_blocks(std::span<const Cut* const> cuts, double points) const {
    const GpuRates::OverlapSave& rates = machine_.gpu_rates().overlap_save;
    double steps = 0;
    for (const Cut* const cut : cuts)
      steps += static_cast<double>(divide_up(log2_down(cut->tile), Machine::thread_bits));
    const bool is_lone = std::log2(points) == machine_.block_bits(static_cast<i64>(point_bytes_));
    return points * point_bytes_ / 8 *
           (rates.step / 2 * steps + rates.trip * passes_of(points) + (is_lone ? rates.lone_block : 0));
  }

  const recipe::OverlapSave& block_;
  const Machine& machine_;
  double point_bytes_;
};

std::vector<Cut> cuts_for(const math::Axis& axis, math::Boundary boundary, bool is_last) {
  if (!axis.is_convolved() || axis.is_summed) return {{}};
  std::vector<Cut> found;
  const i64 longest = std::max<i64>(2 * min_points, power_of_two(log2_up(whole_tile(axis, boundary))));
  for (i64 tile = is_last ? min_row_cells : min_side_cells; tile <= longest; tile *= 2) {
    if (tile >= axis.filter) found.push_back(cut(axis, boundary, tile));
    const i64 piece = piece_of(axis.filter, tile - axis.length + 1);
    if (tile >= axis.length && piece < axis.filter) found.push_back(cut_of(tile - piece + 1, piece));
  }
  return found;
}

std::vector<const Cut*> addresses_of(const std::vector<Cut>& cuts) {
  std::vector<const Cut*> addresses;
  addresses.reserve(cuts.size());
  for (const Cut& cut : cuts) addresses.push_back(&cut);
  return addresses;
}

/// Gives a recipe its tiling, with all pieces at once. Returns false if none fits.
bool choose_tiling(recipe::OverlapSave& block, const Machine& machine) {
  const math::Convolution& job = block.job;
  recipe::Tiling& tiling = block.tiling;
  tiling.network.ring = ring_for(job);
  tiling.right_angle = !math::is_complex(job.result.type);
  std::vector<std::vector<Cut>> choices;
  for (const math::Axis& axis : recipe::axes_of(job))
    choices.push_back(cuts_for(axis, job.boundary, std::ssize(choices) + 1 == job.rank));
  const SumModel model(block, machine);
  const std::vector<const Cut*> best = cheapest(choices, model);
  if (!model(best).fits()) return false;

  // To the network, a summed axis is a batch.
  math::Convolution items = job;
  for (int axis = 0; axis < job.rank; ++axis) {
    tiling.cuts.push_back(*best[axis]);
    block.pieces_at_once.push_back(divide_up(job.axes[axis].filter, best[axis]->piece));
    if (job.axes[axis].is_summed) items.axes[axis] = {};
  }
  (machine.kind == Machine::Kind::vectors ? set_vector_network : set_block_network)(tiling, items, machine);
  return !tiling.network.passes.empty();
}

/// Halves the pieces of a chunk, and the tiles of a block if it `may_crop`, until the block takes no more
/// than is usual. Each time it takes the axis that frees memory at the least cost. Returns the time of all
/// blocks.
double shrink(recipe::OverlapSave& block, bool may_crop, const Machine& machine) {
  const math::Convolution whole = block.job;
  const recipe::Tiling& tiling = block.tiling;
  const std::vector<const Cut*> cuts = addresses_of(tiling.cuts);
  const bool on_cpu = machine.kind == Machine::Kind::vectors;
  const i64 own_bytes =
      on_cpu ? recipe::note_memory(1) + recipe::tile_memory(tiling) + recipe::block_memory(tiling)
             : recipe::flag_bytes;
  if (block.keeps_spectra) {
    block.kept_bytes =
        recipe::Chunk(block, whole).count(Role::filter) * recipe::SpectrumMemory(block, machine.kind).pitch;
  }
  const auto bytes = [&] {
    const Counts counts(block.job, cuts);
    const double spectra = (counts.signals + counts.filters) * counts.pieces + counts.sums;
    return 2 * spectra * static_cast<double>(tiling.bytes()) > static_cast<double>(no_limit)
               ? no_limit
               : own_bytes + recipe::SpectrumMemory(block, machine.kind).bytes;
  };
  const auto time = [&] {
    const auto chunks = static_cast<double>(recipe::Chunk(block, block.job).all());
    return SumModel(block, machine).cost_of(cuts, chunks).time *
           static_cast<double>(count_blocks(whole, block.job));
  };
  const auto halve = [&](int axis) {
    math::Axis& along = block.job.axes[axis];
    const i64 step = tiling.cuts[axis].step;
    if (i64& pieces = block.pieces_at_once[axis]; pieces > 1) {
      pieces = divide_up(pieces, 2);
    } else if (may_crop && along.length > step && !(block.keeps_spectra && along.is_per_item())) {
      along.length = divide_up(along.length, 2 * step) * step;
      // A tile that is not the only one has the whole halo.
      let_start_anywhere(along);
    }
  };
  // A CPU leaves half of a limit to its threads and to the guard, and a GPU to its tiles in float64.
  const i64 wanted = std::min(usual_bytes(machine) + own_bytes,
                              (block.memory_limit - block.kept_bytes) / (may_crop ? 2 : 1));
  // Tiles in float64 need the block's sums and their errors, each twice as large, and room for some pieces.
  const bool has_doubles = !on_cpu && recipe::wants_doubles(block, machine);
  const double sum_bytes = has_doubles ? (2 * 2 + 1) * static_cast<double>(tiling.bytes()) : 0;
  const auto load = [&] {
    return std::max(static_cast<double>(bytes()), sum_bytes * Counts(block.job, cuts).sums);
  };
  while (load() > static_cast<double>(wanted)) {
    const double before = load();
    int best = -1;
    double least = never;
    const double now = time();
    for (int axis = 0; axis < whole.rank; ++axis) {
      const auto kept = std::pair(block.job.axes[axis], block.pieces_at_once[axis]);
      halve(axis);
      const double price = (time() - now) / (before - load());
      if (load() < before && price < least) std::tie(best, least) = std::pair(axis, price);
      std::tie(block.job.axes[axis], block.pieces_at_once[axis]) = kept;
    }
    if (best < 0) break;
    halve(best);
  }
  block.workspace_bytes = bytes();
  return block.workspace_bytes + block.kept_bytes <= block.memory_limit ? time() : never;
}

double choose_whole_block(recipe::OverlapSave& block, const Machine& machine) {
  return choose_tiling(block, machine) ? shrink(block, false, machine) : never;
}

}  // namespace

double complete(recipe::SpectralSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const auto axes = recipe::axes_of(job);
  const auto is_spanned = [](const math::Axis& axis) { return axis.is_convolved() && !axis.is_summed; };
  // Without a summed axis, pieces pay only where the result is far shorter than the filter.
  const auto may_have_pieces = [](const math::Axis& axis) {
    return axis.is_summed || axis.filter > 4 * axis.length;
  };
  if (job.rank > math::max_block_axes || !is_spanned(axes.back()) ||
      !std::ranges::is_sorted(axes, {}, is_spanned) || std::ranges::none_of(axes, may_have_pieces) ||
      std::ranges::max(axes, {}, &math::Axis::filter).filter > max_count)
    return never;

  recipe::OverlapSave& block = convolution.block = {{static_cast<const recipe::Request&>(convolution)}};
  if (!choose_tiling(block, machine)) return never;
  const double time = shrink(block, true, machine);
  if (time == never) return never;
  const auto blocks = static_cast<double>(count_blocks(job, block.job));
  double guarded = add_guard(block, time / blocks, machine, choose_whole_block);
  // Each chunk in float64 takes four launches, even where they have nothing to do.
  if (const auto& doubles = block.doubles)
    guarded +=
        4 * machine.gpu_rates().launch * static_cast<double>(recipe::Chunk(*doubles, doubles->job).all() - 1);
  convolution.workspace_bytes = block.workspace_bytes;
  convolution.kept_bytes = block.kept_bytes;
  const bool on_cpu = machine.kind == Machine::Kind::vectors;
  return blocks * guarded *
         (on_cpu ? stride_penalty(job, 64, machine.cpu_rates().overlap_save.strided_factor)
                 : stride_penalty(job, 32, machine.gpu_rates().overlap_save.strided_factor));
}

}  // namespace papilio::convolve_planner
