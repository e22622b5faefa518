// Blocks on CUDA, and the entry point that hands one to a kernel.
#pragma once

#include "papilio/kernel/warp.hpp"

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

/// A thread block. Its threads always lie along x.
template <int Rank>
struct Block {
  PAPILIO_KERNEL int thread() const { return int(threadIdx.x); }
  PAPILIO_KERNEL int threads() const { return int(blockDim.x); }
  PAPILIO_KERNEL i64 index(int axis) const {
    return axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : blockIdx.z;
  }
  PAPILIO_KERNEL i64 count(int axis) const {
    return axis == 0 ? gridDim.x : axis == 1 ? gridDim.y : gridDim.z;
  }
  PAPILIO_KERNEL SubGroup sub_group() const { return {}; }
  PAPILIO_KERNEL void barrier() const { __syncthreads(); }
  PAPILIO_KERNEL bool any(bool predicate) const { return __syncthreads_or(predicate); }
  PAPILIO_KERNEL void* shared() const {
    extern __shared__ __align__(16) unsigned char papilio_shared_memory[];
    return papilio_shared_memory;
  }
  /// Shared memory for collectives, which only a kernel that asks for it is given.
  template <class T, int Count>
  PAPILIO_KERNEL T* scratch() const {
    __shared__ __align__(16) T memory[Count];
    return memory;
  }
};

}  // namespace PAPILIO_TARGET

/// `Resident` groups of `Threads` must fit one multiprocessor together, which caps the registers.
template <class Kernel, int Threads, int Resident>
__global__ __launch_bounds__(Threads, Resident) void entry(const __grid_constant__ Kernel kernel) {
  kernel(WorkGroup<Conditional<true, RunTimeShape, Kernel>>({}));
}

}  // namespace detail

inline namespace PAPILIO_TARGET {

/// The body of a __global__ function, for those who launch a kernel themselves, as under NVRTC.
template <class Kernel>
PAPILIO_KERNEL void run(const Kernel& kernel) {
  kernel(detail::WorkGroup<detail::ShapeOf<Kernel>>({}));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
