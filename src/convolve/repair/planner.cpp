// Chooses the tiles in which pending cells are redone. They hold doubles, in several planes, so a large
// filter is cut into pieces to keep within the memory that the transform has anyway.
#include <cmath>

#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

using math::Cut;

/// The memory that a repair may take even where the transform has less: for one thread, and on a GPU.
constexpr i64 vector_bytes = 24 << 20;
constexpr i64 block_bytes = 64 << 20;
/// The fewest cells of a tile and of its rows: enough for the last step on the widest vectors.
constexpr i64 min_cells = 128;
constexpr i64 min_row = 16;
/// A plane that is larger than this leaves the cache.
constexpr double near_plane_bytes = 128 << 10;

std::vector<Cut> candidates(const math::Axis& axis, math::Boundary boundary, bool last) {
  if (!axis.is_convolved()) return {{}};
  std::vector<Cut> found;
  const i64 longest = std::max(power_of_two(log2_up(whole_tile(axis, boundary))), last ? min_cells : 0);
  for (i64 tile = last ? min_row : 2; tile <= longest; tile *= 2) {
    const i64 piece = piece_of(axis.filter, tile / 2);
    if (piece < axis.filter) found.push_back(cut_of(tile - piece + 1, piece));
    if (tile >= axis.filter) found.push_back(cut(axis, boundary, tile));
  }
  return found;
}

}  // namespace

recipe::Repair plan_repair(const math::Convolution& job, i64 limit, i64 wanted_bytes,
                           const Machine& machine) {
  const bool vectors = machine.kind == Machine::Kind::vectors;
  const i64 header = vectors ? 0 : recipe::flag_bytes + recipe::Repair::stats_bytes;
  const i64 budget = std::min(std::max(wanted_bytes, vectors ? vector_bytes : block_bytes), limit) - header;
  const i64 planes = 2 + math::parts_of(job);

  const int last = recipe::densest_convolved(job);
  std::vector<std::vector<Cut>> choices;
  choices.reserve(job.rank);
  for (int axis = 0; axis < job.rank; ++axis)
    choices.push_back(candidates(job.axes[axis], job.boundary, axis == last));
  const auto cost = [&](std::span<const Cut* const> cuts) {
    double cells = 1;
    double transforms = 1;
    for (int axis = 0; axis < job.rank; ++axis) {
      cells *= static_cast<double>(cuts[axis]->tile);
      transforms *= tiles_of(job.axes[axis], *cuts[axis]) *
                    static_cast<double>(divide_up(job.axes[axis].filter, cuts[axis]->piece));
    }
    if (cells < min_cells) return Cost{};
    const double bytes = cells * sizeof(double);
    const double memory = bytes * (static_cast<double>(planes) + (vectors ? 0.15 : 0)) + recipe::label_bytes;
    if (memory > static_cast<double>(budget)) return Cost::oversize(memory);
    const double far = std::max(0.0, std::log2(bytes / near_plane_bytes));
    return Cost::of_time(transforms * (cells * (std::log2(cells) + repair_rates.cell +
                                                repair_rates.far_cell * std::min(far, 6.0)) +
                                       repair_rates.tile));
  };

  recipe::Repair repair{.memory_limit = limit};
  recipe::Tiling& tiling = repair.tiling;
  tiling.right_angle = true;
  tiling.network.ring = rings::complex128;
  for (const Cut* const best : cheapest(choices, cost)) tiling.cuts.push_back(*best);
  repair.tiles = tiling.count(job).all();
  if (vectors) {
    set_vector_network(tiling, job, machine);
    repair.tile_bytes = recipe::label_bytes + recipe::tile_memory(tiling) + (planes - 1) * tiling.bytes();
    const i64 spare = budget - repair.tile_bytes - recipe::block_memory(tiling);
    repair.spectra = std::clamp<i64>(1 + spare / tiling.bytes(), 1, recipe::Repair::max_spectra);
    repair.tile_bytes += (repair.spectra - 1) * tiling.bytes();
  } else {
    for (int axis = tiling.first_axis(); axis < job.rank; ++axis) {
      const bool right_angle = axis == tiling.first_axis();
      tiling.network.add_axis(
          recipe::binary_radices(log2_down(tiling.cuts[axis].tile) - (right_angle ? 1 : 0), 3), right_angle);
    }
    repair.tile_bytes = planes * tiling.bytes();
    repair.concurrent_tiles =
        std::clamp<i64>(budget / repair.tile_bytes, 1, std::min<i64>(repair.tiles, machine.processors));
  }
  repair.workspace_bytes =
      header + repair.concurrent_tiles * repair.tile_bytes + (vectors ? recipe::block_memory(tiling) : 0);
  return repair;
}

}  // namespace papilio::convolve_planner
