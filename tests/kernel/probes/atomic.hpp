// Has the threads of each scope contend for the same cells with every atomic operation.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/arithmetic.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::kernel_test {

template <class T>
struct Probe<AtomicJob<T>> : AtomicJob<T> {
  using enum k::MemoryOrder;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 i = group.global_index();
    k::detail::static_for<pairing_count>([&](auto pairing) {
      constexpr int number = decltype(pairing)::value;
      constexpr auto order = k::MemoryOrder(number);
      constexpr auto scope = k::MemoryScope(scope_number<T, number>);
      constexpr i64 count = contenders<scope_number<T, number>>;
      const i64 first = number * this->total + i / count * count;
      contend<order, scope>(this->values[i], this->cells[first], this->observed[first + i % count]);
      send<order, scope>(i % count, count, this->cells[first], this->observed + first);
    });
  }

  template <k::MemoryOrder Order, k::MemoryScope Scope>
  PAPILIO_KERNEL static void contend(T value, Cells<T>& cells, Observed<T>& seen) {
    constexpr auto reading = Order == seq_cst                       ? seq_cst
                             : Order == relaxed || Order == release ? relaxed
                                                                    : acquire;
    constexpr auto writing = Order == seq_cst                       ? seq_cst
                             : Order == relaxed || Order == acquire ? relaxed
                                                                    : release;

    for (T& ticket : seen.tickets) ticket = k::atomic_add<Order, Scope>(&cells.added, 1);
    k::atomic_subtract<Order, Scope>(&cells.subtracted, 3);
    seen.exchanged = k::atomic_exchange<Order, Scope>(&cells.exchanged, value);
    T expected = 0;
    while (!k::atomic_compare_exchange<Order, Scope>(&cells.swapped, expected, expected + 1)) {
    }
    k::atomic_min<Order, Scope>(&cells.least, value);
    k::atomic_max<Order, Scope>(&cells.greatest, value);
    k::atomic_store<writing, Scope>(&cells.stored, value);
    seen.loaded = k::atomic_load<reading, Scope>(&cells.stored);
    if constexpr (k::detail::Integer<T>) {
      k::atomic_and<Order, Scope>(&cells.anded, value);
      k::atomic_or<Order, Scope>(&cells.ored, value);
      k::atomic_xor<Order, Scope>(&cells.xored, value);
    } else {
      const T min_subnormal = k::detail::bit_cast<T>(k::detail::Bits<T>{1});
      k::atomic_add<Order, Scope>(&cells.tiny, min_subnormal);
      k::atomic_update<Order, Scope>(&cells.rounded, min_subnormal, k::Arithmetic<k::Rounding::up>::add);
    }
  }

  /// The last to arrive reads what all the others wrote plainly. Fences supply what `Order` lacks.
  template <k::MemoryOrder Order, k::MemoryScope Scope>
  PAPILIO_KERNEL static void send(i64 own, i64 count, Cells<T>& cells, Observed<T>* all) {
    all[own].message = own + 1;
    if constexpr (Order == relaxed || Order == acquire)
      k::fence<Order == relaxed ? seq_cst : release, Scope>();
    if (k::atomic_add<Order, Scope>(&cells.arrived, 1) != count - 1) return;
    if constexpr (Order == relaxed || Order == release)
      k::fence<Order == relaxed ? acq_rel : acquire, Scope>();
    u64 sum = 0;
    for (i64 i = 0; i < count; ++i) sum += all[i].message;
    cells.received = sum;
  }
};

}  // namespace papilio::kernel_test
