// Walking the elements of two arrays of one shape together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "base/numbers.hpp"
#include "papilio/layout.hpp"

namespace papilio {

/// An axis of two arrays: one that is read and one that is written.
struct WalkAxis {
  i64 extent = 1;
  i64 from_stride = 0;
  i64 to_stride = 0;

  /// Whether this axis and `inner` together are one evenly strided axis in both arrays.
  [[nodiscard]] bool continues(const WalkAxis& inner) const {
    return from_stride == inner.extent * inner.from_stride && to_stride == inner.extent * inner.to_stride;
  }
};

/// The axes of two arrays, outermost first, with those of extent 1 dropped and contiguous ones joined.
struct Walk {
  std::array<WalkAxis, max_rank> axes;
  std::size_t rank = 0;

  Walk() = default;
  /// Leaves out axis `except`.
  Walk(const Extents& shape, const Extents& from, const Extents& to, std::size_t except = max_rank) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const WalkAxis next{shape[axis], from[axis], to[axis]};
      if (axis == except || next.extent == 1) continue;
      if (rank > 0 && axes[rank - 1].continues(next)) {
        axes[rank - 1] = {axes[rank - 1].extent * next.extent, next.from_stride, next.to_stride};
      } else {
        axes[rank++] = next;
      }
    }
  }
  Walk(const Layout& from, const Layout& to, std::size_t except = max_rank)
      : Walk(from.shape(), from.strides(), to.strides(), except) {}

  /// Of the axes with at least `least` indices, the one with the smallest stride. If there is none, the
  /// longest.
  [[nodiscard]] std::size_t densest(i64 least) const {
    const auto merit = [&](const WalkAxis& axis) {
      const i64 stride = std::min(std::abs(axis.from_stride), std::abs(axis.to_stride));
      return std::pair(std::min(axis.extent, least), -stride);
    };
    return std::ranges::max_element(axes.begin(), axes.begin() + rank, {}, merit) - axes.begin();
  }

  /// The offsets in both arrays of the index with this row-major number.
  [[nodiscard]] std::pair<i64, i64> offsets(i64 number) const {
    std::pair<i64, i64> found{};
    for (std::size_t axis = rank; axis-- > 0; number /= axes[axis].extent) {
      found.first += number % axes[axis].extent * axes[axis].from_stride;
      found.second += number % axes[axis].extent * axes[axis].to_stride;
    }
    return found;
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
