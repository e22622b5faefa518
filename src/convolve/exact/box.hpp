// Finds the bounding box of an input's cells that are not zero, so that exact convolution can crop the rest.
#pragma once

#include "convolve/job.hpp"

namespace papilio::math::exact {

/// On an axis of n cells, the box is [n - back, end). Both numbers only grow from 0, so threads can widen a
/// box with an atomic maximum.
struct Box {
  u64 back[max_axes];
  u64 end[max_axes];
};

/// Rows are searched in runs of this many cells, each from both ends inward.
inline constexpr i64 box_run = 64;

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL i64 extent_of(const Axis& axis, Role role) {
  return role == Role::signal ? axis.signal : axis.is_per_item() ? axis.length : axis.filter;
}

/// The number of runs in an input.
PAPILIO_KERNEL i64 box_runs(const Convolution& job, Role role) {
  i64 runs = (extent_of(job.axes[job.rank - 1], role) + box_run - 1) / box_run;
  for (int axis = 0; axis + 1 < job.rank; ++axis) runs *= extent_of(job.axes[axis], role);
  return runs;
}

/// Searches one run, and calls `widen(member, value)` for each member of the box that must be at least that
/// value.
template <class Widen>
PAPILIO_KERNEL void widen_box(const Convolution& job, Role role, i64 run, Box& box, Widen widen) {
  const Operand& input = operand_of(job, role);
  const auto stride = [&](int axis) PAPILIO_INLINE {
    return role == Role::signal ? job.axes[axis].signal_stride : job.axes[axis].filter_stride;
  };
  const int last = job.rank - 1;
  const i64 length = extent_of(job.axes[last], role);
  const i64 row_runs = (length + box_run - 1) / box_run;
  const char* row = input.data;
  const auto for_each_outer = [&](auto visit) PAPILIO_INLINE {
    i64 rest = run / row_runs;
    PAPILIO_DETAIL_ROLLED
    for (int axis = last - 1; axis >= 0; --axis) {
      const i64 extent = extent_of(job.axes[axis], role);
      visit(axis, rest % extent, extent);
      rest /= extent;
    }
  };
  for_each_outer([&](int axis, i64 x, i64 /*extent*/) PAPILIO_INLINE { row += x * stride(axis); });
  i64 begin = run % row_runs * box_run;
  i64 end = min(length, begin + box_run);
  PAPILIO_DETAIL_ROLLED
  for (int found = 0; found < 2 && begin < end;) {
    const Complex<double> x = read_input(job, input, row + (found == 0 ? begin : end - 1) * stride(last));
    if (x.re != 0 || x.im != 0) {
      ++found;
    } else if (found == 0) {
      ++begin;
    } else {
      --end;
    }
  }
  if (begin == end) return;
  widen(box.back[last], u64(length - begin));
  widen(box.end[last], u64(end));
  for_each_outer([&](int axis, i64 x, i64 extent) PAPILIO_INLINE {
    widen(box.back[axis], u64(extent - x));
    widen(box.end[axis], u64(x + 1));
  });
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
