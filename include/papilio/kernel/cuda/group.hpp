// Groups on CUDA, and the entry point that hands one to a kernel.
#pragma once

#include "papilio/kernel/target.hpp"

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

struct SubGroup {
  PAPILIO_KERNEL int local_index() const { return int(threadIdx.x % 32); }
  PAPILIO_KERNEL void barrier() const { __syncwarp(); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const { return __shfl_sync(~0U, word, source); }
};

struct WorkGroup {
  PAPILIO_KERNEL i64 index() const { return blockIdx.x; }
  PAPILIO_KERNEL i64 count() const { return gridDim.x; }
  PAPILIO_KERNEL int size() const { return int(blockDim.x); }
  PAPILIO_KERNEL int local_index() const { return int(threadIdx.x); }
  PAPILIO_KERNEL i64 global_index() const { return index() * size() + local_index(); }
  PAPILIO_KERNEL SubGroup sub_group() const { return {}; }
  PAPILIO_KERNEL void barrier() const { __syncthreads(); }
  template <class T>
  PAPILIO_KERNEL T* shared() const {
    extern __shared__ __align__(16) unsigned char papilio_shared_memory[];
    return reinterpret_cast<T*>(papilio_shared_memory);
  }
};

}  // namespace PAPILIO_TARGET

namespace detail {

/// `Resident` groups of `Threads` must fit one multiprocessor together, which caps the registers.
template <class Kernel, int Threads, int Resident>
__global__ __launch_bounds__(Threads, Resident) void entry(const __grid_constant__ Kernel kernel) {
  kernel(WorkGroup{});
}

}  // namespace detail
}  // namespace papilio::kernel
