// The part of the CUDA driver API that we use. It is opened at run time, so building needs no toolkit.
#pragma once

#include <cstddef>

#include "base/shared_library.hpp"

namespace papilio::cuda {

using Status = int;
/// A context, module, function, stream or memory pool. A device address is passed as a pointer too.
using Handle = void*;

enum class Attribute : int {
  block_threads = 1,
  processors = 16,
  cache_bytes = 38,
  major = 75,
  minor = 76,
  double_slowdown = 87,
  launches_together = 95,
  shared_bytes = 97,
  has_memory_pools = 115,
};

/// CUmemPoolProps.
struct PoolProperties {
  int allocation_type = 1;  // Pinned.
  int handle_types = 0;
  int location_type = 1;  // A device.
  int device = 0;
  void* security = nullptr;
  unsigned char reserved[64] = {};
};

inline constexpr int pointer_memory_type = 2;
inline constexpr int pool_release_threshold = 4;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr int function_dynamic_shared_bytes = 8;

struct DriverApi {
  SharedLibrary library;

  Status (*init)(unsigned flags) = library["cuInit"];
  Status (*version)(int*) = library["cuDriverGetVersion"];
  Status (*error_string)(Status, const char**) = library["cuGetErrorString"];
  Status (*device_count)(int*) = library["cuDeviceGetCount"];
  Status (*device)(int*, int index) = library["cuDeviceGet"];
  Status (*device_name)(char*, int size, int device) = library["cuDeviceGetName"];
  Status (*device_memory)(std::size_t*, int device) = library["cuDeviceTotalMem_v2"];
  Status (*attribute)(int*, Attribute, int device) = library["cuDeviceGetAttribute"];
  Status (*retain_context)(Handle*, int device) = library["cuDevicePrimaryCtxRetain"];
  Status (*push_context)(Handle) = library["cuCtxPushCurrent_v2"];
  Status (*pop_context)(Handle*) = library["cuCtxPopCurrent_v2"];
  Status (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  Status (*release)(void*) = library["cuMemFree_v2"];
  Status (*allocate_host)(void**, std::size_t) = library["cuMemAllocHost_v2"];
  Status (*release_host)(void*) = library["cuMemFreeHost"];
  Status (*pointer_attributes)(unsigned count, int* attributes, void** values,
                               const void*) = library["cuPointerGetAttributes"];
  Status (*create_stream)(Handle*, unsigned flags) = library["cuStreamCreate"];
  Status (*destroy_stream)(Handle) = library["cuStreamDestroy_v2"];
  Status (*create_pool)(Handle*, const PoolProperties*) = library["cuMemPoolCreate"];
  Status (*set_pool_attribute)(Handle, int, void* value) = library["cuMemPoolSetAttribute"];
  Status (*allocate_from_pool)(void**, std::size_t, Handle pool,
                               Handle stream) = library["cuMemAllocFromPoolAsync"];
  Status (*release_to_pool)(void*, Handle stream) = library["cuMemFreeAsync"];
  Status (*copy)(void* to, const void* from, std::size_t, Handle stream) = library["cuMemcpyAsync"];
  Status (*fill)(void*, unsigned word, std::size_t count, Handle stream) = library["cuMemsetD32Async"];
  Status (*synchronize)(Handle stream) = library["cuStreamSynchronize"];
  Status (*load_module)(Handle*, const void* image) = library["cuModuleLoadData"];
  Status (*function)(Handle*, Handle module, const char* name) = library["cuModuleGetFunction"];
  Status (*set_function_attribute)(Handle, int, int value) = library["cuFuncSetAttribute"];
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared_bytes,
                   Handle stream, const void** parameters, void** extra) = library["cuLaunchKernel"];
  Status (*launch_together)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned shared_bytes, Handle stream,
                            const void** parameters) = library["cuLaunchCooperativeKernel"];

  /// Throws unless the status is success.
  void check(Status status, const char* doing) const {
    constexpr Status out_of_memory = 2;
    if (status == 0) return;
    const char* text = nullptr;
    error_string(status, &text);
    fail(status == out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device, "CUDA failed to ", doing,
         ": ", text == nullptr ? "unknown error" : text, " (", status, ")");
  }
};

}  // namespace papilio::cuda
