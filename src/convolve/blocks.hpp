// Cuts a convolution's result into blocks, each of which is a convolution of its own. A block reads its cells
// of the signal, and a halo of `filter - 1` more on each convolved axis. Clipping, interpolation and
// streaming work so.
#pragma once

#include "base/bytes.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {

/// The extent of one of a job's arrays on an axis.
inline i64 cells_on(const math::Axis& axis, math::Role role) {
  if (role == math::Role::signal) return axis.signal;
  return role == math::Role::result || axis.is_per_item() ? axis.length : axis.filter;
}

/// The member of an axis that holds this array's stride.
inline i64 math::Axis::* stride_of(math::Role role) {
  return role == math::Role::signal   ? &math::Axis::signal_stride
         : role == math::Role::filter ? &math::Axis::filter_stride
                                      : &math::Axis::result_stride;
}

/// Gives one of a job's arrays dense row-major strides. Returns its bytes, rounded up to a workspace's
/// alignment.
inline i64 make_dense(math::Convolution& job, math::Role role) {
  i64 bytes =
      bytes_of(math::operand_of(job, role).type) * (role == math::Role::result ? std::max(job.limbs, 1) : 1);
  for (int index = job.rank - 1; index >= 0; --index) {
    math::Axis& axis = job.axes[index];
    axis.*stride_of(role) = role == math::Role::filter && axis.role() == math::AxisRole::batch ? 0 : bytes;
    bytes *= cells_on(axis, role);
  }
  return round_up(bytes, workspace_alignment);
}

/// Halves a job's result on the axis where the halo weighs least, of those that are at least `halos` times as
/// long as their halo. Returns false if there is none.
inline bool halve_result(math::Convolution& job, i64 halos) {
  // Short rows copy slowly, so the last axis counts as if its halo were this much longer.
  constexpr i64 row_halo = 512;
  const auto axes = recipe::axes_of(job);
  const auto room = [&](const math::Axis& axis) {
    if (axis.length < std::max<i64>(2, halos * (axis.filter - 1))) return 0.0;
    return static_cast<double>(axis.length) /
           static_cast<double>(axis.filter + (&axis == &axes.back() ? row_halo : 0));
  };
  math::Axis& longest = *std::ranges::max_element(axes, {}, room);
  if (room(longest) == 0) return false;
  longest.length = divide_up(longest.length, 2);
  return true;
}

/// How many blocks cover a job's result, if each is as large as the result of `block`.
inline i64 count_blocks(const math::Convolution& job, const math::Convolution& block) {
  i64 count = 1;
  for (int axis = 0; axis < job.rank; ++axis)
    count *= divide_up(job.axes[axis].length, block.axes[axis].length);
  return count;
}

inline bool has_all_filters(const math::Convolution& block, const math::Convolution& whole) {
  const auto filters = [](const math::Axis& axis) { return axis.is_per_item() ? axis.length : 1; };
  return std::ranges::equal(recipe::axes_of(block), recipe::axes_of(whole), {}, filters, filters);
}

/// Narrows a job to `length` cells of its result from `at` on, along one axis. A convolved axis keeps its
/// whole signal, so that the boundary stays where it is.
inline void crop_result(math::Convolution& job, int index, i64 at, i64 length) {
  math::Axis& axis = job.axes[index];
  axis.length = length;
  job.result.data += at * axis.result_stride;
  if (axis.is_convolved()) {
    axis.start += at;
    return;
  }
  axis.signal = length;
  job.signal.data += at * axis.signal_stride;
  if (axis.is_per_item()) job.filter.data += at * axis.filter_stride;
}

/// Gives an axis its whole halo, so that its plan serves a result that starts anywhere.
inline void let_start_anywhere(math::Axis& axis) {
  axis.start = axis.filter - 1;
  axis.signal = axis.is_convolved() ? std::max(axis.signal, axis.start + axis.length) : axis.length;
}

/// The job that gives one of the blocks that `count_blocks` counts, which are numbered in row-major order, in
/// the same arrays. With 10 results from `start` 2 in blocks of 4, block 2 has `start` 10 and `length` 2.
inline math::Convolution block_of(math::Convolution job, const math::Convolution& block, i64 number) {
  for (int index = job.rank - 1; index >= 0; --index) {
    const math::Axis& axis = job.axes[index];
    const i64 length = block.axes[index].length;
    const i64 across = divide_up(axis.length, length);
    const i64 at = number % across * length;
    number /= across;
    crop_result(job, index, at, std::min(length, axis.length - at));
  }
  return job;
}

/// The job that leaves the sums of a block in this memory, with the type and the strides that were planned.
inline math::Convolution sums_into(math::Convolution planned, const math::Convolution& block, char* memory) {
  planned.signal.data = block.signal.data;
  planned.filter.data = block.filter.data;
  planned.result.data = memory;
  for (int axis = 0; axis < block.rank; ++axis) {
    const i64 stride = planned.axes[axis].result_stride;
    planned.axes[axis] = block.axes[axis];
    planned.axes[axis].result_stride = stride;
  }
  return planned;
}

}  // namespace papilio::convolve_planner
