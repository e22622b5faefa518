// Groups on SYCL, and the entry point that hands one to a kernel.
#pragma once

#include <sycl/sycl.hpp>

#include "papilio/kernel/target.hpp"

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

struct SubGroup {
  sycl::sub_group native;

  PAPILIO_KERNEL int local_index() const { return int(native.get_local_linear_id()); }
  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(native); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return sycl::select_from_group(native, word, source);
  }
};

struct WorkGroup {
  sycl::nd_item<1> item;
  void* memory;

  PAPILIO_KERNEL i64 index() const { return i64(item.get_group(0)); }
  PAPILIO_KERNEL i64 count() const { return i64(item.get_group_range(0)); }
  PAPILIO_KERNEL int size() const { return int(item.get_local_range(0)); }
  PAPILIO_KERNEL int local_index() const { return int(item.get_local_id(0)); }
  PAPILIO_KERNEL i64 global_index() const { return index() * size() + local_index(); }
  PAPILIO_KERNEL SubGroup sub_group() const { return {item.get_sub_group()}; }
  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(item.get_group()); }
  template <class T>
  PAPILIO_KERNEL T* shared() const {
    return static_cast<T*>(memory);
  }
};

}  // namespace PAPILIO_TARGET

namespace detail {

/// Launches with a thread count and shared-memory size that are known only at run time.
template <class Kernel>
void submit(sycl::queue& queue, i64 groups, int threads, int shared_bytes, const Kernel& kernel) {
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<sycl::uint4> memory(shared_bytes / 16 + 1, handler);
    handler.parallel_for(sycl::nd_range<1>(groups * threads, threads),
                         [=](sycl::nd_item<1> item)
                             [[sycl::reqd_sub_group_size(32)]] { kernel(WorkGroup{item, &memory[0]}); });
  });
}

}  // namespace detail
}  // namespace papilio::kernel
