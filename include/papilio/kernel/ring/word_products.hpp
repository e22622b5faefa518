// The parts of modular products of 32- and 64-bit words, on one word or on a packet of them.
#pragma once

#include "papilio/kernel/integers.hpp"
#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

using kernel::multiply_high;
using kernel::detail::even_products;
using kernel::detail::high_halves;
using kernel::detail::Unvectorised;

inline namespace PAPILIO_TARGET {

template <class Lane>
using WordOf = kernel::detail::Lane<Lane>;

/// The conditional subtraction: x - m where that is not negative, and else x. The difference must fit a
/// signed word.
template <class Lane>
PAPILIO_KERNEL Lane subtract_unless_less(Lane x, Lane m) {
  if constexpr (Unvectorised<Lane>) {
    return Lane::generate([&](int i) PAPILIO_INLINE { return subtract_unless_less(x.lane(i), m.lane(i)); });
  } else if constexpr (Packed<Lane>) {
    return Lane::subtract_unless_less(x, m);
  } else if constexpr (sizeof(Lane) == 4) {
    return min<Lane>(x, x - m);
  } else {
    return i64(x - m) < 0 ? x : x - m;
  }
}

/// The high word of a b, less at most 2, for 64-bit words. It leaves out the product of the low halves and
/// the low halves of the two cross products. Each of the three is below 2^64, so together they carry at most
/// 2.
template <class Lane>
PAPILIO_KERNEL Lane multiply_high_roughly(Lane a, Lane b) {
  if constexpr (Unvectorised<Lane>) {
    return multiply_high(a, b);
  } else if constexpr (Packed<Lane>) {
    const auto top = [](Lane x) PAPILIO_INLINE { return kernel::shift_right<32>(x); };
    return Lane::multiply_low_halves(top(a), top(b)) + top(Lane::multiply_low_halves(top(a), b)) +
           top(Lane::multiply_low_halves(a, top(b)));
  } else {
    return (a >> 32) * (b >> 32) + multiply_high(u32(a >> 32), u32(b)) + multiply_high(u32(a), u32(b >> 32));
  }
}

/// The low word of a b + c d.
template <class Lane>
PAPILIO_KERNEL Lane sum_of_products(Lane a, Lane b, Lane c, Lane d) {
  // Only vectors of 64 bytes multiply whole 64-bit words.
  if constexpr (Packed<Lane> && !Unvectorised<Lane> && sizeof(WordOf<Lane>) == 8 && sizeof(Lane) < 64) {
    const auto cross = [](Lane x, Lane y) PAPILIO_INLINE {
      return Lane::multiply_low_halves(kernel::shift_right<32>(x), y) +
             Lane::multiply_low_halves(x, kernel::shift_right<32>(y));
    };
    return Lane::multiply_low_halves(a, b) + Lane::multiply_low_halves(c, d) +
           kernel::shift_left<32>(cross(a, b) + cross(c, d));
  } else {
    return a * b + c * d;
  }
}

/// Montgomery's product: x w / 2^bits modulo p, for any word x and for w below p < 2^(bits - 1). `inverse` is
/// -1 / p modulo 2^bits. It is (x w + m p) / 2^bits, where the word m makes the division exact. Both x w and
/// m p are below 2^bits p, so the result is in [0, 2 p).
template <class Lane>
PAPILIO_KERNEL Lane montgomery_product(Lane x, Lane w, Lane p, Lane inverse) {
  if constexpr (Unvectorised<Lane>) {
    return Lane::generate([&](int i) PAPILIO_INLINE {
      return montgomery_product(x.lane(i), w.lane(i), p.lane(i), inverse.lane(i));
    });
  } else if constexpr (sizeof(WordOf<Lane>) == 8) {
    // Here m has the other sign. The low words of x w and m p are then equal, so subtracting them borrows
    // nothing, and the difference of the high words is in (-p, p).
    const Lane m = x * w * (splat<Lane>(0) - inverse);
    return multiply_high(x, w) - multiply_high(m, p) + p;
  } else if constexpr (Packed<Lane>) {
    const auto cleared = [&](auto product) PAPILIO_INLINE {
      using kernel::detail::bit_cast;
      return product + even_products(bit_cast<Lane>(even_products(bit_cast<Lane>(product), inverse)), p);
    };
    return high_halves(cleared(even_products(x, w)), cleared(even_products(x.odd_twice(), w.odd_twice())));
  } else {
    const u64 product = u64{x} * w;
    return kernel::detail::multiply_add_high(u32(product) * inverse, p, product);
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
