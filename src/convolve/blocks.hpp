// Cuts a convolution's result into blocks, each of which is a convolution of its own. A block reads its cells
// of the signal, and a halo of `filter - 1` more on each convolved axis. Clipping and streaming both work so.
#pragma once

#include "convolve/recipe.hpp"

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
i64 make_dense(math::Convolution& job, math::Role role);

/// Halves a job's result on the axis where the halo weighs least, of those that are at least `halos` times as
/// long as their halo. Returns false if there is none.
bool halve_result(math::Convolution& job, i64 halos);

/// How many blocks cover a job's result, if each is as large as the result of `block`.
i64 count_blocks(const math::Convolution& job, const math::Convolution& block);

/// The job that gives one of those blocks, which are numbered in row-major order, in the same arrays. A
/// convolved axis keeps its whole signal, so that the boundary stays where it is. With 10 results from
/// `start` 2 in blocks of 4, block 2 has `start` 10 and `length` 2.
math::Convolution block_of(math::Convolution job, const math::Convolution& block, i64 number);

}  // namespace papilio::convolve_planner
