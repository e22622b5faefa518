// Walking the elements of two arrays of one shape together.
#pragma once

#include <array>
#include <cstddef>

#include "base/numbers.hpp"
#include "papilio/layout.hpp"

namespace papilio {

/// An axis of two arrays: one that is read and one that is written.
struct WalkAxis {
  i64 extent = 1;
  i64 from_stride = 0;
  i64 to_stride = 0;
};

/// The axes of two arrays, outermost first, with those of extent 1 dropped and contiguous ones joined.
struct Walk {
  std::array<WalkAxis, max_rank> axes;
  std::size_t rank = 0;

  /// Leaves out axis `except`.
  Walk(const Layout& from, const Layout& to, std::size_t except = max_rank) {
    for (std::size_t axis = 0; axis < from.rank(); ++axis) {
      const WalkAxis next{from.shape()[axis], from.strides()[axis], to.strides()[axis]};
      if (axis == except || next.extent == 1) continue;
      if (rank > 0 && axes[rank - 1].from_stride == next.extent * next.from_stride &&
          axes[rank - 1].to_stride == next.extent * next.to_stride) {
        axes[rank - 1] = {axes[rank - 1].extent * next.extent, next.from_stride, next.to_stride};
      } else {
        axes[rank++] = next;
      }
    }
  }

  /// Removes an axis, for the caller's own inner loop. Where none is left, gives one of extent 1.
  WalkAxis take(std::size_t axis) {
    if (rank == 0) return {};
    const WalkAxis taken = axes[axis];
    for (--rank; axis < rank; ++axis) axes[axis] = axes[axis + 1];
    return taken;
  }

  [[nodiscard]] i64 size() const {
    i64 size = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) size *= axes[axis].extent;
    return size;
  }

  /// Calls `visit(offset in from, offset in to)` for each index.
  template <class Visit>
  void for_each(const Visit& visit, std::size_t axis = 0, i64 from = 0, i64 to = 0) const {
    if (axis == rank) return visit(from, to);
    const WalkAxis& along = axes[axis];
    for (i64 i = 0; i < along.extent; ++i) {
      for_each(visit, axis + 1, from + i * along.from_stride, to + i * along.to_stride);
    }
  }
};

}  // namespace papilio
