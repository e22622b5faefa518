// The groups within a sub-group, where DPC++ compiles for SPIR-V.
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

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
