// Integers beyond one word: the high half of a product, and packets of wider or narrower lanes.
#pragma once

#include "papilio/kernel/packet.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::kernel {
namespace detail {

template <class T>
using Wider = Conditional<Signed<T>, i64, u64>;

/// A packet whose lanes are a plain array, and are best done one at a time.
template <class Value>
concept Unvectorised = IsPacket<Value> && !Value::in_one_register;

inline namespace PAPILIO_TARGET {

/// The 64-bit products of the even lanes.
template <int N>
PAPILIO_KERNEL Packet<u64, N / 2> even_products(Packet<u32, N> a, Packet<u32, N> b) {
  using Pairs = Packet<u64, N / 2>;
  return Pairs::multiply_low_halves(bit_cast<Pairs>(a), bit_cast<Pairs>(b));
}

/// Interleaves the high halves of the products of the even lanes and of the odd ones.
template <int N>
PAPILIO_KERNEL Packet<u32, 2 * N> high_halves(Packet<u64, N> even, Packet<u64, N> odd) {
  using Words = Packet<u32, 2 * N>;
  return Words::zip_odds(bit_cast<Words>(even), bit_cast<Words>(odd));
}

/// A shift by a count that is known only at run time.
template <int N>
PAPILIO_KERNEL Packet<u64, N> shift_right_by(Packet<u64, N> a, u64 bits) {
  if constexpr (Packet<u64, N>::in_one_register) {
    return {a.lanes >> Packet<u64, N>::broadcast(bits).lanes};
  } else {
    return Packet<u64, N>::generate([&](int i) PAPILIO_INLINE { return a.lane(i) >> bits; });
  }
}

/// The low 32 bits of each lane, after a shift to the left.
template <int Bits, int N>
PAPILIO_KERNEL Packet<u64, N> shift_left_low_half(Packet<u64, N> a) {
#if defined(PAPILIO_TARGET_CPU) && defined(__AVX512F__)
  if constexpr (N == 8) return {{_mm512_maskz_slli_epi32(0x5555, a.lanes.raw, Bits)}};
#endif
  return shift_left<Bits>(a) & broadcast<Packet<u64, N>>(0xffffffff);
}

template <int Half, class T, int N>
PAPILIO_KERNEL Packet<Wider<T>, N / 2> widen_half(Packet<T, N> a) {
  static_assert(Integer<T> && sizeof(T) == 4 && N > 1, "two or more 32-bit integers widen");
  using Wide = Packet<Wider<T>, N / 2>;
  if constexpr (Packet<T, N>::in_one_register) {
    const Packet<T, N> signs = Signed<T> ? shift_right<31>(a) : broadcast<Packet<T, N>>(0);
    return bit_cast<Wide>(Packet<T, N>::template zip<Half>(a, signs));
  } else {
    return Wide::generate([&](int i) PAPILIO_INLINE { return a.lane(Half * N / 2 + i); });
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

/// The high word of a b, for integers and their packets.
template <class Value>
  requires detail::Integer<detail::Lane<Value>>
PAPILIO_KERNEL Value multiply_high(Value a, Value b) {
  using T = detail::Lane<Value>;
  if constexpr (detail::Unvectorised<Value>) {
    return Value::generate([&](int i) PAPILIO_INLINE { return multiply_high(a.lane(i), b.lane(i)); });
  } else if constexpr (detail::Signed<T>) {
    // As an unsigned word, a negative factor is 2^bits too large, which adds the other one to the high word.
    const auto unsigned_of = [](Value x) PAPILIO_INLINE {
      if constexpr (detail::IsPacket<Value>) {
        return detail::bit_cast<Packet<detail::Bits<T>, Value::size>>(x);
      } else {
        return detail::Bits<T>(x);
      }
    };
    const Value zero = detail::splat<Value>(0);
    return detail::bit_cast<Value>(multiply_high(unsigned_of(a), unsigned_of(b)) -
                                   unsigned_of(blend(a < zero, b, zero)) -
                                   unsigned_of(blend(b < zero, a, zero)));
  } else if constexpr (detail::IsPacket<Value> && sizeof(T) == 4) {
    return detail::high_halves(detail::even_products(a, b),
                               detail::even_products(a.odd_twice(), b.odd_twice()));
  } else if constexpr (detail::IsPacket<Value>) {
    const auto top = [](Value x) PAPILIO_INLINE { return shift_right<32>(x); };
    const Value first = Value::multiply_low_halves(top(a), b) + top(Value::multiply_low_halves(a, b));
    const Value second = Value::multiply_low_halves(a, top(b)) + (first & broadcast<Value>(0xffffffff));
    return Value::multiply_low_halves(top(a), top(b)) + top(first) + top(second);
  } else if constexpr (sizeof(T) == 4) {
    return detail::multiply_high(a, b);
  } else {
    return detail::multiply_wide(a, b).high;
  }
}

/// The first or the second half of the lanes, as 64-bit integers.
template <class T, int N>
PAPILIO_KERNEL auto widen_low(Packet<T, N> a) {
  return detail::widen_half<0>(a);
}
template <class T, int N>
PAPILIO_KERNEL auto widen_high(Packet<T, N> a) {
  return detail::widen_half<1>(a);
}

/// The low 32 bits of each lane of `low`, and then of `high`.
template <class T, int N>
PAPILIO_KERNEL auto truncate(Packet<T, N> low, Packet<T, N> high) {
  static_assert(detail::Integer<T> && sizeof(T) == 8, "64-bit integers are truncated");
  using Narrow = Packet<detail::Conditional<detail::Signed<T>, i32, u32>, 2 * N>;
  return Narrow::evens(detail::bit_cast<Narrow>(low), detail::bit_cast<Narrow>(high));
}

/// Reads a narrower integer for each lane, from an address of any alignment.
template <class P, class From>
PAPILIO_KERNEL P load_widened(const From* from) {
  static_assert(
      detail::Integer<typename P::Element> && sizeof(From) < sizeof(typename P::Element) && From(1) / 2 == 0,
      "narrower integers are widened");
  if constexpr (P::in_one_register) {
    return P::load_widened(from);
  } else {
    return P::generate([&](int i) PAPILIO_INLINE { return +from[i]; });
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
