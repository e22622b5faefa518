// Atomics on SYCL.
#pragma once

#include <sycl/sycl.hpp>

#include "papilio/kernel/memory.hpp"
#include "papilio/kernel/meta.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

template <MemoryOrder Order, MemoryScope Scope>
struct Atomics {
  static constexpr auto order = Order == MemoryOrder::relaxed   ? sycl::memory_order::relaxed
                                : Order == MemoryOrder::acquire ? sycl::memory_order::acquire
                                : Order == MemoryOrder::release ? sycl::memory_order::release
                                : Order == MemoryOrder::acq_rel ? sycl::memory_order::acq_rel
                                                                : sycl::memory_order::seq_cst;
  static constexpr auto scope = Scope == MemoryScope::thread       ? sycl::memory_scope::work_item
                                : Scope == MemoryScope::sub_group  ? sycl::memory_scope::sub_group
                                : Scope == MemoryScope::work_group ? sycl::memory_scope::work_group
                                : Scope == MemoryScope::device     ? sycl::memory_scope::device
                                                                   : sycl::memory_scope::system;
  template <class T>
  using Reference = sycl::atomic_ref<T, sycl::memory_order::relaxed, scope>;

  PAPILIO_KERNEL static void fence() { sycl::atomic_fence(order, scope); }
  template <class T>
  PAPILIO_KERNEL static T load(const T* from) {
    return Reference<T>(*const_cast<T*>(from)).load(order);
  }
  template <class T>
  PAPILIO_KERNEL static void store(T* to, T value) {
    Reference<T>(*to).store(value, order);
  }
  template <class T>
  PAPILIO_KERNEL static T exchange(T* target, T value) {
    return Reference<T>(*target).exchange(value, order);
  }
  template <class T>
  PAPILIO_KERNEL static T compare_exchange(T* target, T expected, T desired) {
    Reference<T>(*target).compare_exchange_strong(expected, desired, order,
                                                  Atomics<reading_part<Order>, Scope>::order);
    return expected;
  }

  // SYCL leaves a float operation's subnormals, NaNs and signed zeros to the device.
  template <Operator Code, class T>
  static constexpr bool has_fetch = Integer<T>;
  template <Operator Code, class T>
  PAPILIO_KERNEL static T fetch(T* target, T value) {
    const Reference<T> reference(*target);
    if constexpr (Code == Operator::add) return reference.fetch_add(value, order);
    if constexpr (Code == Operator::minimum) return reference.fetch_min(value, order);
    if constexpr (Code == Operator::maximum) return reference.fetch_max(value, order);
    if constexpr (Code == Operator::bit_and) return reference.fetch_and(value, order);
    if constexpr (Code == Operator::bit_or) return reference.fetch_or(value, order);
    if constexpr (Code == Operator::bit_xor) return reference.fetch_xor(value, order);
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
