// A SYCL device with its queues and its memory.
#pragma once

#include <deque>
#include <mutex>
#include <sycl/sycl.hpp>
#include <vector>

#include "device/sycl/plugin/backlog.hpp"

namespace papilio::sycl_plugin {

/// The kinds of device that get kernels of their own: see kernels.cpp.
enum class Family { cpu, intel, nvidia, amd };

class Device {
 public:
  Device(const sycl::device& device, Family family);

  const sycl::device device;
  const Family family;
  const bool has_doubles = device.has(sycl::aspect::fp64);
  /// Freed memory waits for this work.
  Backlog backlog;

  [[nodiscard]] sycl::context context() const { return own_.get_context(); }
  /// A queue that no one else has. Queues are kept for later, since under OpenCL the runtime never frees one.
  [[nodiscard]] sycl::queue* borrow_queue();
  void give_back_queue(sycl::queue* queue);
  /// The queue that a caller's pointer stands for. It must be in order, and share this device's memory.
  [[nodiscard]] sycl::queue& queue_at(void* pointer);

  /// Allocations give null where memory has run out.
  [[nodiscard]] void* allocate(std::size_t bytes);
  [[nodiscard]] void* allocate_pinned(std::size_t bytes) const;
  void release(void* data);
  [[nodiscard]] bool is_pageable(const void* data) const;

  /// Memory for the work on one queue, which may be given back as soon as that work is enqueued.
  [[nodiscard]] void* borrow(const sycl::queue& queue, std::size_t bytes);
  void give_back(void* data);
  /// Frees the blocks that no work needs, from the oldest on, until those given back come to `max_bytes`.
  void trim(std::size_t max_bytes = kept_bytes);

 private:
  static constexpr std::size_t kept_bytes = std::size_t{512} << 20;

  struct Block {
    void* data;
    std::size_t bytes;
    /// The queue that had it last. That one may have it again at once, and others when its work has ended.
    sycl::queue queue;
    bool is_lent;
  };

  /// A new in-order queue, in the default context of the device's platform.
  [[nodiscard]] sycl::queue make_queue() const;

  sycl::queue own_;
  std::mutex mutex_;
  std::vector<Block> blocks_;
  std::deque<sycl::queue> queues_;
  std::vector<sycl::queue*> idle_queues_;
};

}  // namespace papilio::sycl_plugin
