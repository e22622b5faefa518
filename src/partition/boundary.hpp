// What an array holds beyond its ends, for the halo of a tile, a chunk or a rank.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

/// A copy of papilio::Boundary for kernels, which cannot include the public headers.
enum class Boundary : int { zero, wrap, reflect, mirror, nearest, constant };

/// The `count` cells of an axis whose indices are cell, cell + step, and so on.
struct Stretch {
  i64 cell;
  i64 step;
  i64 count;
};

inline namespace PAPILIO_TARGET {

/// The cell of an axis that stands for index x, or -1 for the fill. With 4 cells, x = -2 gives 2 under wrap,
/// 1 under reflect, 2 under mirror and 0 under nearest; x = 4 gives 0, 3, 2 and 3.
PAPILIO_DETAIL_ONCE i64 extend(Boundary boundary, i64 x, i64 extent) {
  if (u64(x) < u64(extent)) return x;
  if (boundary == Boundary::zero || boundary == Boundary::constant) return -1;
  if (boundary == Boundary::nearest || extent == 1) return x < 0 ? 0 : extent - 1;
  const i64 period =
      boundary == Boundary::wrap ? extent : 2 * extent - (boundary == Boundary::mirror ? 2 : 0);
  if (x < -period || x >= period) x %= period;
  if (x < 0) x += period;
  return x < extent ? x : period - x - (boundary == Boundary::reflect ? 1 : 0);
}

/// The longest stretch, of at most `max_count` cells, that stands for indices x, x + 1, and so on.
PAPILIO_KERNEL Stretch stretch_from(Boundary boundary, i64 x, i64 extent, i64 max_count) {
  const i64 cell = extend(boundary, x, extent);
  if (cell < 0 || (cell != x && (boundary == Boundary::nearest || extent == 1)))
    return {cell, 0, x < 0 ? min(-x, max_count) : max_count};
  const i64 step = cell == x || boundary == Boundary::wrap ? 1 : extend(boundary, x + 1, extent) - cell;
  return {cell, step, min(max_count, step > 0 ? extent - cell : step < 0 ? cell + 1 : 1)};
}

}  // namespace PAPILIO_TARGET

}  // namespace papilio::math
