// A convolution as kernels see it, called a job, and where a tile of it lies on each of its arrays.
//
// The signal is the input that is cut into tiles, and the filter is the other. An element of an array is a
// cell, a cell of the filter is a tap, and an element of a tile in memory is a point.
#pragma once

#include "convolve/cell.hpp"
#include "partition/boundary.hpp"

namespace papilio::math {

/// The 32 axes that an array may have, and one that the planner may add.
inline constexpr int max_axes = 33;
/// The most axes of a transform on a GPU, where a kernel's arguments have little room.
inline constexpr int max_block_axes = 16;

enum class AxisRole : int {
  /// Cell k of the result is the sum over j of signal[start + k - j] * filter[j].
  convolved,
  /// Cell k of the result comes from item k of the signal, and all items share one filter.
  batch,
  /// A batch in which item k of the signal meets filter k.
  per_item
};

/// One axis of all three arrays. On an axis that is not convolved, `filter` is 1, `start` is 0, and `signal`
/// equals `length`. Strides count bytes.
struct Axis {
  /// The extents of the two inputs.
  i64 signal = 1;
  i64 filter = 1;
  /// The result holds cells [start, start + length) of the full convolution.
  i64 start = 0;
  i64 length = 1;
  bool has_item_filters = false;
  /// Those filters are a bank: all meet the same signal.
  bool shares_signal = false;
  /// The axis counts as convolved, but has only its one valid cell, from whichever cell a result starts.
  bool is_summed = false;
  i64 signal_stride = 0;
  i64 filter_stride = 0;
  i64 result_stride = 0;

  [[nodiscard]] PAPILIO_KERNEL bool is_convolved() const { return filter > 1; }
  [[nodiscard]] PAPILIO_KERNEL bool is_per_item() const { return has_item_filters; }
  [[nodiscard]] PAPILIO_KERNEL AxisRole role() const {
    return is_convolved() ? AxisRole::convolved : is_per_item() ? AxisRole::per_item : AxisRole::batch;
  }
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
  /// If the fill is an integer: the part of it that the double in `fill` lacks, and its exact magnitude.
  double fill_rest;
  u64 fill_magnitude;
  /// Subnormal inputs and results count as zero.
  bool flushes;
  /// A NaN in the signal is a missing value, and the taps that meet present values are scaled up for it.
  bool interpolates;
  /// Under interpolation, a cell whose present weights come to less than this part of the filter's magnitudes
  /// is NaN.
  double min_weight;
  /// The job is one of the two that an interpolation divides. A cell's present weights lie `weight_offset`
  /// bytes from it, and where they fall short of `min_weight`, its value does not matter.
  bool has_weights;
  i64 weight_offset;
  /// No cell is lost in a transform's noise, unless that is under `harmless_error`: see
  /// convolve/guard/noise.hpp.
  bool guards;
  double harmless_error;
  /// Sums are taken in float64, whatever the types.
  bool in_doubles;
  /// Each cell is its true sum, rounded once.
  bool exact;
  /// Both inputs and the fill are integers.
  bool has_integers;
  /// The result is of an integer type, to which the sums are rounded and saturated: see
  /// convolve/clip/saturate.hpp.
  bool clips;
  /// An exact float64 result is rounded to an integer instead of the nearest double.
  bool rounds_to_integer;
  kernel::Rounding rounding;
  /// If not 0, a cell of the result is this many words, which lie `limb_stride` bytes apart.
  int limbs;
  i64 limb_stride;
  /// The number of axes, which is at least 1.
  int rank;
  Axis axes[max_axes];
};

/// How overlap-save cuts an axis. A tile reads `tile` cells of the signal and a `piece` of the filter. Of its
/// results it drops `skip`, and keeps the next `step`.
///
/// With 5 taps and a tile of 16, the first 4 results of the cyclic convolution have wrapped round, so `skip`
/// is 4 and `step` is 12. Tile t gives results [12 t, 12 t + 12), and reads the signal from cell start + 12 t
/// - 4 on.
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

/// Names one of a job's three arrays.
enum class Role : int { signal, filter, result };

inline namespace PAPILIO_TARGET {

/// The real numbers in one cell: 2 if the job is complex, and else 1.
PAPILIO_KERNEL int parts_of(const Convolution& job) { return is_complex(job.result.type) ? 2 : 1; }

PAPILIO_KERNEL const Operand& operand_of(const Convolution& job, Role role) {
  return role == Role::signal ? job.signal : role == Role::filter ? job.filter : job.result;
}

// `side_of` and `corner_of` read an axis's members directly: through the accessors, NVRTC gives the kernels
// of exact tiles and of the repair other machine code than that which was measured.

/// Where one axis of a tile lies on an array, for the tile whose first result is cell `at` and the piece of
/// the filter that starts at `tap`.
PAPILIO_DETAIL_ONCE Side side_of(Role role, const Axis& axis, const Cut& cut, Boundary boundary, i64 at,
                                 i64 tap) {
  const i64 results = min(cut.step, axis.length - at);
  if (role == Role::result)
    return {at - cut.skip, cut.skip, cut.skip + results, axis.length, axis.result_stride};
  if (role == Role::filter) {
    if (axis.filter > 1) return {tap, 0, min(cut.piece, axis.filter - tap), axis.filter, axis.filter_stride};
    return {axis.has_item_filters ? at : 0, 0, axis.has_item_filters ? results : cut.tile,
            axis.has_item_filters ? axis.length : cut.tile, axis.filter_stride};
  }
  Side side{axis.start + at - tap - cut.skip, 0, cut.skip + results, axis.signal, axis.signal_stride};
  // A tile that is one period of a wrapped signal has no halo, and each of its results needs all of it.
  if (boundary == Boundary::wrap && cut.skip + 1 < cut.piece) side.end = cut.tile;
  if (boundary == Boundary::zero) {
    side.begin = max<i64>(0, -side.corner);
    side.end = max(side.begin, min(side.end, axis.signal - side.corner));
  }
  return side;
}

/// The index, on one axis, of a tile's first result. `filter` counts in row-major order over the per-item
/// axes, and `number` over the others. With 2 x 3 tiles and steps of 12, tile 5 starts at (12, 24).
PAPILIO_DETAIL_ONCE i64 corner_of(const Convolution& job, const Cut* cuts, i64 filter, i64 number, int axis) {
  const auto tiles = [&](int along)
                         PAPILIO_INLINE { return (job.axes[along].length - 1) / cuts[along].step + 1; };
  const bool is_per_item = job.axes[axis].has_item_filters;
  i64 rest = is_per_item ? filter : number;
  PAPILIO_DETAIL_ROLLED
  for (int inner = job.rank - 1; inner > axis; --inner) {
    if (job.axes[inner].has_item_filters == is_per_item) rest /= tiles(inner);
  }
  return rest % tiles(axis) * cuts[axis].step;
}

/// The range of taps that cell `at` of the result sums on one axis. Taps that meet a zero boundary are left
/// out.
PAPILIO_KERNEL Side taps_at(const Axis& axis, Boundary boundary, i64 at) {
  Side taps{0, 0, axis.filter, axis.filter, axis.filter_stride};
  if (boundary == Boundary::zero) {
    taps.begin = max<i64>(0, axis.start + at + 1 - axis.signal);
    taps.end = min(axis.filter, axis.start + at + 1);
  }
  return taps;
}

/// One tile, whose first result is cell `at`, with the piece of the filter that starts at `tap`.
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

  /// The number of cells of the result that this tile gives.
  [[nodiscard]] PAPILIO_KERNEL i64 cells() const {
    i64 cells = 1;
    PAPILIO_DETAIL_ROLLED
    for (int axis = 0; axis < job.rank; ++axis)
      cells *= min(cuts[axis].step, job.axes[axis].length - at.on[axis]);
    return cells;
  }

  /// The row-major place in the tile of result number `cell`, which is under `cells()`.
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

  /// Finds the index in the result of a point that `point_of` gave.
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

  /// Moves to the filter's next piece. After the last, it goes back to the first and returns false.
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

/// Reads a cell of an input, conjugated if need be. A null cell stands for the fill.
PAPILIO_KERNEL Complex<double> read_input(const Convolution& job, const Operand& input, const char* cell) {
  if (cell == nullptr) return job.fill;
  const Complex<double> x = read_cell(cell, input.type, job.flushes);
  return {x.re, input.conjugated ? -x.im : x.im};
}

/// Finds the index of the result's cell that has this row-major number.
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
