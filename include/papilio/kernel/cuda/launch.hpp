// Launches through the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include "papilio/error.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::kernel::detail {

using Queue = cudaStream_t;

template <class Kernel>
__global__ __launch_bounds__(ShapeOf<Kernel>::threads) void shaped_entry(
    const __grid_constant__ Kernel kernel) {
  run(kernel);
}

inline void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  // It is reported here, so the caller's next check must not find it again.
  cudaGetLastError();
  throw Error(ErrorCode::device, std::string("the kernel cannot be launched: ") + cudaGetErrorString(status));
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&device));
  check_cuda(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

template <class Kernel>
i64 shared_capacity(Queue /*stream*/) {
  cudaFuncAttributes function{};
  check_cuda(cudaFuncGetAttributes(&function, shaped_entry<Kernel>));
  return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - i64(function.sharedSizeBytes);
}

/// Past 48 KiB, the collectives' share included, a kernel has to ask.
template <class Kernel>
void allow_shared() {
  constexpr auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  if constexpr (shared_bytes_of<Kernel> > 0) {
    check_cuda(cudaFuncSetAttribute(shaped_entry<Kernel>, attribute, shared_bytes_of<Kernel>));
  }
}

template <class Kernel>
i64 resident_groups(Queue /*stream*/) {
  allow_shared<Kernel>();
  int each = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &each, shaped_entry<Kernel>, ShapeOf<Kernel>::threads, shared_bytes_of<Kernel>));
  return i64{each} * device_attribute(cudaDevAttrMultiProcessorCount);
}

template <class Kernel>
void enqueue(Queue stream, Extent groups, Kernel kernel) {
  allow_shared<Kernel>();
  const dim3 grid(u32(groups.x), u32(groups.y), u32(groups.z));
  const dim3 block(ShapeOf<Kernel>::threads);
  void* arguments[] = {&kernel};
  constexpr int bytes = shared_bytes_of<Kernel>;
  if constexpr (ShapeOf<Kernel>::cooperative) {
    check_cuda(cudaLaunchCooperativeKernel(shaped_entry<Kernel>, grid, block, arguments, bytes, stream));
  } else {
    check_cuda(cudaLaunchKernel(shaped_entry<Kernel>, grid, block, arguments, bytes, stream));
  }
}

}  // namespace papilio::kernel::detail
