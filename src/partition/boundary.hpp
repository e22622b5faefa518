// What an array holds beyond its ends, for the halo of a tile, a chunk or a rank.
#pragma once

#include "base/lane.hpp"

namespace papilio::math {

/// As papilio::Boundary, for kernels, which cannot include the public headers.
enum class Boundary : int { zero, wrap, reflect, mirror, nearest, constant };

/// Cells cell, cell + step, ... of an axis.
struct Stretch {
  i64 cell;
  i64 step;
  i64 count;
};

inline namespace PAPILIO_TARGET {

/// The cell of an axis that stands for cell x, or -1 for the fill.
PAPILIO_KERNEL i64 extend(Boundary boundary, i64 x, i64 extent) {
  if (u64(x) < u64(extent)) return x;
  if (boundary == Boundary::zero || boundary == Boundary::constant) return -1;
  if (boundary == Boundary::nearest || extent == 1) return x < 0 ? 0 : extent - 1;
  const i64 period =
      boundary == Boundary::wrap ? extent : 2 * extent - (boundary == Boundary::mirror ? 2 : 0);
  if (x < -period || x >= period) x %= period;
  if (x < 0) x += period;
  return x < extent ? x : period - x - (boundary == Boundary::reflect ? 1 : 0);
}

/// The cells that stand for x and those after it, as far as they keep one step, and `max_count` of them at
/// most.
PAPILIO_KERNEL Stretch stretch_from(Boundary boundary, i64 x, i64 extent, i64 max_count) {
  const i64 cell = extend(boundary, x, extent);
  if (cell < 0 || (cell != x && (boundary == Boundary::nearest || extent == 1)))
    return {cell, 0, x < 0 ? min(-x, max_count) : max_count};
  const i64 step = cell == x || boundary == Boundary::wrap ? 1 : extend(boundary, x + 1, extent) - cell;
  return {cell, step, min(max_count, step > 0 ? extent - cell : step < 0 ? cell + 1 : 1)};
}

}  // namespace PAPILIO_TARGET

}  // namespace papilio::math
