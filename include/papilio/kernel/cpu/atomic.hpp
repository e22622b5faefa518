// Atomics on the CPU, where every scope is the whole system.
#pragma once

#include "papilio/kernel/memory.hpp"
#include "papilio/kernel/meta.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

template <MemoryOrder Order, MemoryScope Scope>
struct Atomics {
  static constexpr int order = Order == MemoryOrder::relaxed   ? __ATOMIC_RELAXED
                               : Order == MemoryOrder::acquire ? __ATOMIC_ACQUIRE
                               : Order == MemoryOrder::release ? __ATOMIC_RELEASE
                               : Order == MemoryOrder::acq_rel ? __ATOMIC_ACQ_REL
                                                               : __ATOMIC_SEQ_CST;

  PAPILIO_KERNEL static void fence() { __atomic_thread_fence(order); }
  template <class T>
  PAPILIO_KERNEL static T load(const T* from) {
    T value;
    __atomic_load(from, &value, order);
    return value;
  }
  template <class T>
  PAPILIO_KERNEL static void store(T* to, T value) {
    __atomic_store(to, &value, order);
  }
  template <class T>
  PAPILIO_KERNEL static T exchange(T* target, T value) {
    T old;
    __atomic_exchange(target, &value, &old, order);
    return old;
  }
  template <class T>
  PAPILIO_KERNEL static T compare_exchange(T* target, T expected, T desired) {
    constexpr int failure = Atomics<reading_part<Order>, Scope>::order;
    __atomic_compare_exchange(target, &expected, &desired, false, order, failure);
    return expected;
  }

  template <Operator Code, class T>
  static constexpr bool has_fetch = Integer<T> && Code != Operator::minimum && Code != Operator::maximum;
  template <Operator Code, class T>
  PAPILIO_KERNEL static T fetch(T* target, T value) {
    if constexpr (Code == Operator::add) return __atomic_fetch_add(target, value, order);
    if constexpr (Code == Operator::bit_and) return __atomic_fetch_and(target, value, order);
    if constexpr (Code == Operator::bit_or) return __atomic_fetch_or(target, value, order);
    if constexpr (Code == Operator::bit_xor) return __atomic_fetch_xor(target, value, order);
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
