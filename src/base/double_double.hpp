// Double-double arithmetic: a number as the unevaluated sum of two doubles.
#pragma once

#include "papilio/kernel/operations.hpp"
#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

/// `head` is the double nearest to the number, and `tail` is what that leaves, or at least has its sign.
template <class Lane>
struct DoubleDouble {
  Lane head;
  Lane tail;
};

inline namespace PAPILIO_TARGET {

/// Knuth's TwoSum: a + b rounded, and the exact error of that, whatever the sizes of a and b.
template <class Lane>
PAPILIO_KERNEL constexpr DoubleDouble<Lane> two_sum(Lane a, Lane b) {
  const Lane sum = a + b;
  const Lane part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

/// Veltkamp's split, by 2^27 + 1, into halves of at most 26 bits, whose products are exact.
template <class Lane>
PAPILIO_KERNEL constexpr DoubleDouble<Lane> veltkamp_split(Lane x, Lane splitter) {
  const Lane spread = x * splitter;
  const Lane high = spread - (spread - x);
  return {high, x - high};
}

/// The second half of TwoProduct: the exact error a b - `product`, where that is a b rounded. Without a fused
/// multiply-add this is Dekker's product.
template <class Lane>
PAPILIO_KERNEL Lane product_error(Lane a, Lane b, Lane product) {
  if constexpr (requires { requires !Lane::in_one_register; }) {
    const DoubleDouble<Lane> x = veltkamp_split(a, splat<Lane>(0x1p27 + 1));
    const DoubleDouble<Lane> y = veltkamp_split(b, splat<Lane>(0x1p27 + 1));
    return x.tail * y.tail + (((x.head * y.head - product) + x.head * y.tail) + x.tail * y.head);
  } else {
    return kernel::fma(a, b, -product);
  }
}

}  // namespace PAPILIO_TARGET

}  // namespace papilio::math
