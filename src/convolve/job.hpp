// A convolution as kernels see it, and where a tile of it lies on each of its arrays.
#pragma once

#include "convolve/cell.hpp"
#include "partition/boundary.hpp"

namespace papilio::math {

/// An array's axes, and one that a planner may add.
inline constexpr int max_axes = 33;
/// Of a transform on a GPU, whose arguments have little room.
inline constexpr int max_block_axes = 16;

/// Cell k of the result is the sum of signal[start + k - j] * filter[j]. An axis whose filter has one cell is
/// a batch. Its start is 0, and where it `varies`, cell k takes cell k of the filter. Strides count bytes.
struct Axis {
  i64 signal = 1;
  i64 filter = 1;
  i64 start = 0;
  i64 length = 1;
  bool varies = false;
  i64 signal_stride = 0;
  i64 filter_stride = 0;
  i64 result_stride = 0;
};

struct Operand {
  char* data;
  Type type;
  bool conjugated;
};

/// If the result is complex, both inputs count as complex.
struct Convolution {
  Operand signal;
  Operand filter;
  Operand result;
  Boundary boundary;
  /// What the signal holds outside its range, or 0 if the boundary is not constant.
  Complex<double> fill;
  /// For an integer that no double holds: what it has beyond `fill`, and its magnitude.
  double fill_rest;
  u64 fill_magnitude;
  bool flushes;
  bool interpolates;
  /// Each cell is its true sum, rounded once.
  bool exact;
  /// Both inputs and the fill are integers.
  bool has_integers;
  /// The result is of an integer type, to which the sums are rounded and saturated: see
  /// convolve/clip/saturate.hpp.
  bool clips;
  /// The one rounding of an exact float64 result is to a whole number.
  bool rounds_to_integer;
  kernel::Rounding rounding;
  /// If not 0, a cell of the result is this many words, which lie `limb_stride` bytes apart.
  int limbs;
  i64 limb_stride;
  /// At least 1.
  int rank;
  Axis axes[max_axes];
};

/// How overlap-save cuts an axis. A tile reads `tile` cells of the signal and a `piece` of the filter. Of its
/// results it drops `skip`, and keeps the next `step`.
struct Cut {
  i64 tile = 1;
  i64 step = 1;
  i64 skip = 0;
  i64 piece = 1;
};

/// One number for each axis.
struct Index {
  i64 on[max_axes];
};

/// A tile on one axis of an array. Its cell x is the array's `corner + x`, and is absent outside
/// [begin, end).
struct Side {
  i64 corner;
  i64 begin;
  i64 end;
  i64 extent;
  i64 stride;
};

enum class Role : int { signal, filter, result };

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL int parts_of(const Convolution& job) { return is_complex(job.result.type) ? 2 : 1; }

PAPILIO_KERNEL const Operand& operand_of(const Convolution& job, Role role) {
  return role == Role::signal ? job.signal : role == Role::filter ? job.filter : job.result;
}

/// For the tile whose first result is cell `at`, and the piece of the filter that starts at `tap`.
PAPILIO_KERNEL Side side_of(Role role, const Axis& axis, const Cut& cut, Boundary boundary, i64 at, i64 tap) {
  const i64 results = min(cut.step, axis.length - at);
  if (role == Role::result)
    return {at - cut.skip, cut.skip, cut.skip + results, axis.length, axis.result_stride};
  if (role == Role::filter) {
    if (axis.filter > 1) return {tap, 0, min(cut.piece, axis.filter - tap), axis.filter, axis.filter_stride};
    return {axis.varies ? at : 0, 0, axis.varies ? results : cut.tile, axis.varies ? axis.length : cut.tile,
            axis.filter_stride};
  }
  Side side{axis.start + at - tap - cut.skip, 0, cut.skip + results, axis.signal, axis.signal_stride};
  if (boundary == Boundary::zero) {
    side.begin = max<i64>(0, -side.corner);
    side.end = max(side.begin, min(side.end, axis.signal - side.corner));
  }
  return side;
}

/// The first result on one axis of a tile. Tiles are numbered within a filter, and the filters of a batch
/// apart from them.
PAPILIO_KERNEL i64 corner_of(const Convolution& job, const Cut* cuts, i64 filter, i64 number, int axis) {
  const auto tiles = [&](int along)
                         PAPILIO_INLINE { return (job.axes[along].length - 1) / cuts[along].step + 1; };
  const bool varies = job.axes[axis].varies;
  i64 rest = varies ? filter : number;
  PAPILIO_DETAIL_ROLLED
  for (int inner = job.rank - 1; inner > axis; --inner) {
    if (job.axes[inner].varies == varies) rest /= tiles(inner);
  }
  return rest % tiles(axis) * cuts[axis].step;
}

/// The taps of an axis that count for cell `at` of the result, if those that meet a zero boundary do not.
PAPILIO_KERNEL Side taps_at(const Axis& axis, Boundary boundary, i64 at) {
  Side taps{0, 0, axis.filter, axis.filter, axis.filter_stride};
  if (boundary == Boundary::zero) {
    taps.begin = max<i64>(0, axis.start + at + 1 - axis.signal);
    taps.end = min(axis.filter, axis.start + at + 1);
  }
  return taps;
}

/// A tile and a piece of the filter.
struct Tile {
  const Convolution& job;
  const Cut* cuts;
  Index at;
  Index tap;

  PAPILIO_KERNEL Tile(const Convolution& job, const Cut* cuts, i64 filter, i64 number)
      : job(job), cuts(cuts) {
    PAPILIO_DETAIL_ROLLED
    for (int axis = 0; axis < job.rank; ++axis) {
      at.on[axis] = corner_of(job, cuts, filter, number, axis);
      tap.on[axis] = 0;
    }
  }

  [[nodiscard]] PAPILIO_KERNEL Side side(Role role, int axis) const {
    return side_of(role, job.axes[axis], cuts[axis], job.boundary, at.on[axis], tap.on[axis]);
  }

  /// How many cells of the result it has.
  [[nodiscard]] PAPILIO_KERNEL i64 cells() const {
    i64 cells = 1;
    PAPILIO_DETAIL_ROLLED
    for (int axis = 0; axis < job.rank; ++axis)
      cells *= min(cuts[axis].step, job.axes[axis].length - at.on[axis]);
    return cells;
  }

  /// The point, in row-major order, of one of those.
  [[nodiscard]] PAPILIO_KERNEL i64 point_of(i64 cell) const {
    i64 point = 0;
    i64 unit = 1;
    PAPILIO_DETAIL_ROLLED
    for (int axis = job.rank - 1; axis >= 0; unit *= cuts[axis--].tile) {
      const i64 count = min(cuts[axis].step, job.axes[axis].length - at.on[axis]);
      point += (cuts[axis].skip + cell % count) * unit;
      cell /= count;
    }
    return point;
  }

  /// The index in the result of such a point.
  PAPILIO_KERNEL void find_index(i64 point, Index& index) const {
    PAPILIO_DETAIL_ROLLED
    for (int axis = job.rank - 1; axis >= 0; point /= cuts[axis--].tile)
      index.on[axis] = at.on[axis] - cuts[axis].skip + point % cuts[axis].tile;
  }

  [[nodiscard]] PAPILIO_KERNEL bool meets_signal() const {
    PAPILIO_DETAIL_ROLLED
    for (int axis = 0; axis < job.rank; ++axis) {
      const Side along = side(Role::signal, axis);
      if (along.begin == along.end) return false;
    }
    return true;
  }

  /// After the last piece, it goes back to the first and returns false.
  PAPILIO_KERNEL bool next_piece() {
    PAPILIO_DETAIL_ROLLED
    for (int axis = job.rank - 1; axis >= 0; --axis) {
      tap.on[axis] += cuts[axis].piece;
      if (tap.on[axis] < job.axes[axis].filter) return true;
      tap.on[axis] = 0;
    }
    return false;
  }
};

/// A cell of an input, or the fill if it is null.
PAPILIO_KERNEL Complex<double> read_input(const Convolution& job, const Operand& input, const char* cell) {
  if (cell == nullptr) return job.fill;
  const Complex<double> x = read_cell(cell, input.type, job.flushes);
  return {x.re, input.conjugated ? -x.im : x.im};
}

/// The index of the result's cell with this row-major number.
PAPILIO_KERNEL void find_index(const Convolution& job, i64 number, Index& at) {
  PAPILIO_DETAIL_ROLLED
  for (int axis = job.rank - 1; axis > 0; number /= job.axes[axis--].length)
    at.on[axis] = number % job.axes[axis].length;
  at.on[0] = number;
}

PAPILIO_KERNEL char* result_cell(const Convolution& job, const Index& at) {
  char* cell = job.result.data;
  PAPILIO_DETAIL_ROLLED
  for (int axis = 0; axis < job.rank; ++axis) cell += at.on[axis] * job.axes[axis].result_stride;
  return cell;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
