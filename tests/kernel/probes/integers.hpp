// Applies the functions on wider and narrower integers to a thread's rows.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/integers.hpp"

namespace papilio::kernel_test {

template <class T>
struct Probe<IntegerJob<T>> : IntegerJob<T> {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 i = group.global_index();
    exercise<k::Packet<T, k::native_lanes<T>>>(i, this->results[2 * i]);
    exercise<k::Packet<T, 2>>(i, this->results[2 * i + 1]);
  }

  template <class P>
  PAPILIO_KERNEL void exercise(i64 i, IntegerResults<T>& out) const {
    const P a = k::load<P>(this->a[i].cell);
    const P b = k::load<P>(this->b[i].cell);
    out.lanes = P::size;
    k::store(out.high.cell, k::multiply_high(a, b));
    out.lone_high.cell[0] = k::multiply_high(k::first_lane(a), k::first_lane(b));
    k::store(out.from_bytes.cell, k::load_widened<P>(reinterpret_cast<const signed char*>(this->a + i) + 1));
    k::store(out.from_shorts.cell,
             k::load_widened<P>(reinterpret_cast<const unsigned short*>(this->a + i) + 1));
    if constexpr (sizeof(T) == 4) {
      k::store(out.converted.cell, k::widen_low(a));
      k::store(out.converted.cell + P::size / 2, k::widen_high(a));
    } else {
      k::store(out.converted.cell, k::truncate(a, b));
    }
  }
};

}  // namespace papilio::kernel_test
