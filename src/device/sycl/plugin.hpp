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
  bool has_fast_doubles;
  bool has_matrix_products;
};

/// Each function gives null, or a message that lasts until the thread's next call. A `queue` is a
/// sycl::queue, or null for the device's own. An allocation leaves `data` null where memory has run out.
struct papilio_sycl_plugin {
  /// If there is no device, it gives the reason.
  const char* (*count)(int* count);
  const char* (*describe)(int device, papilio_sycl_device* description);

  const char* (*allocate)(int device, std::size_t bytes, void** data);
  const char* (*allocate_pinned)(int device, std::size_t bytes, void** data);
  /// First waits for all work that was enqueued through the plug-in.
  const char* (*release)(int device, void* data);
  const char* (*borrow)(int device, void* queue, std::size_t bytes, void** data);
  const char* (*give_back)(int device, void* data);
  const char* (*is_pageable)(int device, const void* data, bool* answer);

  const char* (*borrow_queue)(int device, void** queue);
  const char* (*give_back_queue)(int device, void* queue);
  const char* (*synchronize)(int device, void* queue);
  /// Whether the work that was enqueued through the plug-in has ended.
  const char* (*is_idle)(int device, void* queue, bool* answer);

  /// It only enqueues, as `clear` and `launch` do.
  const char* (*transfer)(int device, void* queue, const void* from, void* to, std::size_t bytes);
  const char* (*clear)(int device, void* queue, void* data, std::size_t bytes);
  /// Makes this kind of kernel ready to launch, which may take seconds.
  const char* (*load)(int device, int kind);
  const char* (*launch)(int device, void* queue, int kind, const void* functor, std::int64_t blocks,
                        int threads, int shared_bytes);
};

/// Gives null unless `digest` is that of the kernel sources that the plug-in was built from.
__attribute__((visibility("default"))) const papilio_sycl_plugin* papilio_sycl_open(const char* digest);
}
