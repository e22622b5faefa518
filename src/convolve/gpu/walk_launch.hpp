// The kernel and the arguments of a launch whose threads walk with a window.
#pragma once

#include "convolve/walk.hpp"
#include "device/gpu/driver.hpp"

namespace papilio::launch {

inline gpu::WalkShape shape_of(const recipe::ColumnWalk& walk, const math::Convolution& job) {
  return {static_cast<int>(job.signal.type), static_cast<int>(job.filter.type),
          static_cast<int>(job.result.type), walk.rows, walk.columns};
}

/// A thread needs about this many registers.
template <class Functor>
Kernel walk_kernel(const gpu::WalkShape& shape, int registers, int shared_bytes = 0) {
  constexpr int threads = gpu::WalkArguments::threads;
  return {gpu::kind_of<Functor>, threads, std::clamp((64 << 10) / threads / registers, 2, 8), shared_bytes,
          constants_of(shape)};
}

inline void set_arguments(gpu::WalkArguments& arguments, const recipe::ColumnWalk& walk,
                          const math::Convolution& job) {
  arguments.job = job;
  arguments.outer_axes = job.rank - (walk.rows > 1 ? 2 : 1);
  arguments.rows = walk.rows > 1 ? job.axes[job.rank - 2] : math::Axis{};
  arguments.columns = job.axes[job.rank - 1];
  arguments.span = static_cast<gpu::u32>(walk.span);
  arguments.segments = static_cast<gpu::u32>(walk.segments);
  arguments.steps = static_cast<int>(walk.steps);
}

}  // namespace papilio::launch
