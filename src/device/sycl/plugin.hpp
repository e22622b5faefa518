// The C interface of the SYCL plug-in, which another compiler builds.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct papilio_sycl_device {
  char name[256];
  std::int64_t shared_bytes;
  std::int64_t cache_bytes;
  std::int64_t memory_bytes;
  int block_threads;
  int processors;
};

/// Each function gives null, or a message that lasts until the thread's next call.
struct papilio_sycl_plugin {
  const char* (*count)(int* count);
  const char* (*describe)(int device, papilio_sycl_device* description);
  /// Leaves `data` null where memory has run out.
  const char* (*allocate)(int device, std::size_t bytes, void** data);
  const char* (*release)(int device, void* data);
  const char* (*transfer)(int device, const void* from, void* to, std::size_t bytes);
  const char* (*launch)(int device, int kind, const void* functor, std::int64_t blocks, int threads,
                        int shared_bytes);
  const char* (*synchronize)(int device);
};

/// Gives null unless `digest` is that of the kernel sources that the plug-in was built from.
__attribute__((visibility("default"))) const papilio_sycl_plugin* papilio_sycl_open(const char* digest);
}
