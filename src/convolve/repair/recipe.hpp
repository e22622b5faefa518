// The repair of the cells that a transform leaves pending. See convolve/repair/tile.hpp for the scheme.
#pragma once

#include "convolve/recipe.hpp"

namespace papilio::recipe {

/// Each tile under repair has a plane of doubles to work in, the planes of its sums, and some for spectra.
struct Repair {
  /// The spectra that a thread may keep from tile to tile: of the values, and of two kinds of count.
  static constexpr i64 max_spectra = 3;
  /// On a GPU: the room, after the flags, for the statistics that each block finds.
  static constexpr i64 stats_bytes = 16 << 10;

  i64 memory_limit = 0;
  /// The workspace that one thread needs, or a whole GPU.
  i64 workspace_bytes = 0;
  Tiling tiling{};
  i64 tiles = 1;
  /// The memory of one tile, which holds this many spectra.
  i64 tile_bytes = 0;
  i64 spectra = 1;
  /// On a CPU: whether each thread may have a large tile of its own.
  bool may_spread = true;
  /// On a GPU: how many tiles are under repair at once.
  i64 concurrent_tiles = 1;
};

/// On a CPU: the room in which a thread notes which filter its spectra belong to.
inline constexpr i64 label_bytes = 256;

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

/// Within the limit, it may take `wanted_bytes` or some tens of megabytes, whichever is more. If even its
/// smallest tiles exceed the limit, so does its workspace.
recipe::Repair plan_repair(const math::Convolution& job, i64 limit, i64 wanted_bytes, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<Plan<math::Convolution>> make_plan(const Processor& processor, const recipe::Repair& repair);
}

namespace papilio::launch {
std::unique_ptr<Plan<math::Convolution>> make_plan(const Driver& driver, const recipe::Repair& repair);
}
