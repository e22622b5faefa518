// Packet<T, N>: N lanes of T, worked on together.
#pragma once

#include "papilio/kernel/lanes.hpp"

#if defined(PAPILIO_TARGET_CPU) && (defined(__AVX2__) || defined(__aarch64__))
#include "papilio/kernel/cpu/packet.hpp"
#else
namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {
inline constexpr int vector_bytes = 16;
}
}  // namespace papilio::kernel::detail
#endif

namespace papilio::kernel {
namespace detail {

template <class Value>
concept IsPacket = requires { Value::in_one_register; };

template <class Value>
struct LaneOf {
  using Type = Value;
};
template <class T, int N>
struct LaneOf<Packet<T, N>> {
  using Type = T;
};
/// A packet's element, or a scalar itself.
template <class Value>
using Lane = typename LaneOf<Value>::Type;

inline namespace PAPILIO_TARGET {

template <class Value>
PAPILIO_KERNEL Value splat(Lane<Value> lane) {
  if constexpr (IsPacket<Value>) {
    return Value::broadcast(lane);
  } else {
    return lane;
  }
}

/// Shifts in copies of the top bit.
template <int Bits, int N>
PAPILIO_KERNEL Packet<u64, N> shift_right_signed(Packet<u64, N> a) {
  return a.template shift_right_signed<Bits>();
}
/// The 64-bit products of the low 32 bits of each lane.
template <int N>
PAPILIO_KERNEL Packet<u64, N> multiply_low_halves(Packet<u64, N> a, Packet<u64, N> b) {
  return Packet<u64, N>::multiply_low_halves(a, b);
}

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

template <class T>
inline constexpr int native_lanes = detail::vector_bytes / int{sizeof(T)};

template <class P>
PAPILIO_KERNEL P broadcast(typename P::Element value) {
  return P::broadcast(value);
}
/// first, first + 1, first + 2, ...
template <class P>
PAPILIO_KERNEL P iota(typename P::Element first = {}) {
  return P::broadcast(first) + P::generate([](int i) PAPILIO_INLINE { return i; });
}

/// `from` is aligned to alignof(P).
template <class P>
PAPILIO_KERNEL P load(const typename P::Element* from) {
  return P::load(from);
}
/// As `load`, of memory that nothing writes while the kernel runs.
template <class P>
PAPILIO_KERNEL P load_read_only(const typename P::Element* from) {
  return P::load_read_only(from);
}
template <class P>
PAPILIO_KERNEL P load_unaligned(const typename P::Element* from) {
  return P::load_unaligned(from);
}
/// Reads the lanes below `count`, which may be any number, and sets the others to `fill`.
template <class P>
PAPILIO_KERNEL P load_partial(const typename P::Element* from, i64 count, typename P::Element fill = {}) {
  return P::load_partial(from, count, fill);
}
/// from[0], from[0], from[1], from[1], ...
template <class P>
PAPILIO_KERNEL P load_duplicated(const typename P::Element* from) {
  return P::generate([&](int i) PAPILIO_INLINE { return from[i / 2]; });
}
/// from[0], from[stride], from[2 * stride], ...
template <class P>
PAPILIO_KERNEL P gather(const typename P::Element* from, i64 stride) {
  return P::generate([&](int i) PAPILIO_INLINE { return from[i * stride]; });
}

/// `to` is aligned to the packet's alignof.
template <class T, int N>
PAPILIO_KERNEL void store(T* to, Packet<T, N> value) {
  value.store(to);
}
template <class T, int N>
PAPILIO_KERNEL void store_unaligned(T* to, Packet<T, N> value) {
  value.store_unaligned(to);
}
/// Writes the lanes below `count`, which may be any number.
template <class T, int N>
PAPILIO_KERNEL void store_partial(T* to, Packet<T, N> value, i64 count) {
  value.store_partial(to, count);
}
template <class T, int N>
PAPILIO_KERNEL void scatter(T* to, Packet<T, N> value, i64 stride) {
  PAPILIO_UNROLL
  for (int i = 0; i < N; ++i) to[i * stride] = value.lane(i);
}

template <class T, int N>
PAPILIO_KERNEL Mask<T, N> operator>(Packet<T, N> a, Packet<T, N> b) {
  return b < a;
}
template <class T, int N>
PAPILIO_KERNEL Mask<T, N> operator>=(Packet<T, N> a, Packet<T, N> b) {
  return b <= a;
}
template <class T, int N>
PAPILIO_KERNEL bool any(Mask<T, N> mask) {
  return mask.any();
}
template <class T, int N>
PAPILIO_KERNEL bool all(Mask<T, N> mask) {
  return !any(!mask);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> blend(Mask<T, N> mask, Packet<T, N> yes, Packet<T, N> no) {
  return Packet<T, N>::blend(mask, yes, no);
}

template <class T, int N>
PAPILIO_KERNEL Packet<T, N> min(Packet<T, N> a, Packet<T, N> b) {
  return Packet<T, N>::min(a, b);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> max(Packet<T, N> a, Packet<T, N> b) {
  return Packet<T, N>::max(a, b);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> abs(Packet<T, N> a) {
  return a.abs();
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> sqrt(Packet<T, N> a) {
  return a.sqrt();
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> fma(Packet<T, N> a, Packet<T, N> b, Packet<T, N> c) {
  return Packet<T, N>::fma(a, b, c);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> mul_add(Packet<T, N> a, Packet<T, N> b, Packet<T, N> c) {
  return Packet<T, N>::mul_add(a, b, c);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> neg_mul_add(Packet<T, N> a, Packet<T, N> b, Packet<T, N> c) {
  return Packet<T, N>::neg_mul_add(a, b, c);
}

template <int Bits, class T, int N>
PAPILIO_KERNEL Packet<T, N> shift_left(Packet<T, N> a) {
  return a.template shift_left<Bits>();
}
template <int Bits, class T, int N>
PAPILIO_KERNEL Packet<T, N> shift_right(Packet<T, N> a) {
  return a.template shift_right<Bits>();
}

template <class T, int N>
PAPILIO_KERNEL T first_lane(Packet<T, N> a) {
  return a.lane(0);
}
/// Combines neighbouring lanes, then neighbouring pairs, and so on: the same tree on every target.
template <class T, int N, class Operation>
PAPILIO_KERNEL T reduce(Packet<T, N> a, Operation operation) {
  using P = Packet<T, N>;
  if constexpr (N == 1) {
    return first_lane(a);
  } else if constexpr (P::in_one_register && detail::Builtin<Operation>) {
    PAPILIO_UNROLL
    for (int round = 0; (1 << round) < N; ++round) a = operation(P::evens(a, a), P::odds(a, a));
    return first_lane(a);
  } else {
    const auto pair = [&](int i) PAPILIO_INLINE { return operation(a.lane(2 * i), a.lane(2 * i + 1)); };
    return reduce(Packet<T, N / 2>::generate(pair), operation);
  }
}
/// Transposes the square of N packets at `rows`.
template <class T, int N>
PAPILIO_KERNEL void transpose(Packet<T, N>* rows) {
  Packet<T, N>::transpose(rows);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
