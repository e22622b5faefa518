// Applies every packet function to a thread's rows.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::kernel_test {

template <class T>
struct Probe<PacketJob<T>> : PacketJob<T> {
  // Halves go lane by lane on every target, so more of them would only take longer to compile.
  static constexpr int native = sizeof(T) > 2 ? k::native_lanes<T> : brief ? 2 : 8;
  static constexpr int other = sizeof(T) == 8 ? 4 : 2;
  static constexpr int stage_length = 4 * (native > other ? native : other);
  static constexpr int shared_bytes = PacketJob<T>::threads * stage_length * sizeof(T);

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 i = group.global_index();
    T* shared = group.template shared<T>() + group.local_index() * stage_length;
    exercise<k::Packet<T, native>>(i, shared, this->results[2 * i]);
    exercise<k::Packet<T, other>>(i, shared, this->results[2 * i + 1]);
  }

  /// Every kind of store and load, one after another.
  template <class P>
  PAPILIO_KERNEL static P relay(P value, T* stage, i64 count) {
    k::store(stage, value);
    k::store_unaligned(stage + P::size + 1, k::load<P>(stage));
    k::store(stage, k::load_unaligned<P>(stage + P::size + 1));
    k::store_partial(stage + 2 * P::size + 1, k::load_read_only<P>(stage), count);
    return k::load_partial<P>(stage + 2 * P::size + 1, count, T(7));
  }

  template <class P>
  PAPILIO_KERNEL static void move(const T* from, i64 count, T* shared, PacketResults<T>& out) {
    alignas(P) T own[4 * P::size];
    const P a = k::load<P>(from);
    k::store(out.aligned.cell, a);
    k::store_unaligned(out.unaligned.cell + 1, k::load_unaligned<P>(from + 1));
    k::store(out.read_only.cell, k::load_read_only<P>(from));
    k::store(out.loaded_part.cell, k::load_partial<P>(from + 1, count));
    k::store_partial(out.stored_part.cell + 1, a, count);
    k::store(out.through_shared.cell, relay(a, shared, count));
    k::store(out.through_private.cell, relay(a, own, count));
    k::store(out.broadcast.cell, k::broadcast<P>(from[3]));
    k::store(out.iota.cell, k::iota<P>(T(count + 1)));
    k::store(out.duplicated.cell, k::load_duplicated<P>(from + 1));
    k::store(out.gathered.cell, k::gather<P>(from + row_length - 1, -3));
    k::scatter(out.scattered.cell + 1, a, 3);

    P square[P::size];
    for (int i = 0; i < P::size; ++i) square[i] = k::load_unaligned<P>(from + 3 * i);
    k::transpose(square);
    for (int i = 0; i < P::size; ++i) k::store(out.transposed[i].cell, square[i]);
  }

  template <class P>
  PAPILIO_KERNEL void exercise(i64 i, T* shared, PacketResults<T>& out) const {
    out.lanes = P::size;
    move<P>(this->a[i].cell, i % (P::size + 3) - 1, shared, out);
    const P a = k::load<P>(this->a[i].cell);
    const P b = k::load<P>(this->b[i].cell);
    const P c = k::load<P>(this->c[i].cell);

    k::store(out.negated.cell, -a);
    k::store(out.sum.cell, a + b);
    k::store(out.difference.cell, a - b);
    k::store(out.product.cell, a * b);
    k::store(out.absolute.cell, k::abs(a));
    k::store(out.min.cell, k::min(a, b));
    k::store(out.max.cell, k::max(a, b));
    if constexpr (k::detail::Floating<T>) {
      k::store(out.quotient.cell, a / b);
      k::store(out.root.cell, k::sqrt(a));
      k::store(out.fused.cell, k::fma(a, b, c));
      k::store(out.mul_add.cell, k::mul_add(a, b, c));
      k::store(out.neg_mul_add.cell, k::neg_mul_add(a, b, c));
    } else {
      k::store(out.bit_and.cell, a & b);
      k::store(out.bit_or.cell, a | b);
      k::store(out.bit_xor.cell, a ^ b);
      k::store(out.shifted_left.cell, k::shift_left<5>(a));
      k::store(out.shifted_right.cell, k::shift_right<5>(a));
    }

    const P one = k::broadcast<P>(T(1));
    const P zero = k::broadcast<P>(T(0));
    k::store(out.equal.cell, k::blend(a == b, one, zero));
    k::store(out.unequal.cell, k::blend(a != b, one, zero));
    k::store(out.less.cell, k::blend(a < b, one, zero));
    k::store(out.less_equal.cell, k::blend(a <= b, one, zero));
    k::store(out.greater.cell, k::blend(a > b, one, zero));
    k::store(out.greater_equal.cell, k::blend(a >= b, one, zero));
    k::store(out.both.cell, k::blend((a < b) & (a < c), one, zero));
    k::store(out.either.cell, k::blend((a < b) | (a < c), one, zero));
    k::store(out.neither.cell, k::blend(!((a < b) | (a < c)), one, zero));
    out.any_less = k::any(a < b);
    out.all_less = k::all(a < b);

    out.first = k::first_lane(a);
    out.lane_sum = k::reduce(a, k::add);
    out.lane_product = k::reduce(a, k::multiply);
    out.lane_min = k::reduce(a, k::minimum);
    out.lane_max = k::reduce(a, k::maximum);
    out.lane_difference = k::reduce(a, [](T x, T y) { return T(k::detail::Wrapping<T>(x) - y); });
  }
};

}  // namespace papilio::kernel_test
