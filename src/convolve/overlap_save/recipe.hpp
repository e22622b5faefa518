// Convolution in floating point by overlap-save: each tile of the signal is transformed, multiplied by the
// filter's spectrum, and transformed back. A convolution by one whole transform is the case of one tile.
#pragma once

#include "convolve/repair/recipe.hpp"

namespace papilio::recipe {

struct OverlapSave : Method {
  Tiling tiling{};
  /// On a CPU: the only tile is transformed together with its filter, whose spectrum is never stored.
  bool pairs = false;
  /// On a GPU: how many filters, and how many tiles, go through their passes together.
  i64 filters_at_once = 1;
  i64 tiles_at_once = 1;
  Repair repair{};

  static bool serves(const Request& request) {
    return !request.job.clips && !request.job.exact && request.transforms;
  }
};

/// On a CPU: the room in which a thread notes which filter its spectra belong to.
inline constexpr i64 label_bytes = 256;
/// On a CPU: the memory in which one tile is transformed.
i64 tile_memory(const Tiling& tiling);
/// On a CPU: the memory in which one thread does a block of a second pass.
i64 block_memory(const Tiling& tiling);
/// On a CPU: the workspace for a filter's spectrum, or for the strips of a paired filter.
i64 filter_memory(const OverlapSave& convolution);

std::ostream& operator<<(std::ostream& stream, const OverlapSave& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::OverlapSave& convolution, const Machine& machine);

/// As `complete`, but with no repair. It hands over to one of the next two, for a CPU or for a GPU.
double choose_tiles(recipe::OverlapSave& convolution, const Machine& machine);
double tile_for_vectors(recipe::OverlapSave& convolution, const Machine& machine);
double tile_for_blocks(recipe::OverlapSave& convolution, const Machine& machine);

/// Each adds the steps and passes to a tiling that has its cuts and its ring: for a CPU, and for a GPU.
void set_vector_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine);
void set_block_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::OverlapSave& convolution);
}

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::OverlapSave& convolution);
}
