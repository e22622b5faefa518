// Overlap-save tiles: their geometry, and the search for the cheapest on each kind of machine.
#pragma once

#include <algorithm>

#include "recipe/machine.hpp"
#include "recipe/recipe.hpp"

namespace papilio::convolve_planner {

/// The shortest tile that does a whole axis. It needs no room for a margin that holds only zeros, since
/// those may wrap round.
inline i64 whole_tile(const recipe::Axis& axis) {
  const i64 skip = std::min(axis.start, axis.filter - 1);
  return std::max(skip + axis.length, skip == axis.filter - 1 ? 0 : axis.signal + axis.filter - 1 - skip);
}

inline i64 shortest_tile(const recipe::Axis& axis) { return std::min(axis.filter, whole_tile(axis)); }

/// Needs at least the shortest tile.
inline recipe::Axis cut(recipe::Axis axis, i64 tile) {
  const bool whole = tile >= whole_tile(axis);
  axis.tile = tile;
  axis.skip = whole ? std::min(axis.start, axis.filter - 1) : axis.filter - 1;
  axis.origin = axis.start - axis.skip;
  axis.step = tile - axis.skip;
  axis.tiles = divide_up(axis.length, axis.step);
  return axis;
}

// Each of these sets the tiles and the network of a convolution whose ring is set, and returns the time
// that it expects, in nanoseconds. On entry the columns are the axis of the smaller stride.
double tile_for_vectors(recipe::Convolution& convolution, const recipe::Machine& machine);
double tile_for_blocks(recipe::Convolution& convolution, const recipe::Machine& machine);

}  // namespace papilio::convolve_planner
