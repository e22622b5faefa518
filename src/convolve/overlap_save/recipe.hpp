// Convolution in floating point by overlap-save: each tile of the signal is transformed, multiplied by the
// filter's spectrum, and transformed back. A convolution by one whole transform is the case of one tile.
#pragma once

#include <optional>

#include "convolve/guard/noise.hpp"
#include "convolve/repair/recipe.hpp"

namespace papilio::recipe {

struct OverlapSave : Method {
  Tiling tiling{};
  /// On a CPU: the only tile is transformed together with its filter, whose spectrum is never stored.
  bool pairs = false;
  /// The filters are a bank. Each tile of the signal is transformed once, and kept while all of them meet it.
  bool is_bank = false;
  /// On a GPU: how many filters, and how many tiles, go through their passes together.
  i64 filters_at_once = 1;
  i64 tiles_at_once = 1;
  /// For a block of SpectralSums: how many pieces of the filter a chunk has on each axis.
  std::vector<i64> pieces_at_once{};
  /// On a CPU: the nanoseconds that the guard expects a more accurate method to take for one item of a tile.
  double redo_time = 0;
  /// On a GPU, under a guard: tiles in float64, of which only those run that the review of these asks for.
  std::shared_ptr<const OverlapSave> doubles{};
  /// On a GPU, under a guard: the tiles of a stencil that sums the cells that a review marks for it, and the
  /// buckets of their queue.
  std::optional<Tiling> stencil{};
  i64 stencil_buckets = 0;
  Repair repair{};

  static bool serves(const Request& request) { return request.has_float_sums() && request.transforms; }
};

math::NoiseModel noise_model(const math::Convolution& job, const Tiling& tiling);
/// On a GPU: whether the guard has a sieve before its review, as it does for the float32 tiles of a layer.
bool has_sieve(const OverlapSave& convolution);
/// On a GPU: whether the guard of these tiles asks for tiles in float64, given the room.
bool wants_doubles(const OverlapSave& convolution, const Machine& machine);
inline constexpr i64 tile_peak_bytes = 16;
/// On a GPU: the room for the peaks that the guard reads, after the flags.
i64 peak_memory(const OverlapSave& convolution);
/// On a GPU: the room, between the flags and the peaks, for a word that asks for each of the `doubles`, and
/// then for the stencil's queue.
i64 gate_memory(const OverlapSave& convolution);
/// The room for the transformed tiles of a bank's signal, which follow their peaks, and for those peaks.
i64 bank_memory(const OverlapSave& convolution);
i64 bank_peak_memory(const OverlapSave& convolution);
/// On a CPU: the room for what one thread notes of its tiles, which have this many items side by side.
constexpr i64 note_memory(i64 items) { return 768 + 56 * round_up(items - 1, 8); }
/// On a CPU: the most workspace that the threads may take. A guard leaves half of a limit to its ladder.
i64 room_of(const OverlapSave& convolution);
/// On a CPU: the memory in which one tile is transformed.
i64 tile_memory(const Tiling& tiling);
/// On a CPU: the memory in which one thread does a block of a second pass.
i64 block_memory(const Tiling& tiling);
/// On a CPU: the workspace for a filter's spectrum, or for the strips of a paired filter.
i64 filter_memory(const OverlapSave& convolution);

std::ostream& operator<<(std::ostream& stream, const OverlapSave& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const OverlapSave& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::OverlapSave& convolution, const Machine& machine);

/// Adds the guard's means and the repair to a recipe whose tiles take this time, and gives the time of all.
/// `choose` finds the tiles of the same kind in float64.
double add_guard(recipe::OverlapSave& convolution, double time, const Machine& machine,
                 double (*choose)(recipe::OverlapSave&, const Machine&));

/// As `complete`, but with no repair. It hands over to one of the next two, for a CPU or for a GPU.
double choose_tiles(recipe::OverlapSave& convolution, const Machine& machine);
double tile_for_vectors(recipe::OverlapSave& convolution, const Machine& machine);
double tile_for_blocks(recipe::OverlapSave& convolution, const Machine& machine);

/// Each adds the steps and passes to a tiling that has its cuts and its ring: for a CPU, and for a GPU.
void set_vector_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine);
void set_block_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_plan(const detail::Backend& backend, const recipe::OverlapSave& convolution);
}

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::OverlapSave& convolution);
}
