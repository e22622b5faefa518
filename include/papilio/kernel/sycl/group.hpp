// Work-groups on SYCL, and the entry point that hands one to a kernel.
#pragma once

#include <sycl/sycl.hpp>

#include "papilio/kernel/warp.hpp"

#if !defined(PAPILIO_DETAIL_GPU)
#include "papilio/kernel/sycl/sub_group.hpp"
#endif

namespace papilio::kernel::detail {

namespace oneapi = sycl::ext::oneapi::experimental;

inline namespace PAPILIO_TARGET {

/// A work-group. Its threads always lie along SYCL's last dimension, which is axis 0: a device may cut
/// sub-groups short at the end of a row.
template <int Rank>
struct Block {
  sycl::nd_item<Rank> item;
  void* memory;

  PAPILIO_KERNEL int thread() const { return int(item.get_local_id(Rank - 1)); }
  PAPILIO_KERNEL int threads() const { return int(item.get_local_range(Rank - 1)); }
  PAPILIO_KERNEL i64 index(int axis) const { return i64(item.get_group(Rank - 1 - axis)); }
  PAPILIO_KERNEL i64 count(int axis) const { return i64(item.get_group_range(Rank - 1 - axis)); }
#if defined(PAPILIO_DETAIL_GPU)
  PAPILIO_KERNEL SubGroup sub_group() const { return {}; }
#else
  PAPILIO_KERNEL SubGroup sub_group() const { return SubGroup(item.get_sub_group()); }
#endif
  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(item.get_group()); }
  PAPILIO_KERNEL bool any(bool predicate) const {
#if defined(PAPILIO_DETAIL_PTX)
    return __nvvm_bar0_or(predicate) != 0;
#else
    // SYCL's own vote hangs or is wrong on the CPU device, where it stands in a branch or a loop.
    u32* const votes = scratch<u32, 32>();
    const bool own = sub_group().any(predicate);
    if (thread() % 32 == 0) votes[thread() / 32] = own;
    barrier();
    u32 found = 0;
    for (int i = 0; i < threads() / 32; ++i) found |= votes[i];
    barrier();
    return found != 0;
#endif
  }
  PAPILIO_KERNEL void* shared() const { return memory; }
  /// Shared memory for collectives, which only a kernel that asks for it is given.
  template <class T, int Count>
  PAPILIO_KERNEL T* scratch() const {
    return *sycl::ext::oneapi::group_local_memory_for_overwrite<T[Count]>(item.get_group());
  }
};

}  // namespace PAPILIO_TARGET

/// DPC++ goes over a file once for the host, and once for each kind of device code.
enum class SyclPass { host, x86, spirv, ptx, gcn };
#if defined(PAPILIO_DETAIL_PTX)
inline constexpr SyclPass sycl_pass = SyclPass::ptx;
#elif defined(PAPILIO_DETAIL_GPU)
inline constexpr SyclPass sycl_pass = SyclPass::gcn;
#elif defined(PAPILIO_DETAIL_SPIRV) && __SYCL_TARGET_INTEL_X86_64__
inline constexpr SyclPass sycl_pass = SyclPass::x86;
#elif defined(PAPILIO_DETAIL_SPIRV)
inline constexpr SyclPass sycl_pass = SyclPass::spirv;
#else
inline constexpr SyclPass sycl_pass = SyclPass::host;
#endif

/// What a kernel of up to `MaxThreads` threads declares. That number caps a thread's registers.
template <int MaxThreads, class... Others>
constexpr auto properties_for(Others... others) {
#if defined(PAPILIO_DETAIL_GPU)
  return oneapi::properties{oneapi::max_linear_work_group_size<MaxThreads>, others...};
#else
  return oneapi::properties{oneapi::sub_group_size<32>, others...};
#endif
}

template <class Kernel, class Shape, int MaxThreads = Shape::threads>
struct Entry {
  Kernel kernel;
  sycl::local_accessor<sycl::uint4> memory;

  PAPILIO_KERNEL void operator()(sycl::nd_item<Shape::rank> item) const {
    kernel(WorkGroup<Shape>({item, &memory[0]}));
  }
  auto get(oneapi::properties_tag /*tag*/) const {
    if constexpr (Shape::cooperative) {
      return properties_for<MaxThreads>(oneapi::use_root_sync);
    } else {
      return properties_for<MaxThreads>();
    }
  }
};

/// The 16-byte units of a local accessor, which cannot be empty.
constexpr int shared_units(int bytes) { return bytes > 0 ? (bytes + 15) / 16 : 1; }

template <class Shape, int MaxThreads = Shape::threads, class Kernel>
void submit(sycl::queue& queue, sycl::nd_range<Shape::rank> range, int shared_bytes, const Kernel& kernel) {
  using Own = Entry<Kernel, Shape, MaxThreads>;
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<sycl::uint4> memory(shared_units(shared_bytes), handler);
    handler.parallel_for<Own>(range, Own{kernel, memory});
  });
}

}  // namespace papilio::kernel::detail
