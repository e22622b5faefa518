// The part of the CUDA driver API that we use. It is opened at run time, so building needs no toolkit.
#pragma once

#include <cstddef>

#include "base/shared_library.hpp"

namespace papilio::cuda {

using Status = int;
/// A context, library, kernel, stream, graph or memory pool. A device address is passed as a pointer too.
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
inline constexpr int capture_mode_relaxed = 2;
inline constexpr unsigned user_object_no_destructor_sync = 1;
inline constexpr unsigned graph_user_object_move = 1;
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
  Status (*current_context)(Handle*) = library["cuCtxGetCurrent"];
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
  Status (*query)(Handle stream) = library["cuStreamQuery"];
  Status (*exchange_capture_mode)(int*) = library["cuThreadExchangeStreamCaptureMode"];
  Status (*capture_status)(Handle stream, int*) = library["cuStreamIsCapturing"];
  Status (*capture_info)(Handle stream, int* status, unsigned long* id, Handle* graph, const Handle** nodes,
                         std::size_t* node_count) = library["cuStreamGetCaptureInfo_v2"];
  Status (*create_user_object)(Handle*, void* data, void (*destroy)(void*), unsigned references,
                               unsigned flags) = library["cuUserObjectCreate"];
  Status (*release_user_object)(Handle, unsigned references) = library["cuUserObjectRelease"];
  Status (*retain_user_object)(Handle graph, Handle, unsigned references,
                               unsigned flags) = library["cuGraphRetainUserObject"];
  Status (*load_library)(Handle*, const void* image, int* jit_options, void** jit_values, unsigned jit_count,
                         int* options, void** values, unsigned count) = library["cuLibraryLoadData"];
  Status (*kernel)(Handle*, Handle library, const char* name) = library["cuLibraryGetKernel"];
  Status (*set_kernel_attribute)(int, int value, Handle kernel, int device) = library["cuKernelSetAttribute"];
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared_bytes,
                   Handle stream, const void** parameters, void** extra) = library["cuLaunchKernel"];
  Status (*launch_together)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned shared_bytes, Handle stream,
                            const void** parameters) = library["cuLaunchCooperativeKernel"];

  /// Throws unless the status is success.
  void check(Status status, const char* doing) const {
    constexpr Status out_of_memory = 2;
    constexpr Status not_while_capturing = 900;
    if (status == 0) return;
    const char* text = nullptr;
    error_string(status, &text);
    fail(status == out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device, "CUDA failed to ", doing,
         ": ", text == nullptr ? "unknown error" : text, " (", status, ")",
         status == not_while_capturing
             ? "; a graph cannot capture a call that waits for the GPU, as one does with an array on the "
               "host, an exact or clipped result, or a field's arithmetic"
             : "");
  }
};

}  // namespace papilio::cuda
