// Groups on SYCL, and the entry point that hands one to a kernel.
#pragma once

#include <sycl/sycl.hpp>

#include "papilio/kernel/shape.hpp"

namespace papilio::kernel::detail {

namespace oneapi = sycl::ext::oneapi::experimental;

inline namespace PAPILIO_TARGET {

template <int N>
class FixedSizeGroup : public Member<FixedSizeGroup<N>> {
 public:
  static constexpr auto kind = GroupKind::fixed;
  static constexpr int max_members = N;

  PAPILIO_KERNEL explicit FixedSizeGroup(sycl::sub_group parent) : parent_(parent) {}
  PAPILIO_KERNEL int index() const { return int(parent_.get_group_linear_id() * (32 / N) + lane() / N); }
  PAPILIO_KERNEL int count() const { return int(parent_.get_group_linear_range() * (32 / N)); }
  PAPILIO_KERNEL int size() const { return N; }
  PAPILIO_KERNEL int local_index() const { return int(N == 32 ? lane() : lane() % N); }

  PAPILIO_KERNEL auto native() const {
    if constexpr (N == 32) {
      return parent_;
    } else {
      return oneapi::get_fixed_size_group<N>(parent_);
    }
  }
  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(native()); }
  PAPILIO_KERNEL bool any(bool predicate) const { return sycl::any_of_group(native(), predicate); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return sycl::select_from_group(native(), word, source);
  }

 private:
  PAPILIO_KERNEL u32 lane() const { return parent_.get_local_linear_id(); }

  sycl::sub_group parent_;
};

using SubGroup = FixedSizeGroup<32>;

template <class Native>
class SubsetGroup : public Member<SubsetGroup<Native>> {
 public:
  static constexpr auto kind = GroupKind::subset;

  PAPILIO_KERNEL SubsetGroup(sycl::sub_group parent, Native native)
      : parent_(parent),
        native_(native),
        mask_(sycl::reduce_over_group(native, 1U << parent.get_local_linear_id(), sycl::bit_or<u32>())) {}
  PAPILIO_KERNEL int size() const { return int(native_.get_local_linear_range()); }
  PAPILIO_KERNEL int local_index() const { return int(native_.get_local_linear_id()); }

  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(native_); }
  PAPILIO_KERNEL bool any(bool predicate) const { return sycl::any_of_group(native_, predicate); }
  // The native group's shuffle finds the lane in a loop over 128 bits, and a kernel with many takes minutes
  // to compile. A fixed-size group of 32 gives the same non-uniform instruction, without the loop.
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return sycl::select_from_group(oneapi::get_fixed_size_group<32>(parent_), word,
                                   lane_of_member(mask_, source));
  }

 private:
  sycl::sub_group parent_;
  Native native_;
  u32 mask_;
};

template <int N>
PAPILIO_KERNEL FixedSizeGroup<N> make_fixed(SubGroup parent) {
  return FixedSizeGroup<N>(parent.native());
}
PAPILIO_KERNEL auto make_ballot(SubGroup parent, bool predicate) {
  return SubsetGroup(parent.native(), oneapi::get_ballot_group(parent.native(), predicate));
}
PAPILIO_KERNEL auto make_tangle(SubGroup parent) {
  return SubsetGroup(parent.native(), oneapi::get_tangle_group(parent.native()));
}
PAPILIO_KERNEL auto make_opportunistic(SubGroup parent) {
  return SubsetGroup(parent.native(), oneapi::this_kernel::get_opportunistic_group());
}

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
  PAPILIO_KERNEL SubGroup sub_group() const { return SubGroup(item.get_sub_group()); }
  PAPILIO_KERNEL void barrier() const { sycl::group_barrier(item.get_group()); }
  PAPILIO_KERNEL bool any(bool predicate) const { return sycl::any_of_group(item.get_group(), predicate); }
  PAPILIO_KERNEL void* shared() const { return memory; }
  /// Shared memory for collectives, which only a kernel that asks for it is given.
  template <class T, int Count>
  PAPILIO_KERNEL T* scratch() const {
    return *sycl::ext::oneapi::group_local_memory_for_overwrite<T[Count]>(item.get_group());
  }
};

}  // namespace PAPILIO_TARGET

template <class Kernel, class Shape>
struct Entry {
  Kernel kernel;
  sycl::local_accessor<sycl::uint4> memory;

  void operator()(sycl::nd_item<Shape::rank> item) const { kernel(WorkGroup<Shape>({item, &memory[0]})); }
  auto get(oneapi::properties_tag /*tag*/) const {
    if constexpr (Shape::cooperative) {
      return oneapi::properties{oneapi::sub_group_size<32>, oneapi::use_root_sync};
    } else {
      return oneapi::properties{oneapi::sub_group_size<32>};
    }
  }
};

/// The 16-byte units of a local accessor, which cannot be empty.
constexpr int shared_units(int bytes) { return bytes > 0 ? (bytes + 15) / 16 : 1; }

template <class Shape, class Kernel>
void submit_range(sycl::queue& queue, sycl::nd_range<Shape::rank> range, int shared_bytes,
                  const Kernel& kernel) {
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<sycl::uint4> memory(shared_units(shared_bytes), handler);
    handler.parallel_for<Entry<Kernel, Shape>>(range, Entry<Kernel, Shape>{kernel, memory});
  });
}

/// Launches with a thread count and shared-memory size that are known only at run time.
template <class Kernel>
void submit(sycl::queue& queue, i64 groups, int threads, int shared_bytes, const Kernel& kernel) {
  submit_range<RunTimeShape>(queue, sycl::nd_range<1>(groups * threads, threads), shared_bytes, kernel);
}

}  // namespace papilio::kernel::detail
