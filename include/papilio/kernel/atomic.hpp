// Atomic operations on 32- and 64-bit integers and floats in global or shared memory, and fences. Those that
// change a value return the old one.
#pragma once

#include "papilio/kernel/operations.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/atomic.hpp"
#elif defined(PAPILIO_TARGET_SYCL)
#include "papilio/kernel/sycl/atomic.hpp"
#else
#include "papilio/kernel/cpu/atomic.hpp"
#endif

namespace papilio::kernel {
namespace detail {
template <class T>
concept Atomic = Real<T> || Integer<T>;
}

inline namespace PAPILIO_TARGET {

template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device>
PAPILIO_KERNEL void fence() {
  detail::Atomics<Order, Scope>::fence();
}

template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_load(const T* from) {
  static_assert(Order != MemoryOrder::release && Order != MemoryOrder::acq_rel,
                "a load is relaxed, acquire or seq_cst");
  return detail::Atomics<Order, Scope>::load(from);
}

template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL void atomic_store(T* to, detail::Exactly<T> value) {
  static_assert(Order != MemoryOrder::acquire && Order != MemoryOrder::acq_rel,
                "a store is relaxed, release or seq_cst");
  detail::Atomics<Order, Scope>::store(to, value);
}

template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_exchange(T* target, detail::Exactly<T> value) {
  return detail::Atomics<Order, Scope>::exchange(target, value);
}

/// Stores `desired` if `*target` has the bits of `expected`, and tells whether it did. Either way `expected`
/// ends as the old value.
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL bool atomic_compare_exchange(T* target, T& expected, detail::Exactly<T> desired) {
  const auto wanted = detail::bit_cast<detail::Bits<T>>(expected);
  expected = detail::Atomics<Order, Scope>::compare_exchange(target, expected, desired);
  return detail::bit_cast<detail::Bits<T>>(expected) == wanted;
}

/// Replaces `*target` with `operation(*target, value)`, which may be called several times.
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T,
          class Operation>
PAPILIO_KERNEL T atomic_update(T* target, detail::Exactly<T> value, Operation operation) {
  using Bits = detail::Bits<T>;
  T old = atomic_load<MemoryOrder::relaxed, Scope>(target);
  while (true) {
    const T next = operation(old, value);
    // With nothing to order, an update that changes nothing need not contend.
    if (Order == MemoryOrder::relaxed && detail::bit_cast<Bits>(next) == detail::bit_cast<Bits>(old))
      return old;
    if (atomic_compare_exchange<Order, Scope>(target, old, next)) return old;
  }
}

}  // namespace PAPILIO_TARGET

namespace detail {
inline namespace PAPILIO_TARGET {

template <Operator Code, MemoryOrder Order, MemoryScope Scope, class T>
PAPILIO_KERNEL T fetch(T* target, T value) {
  using Native = Atomics<Order, Scope>;
  if constexpr (!Native::template has_fetch<Code, T>) {
    return atomic_update<Order, Scope>(target, value, Plain<Code>{});
  } else if constexpr (same<T, float>) {
    // CUDA's instruction flushes subnormals. From 2^-100 up, none can move the sum or come out of it.
    if (abs(value) < 0x1p-100F) return atomic_update<Order, Scope>(target, value, Plain<Code>{});
    return Native::template fetch<Code>(target, value);
  } else {
    return Native::template fetch<Code>(target, value);
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_add(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::add, Order, Scope>(target, value);
}
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_subtract(T* target, detail::Exactly<T> value) {
  return atomic_add<Order, Scope>(target, T(-detail::Wrapping<T>(value)));
}
/// These two treat NaN and zeros as `minimum` and `maximum` do.
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_min(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::minimum, Order, Scope>(target, value);
}
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device, detail::Atomic T>
PAPILIO_KERNEL T atomic_max(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::maximum, Order, Scope>(target, value);
}
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device,
          detail::Integer T>
PAPILIO_KERNEL T atomic_and(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::bit_and, Order, Scope>(target, value);
}
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device,
          detail::Integer T>
PAPILIO_KERNEL T atomic_or(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::bit_or, Order, Scope>(target, value);
}
template <MemoryOrder Order = MemoryOrder::seq_cst, MemoryScope Scope = MemoryScope::device,
          detail::Integer T>
PAPILIO_KERNEL T atomic_xor(T* target, detail::Exactly<T> value) {
  return detail::fetch<detail::Operator::bit_xor, Order, Scope>(target, value);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
