// Direct sums in one double or two, with a bound on their error. Below, u is 2^-53, n counts the terms, and S
// is the sum of their magnitudes.
#pragma once

#include "convolve/exact/rounding.hpp"

namespace papilio::math::exact {

/// A plain chain of this many products is off by at most 33 u S.
inline constexpr int chain_terms = 32;
/// A step of a pair rounds an addend, which is the difference of two tails, and then the new tail. So each
/// tail counts three times in the error, and the last once more when the bound is added to it.
inline constexpr double pair_error = 5 * 0x1p-53;

/// How the sums of a tile are kept in range, and what is known of their errors.
struct Summing {
  /// One factor of each product is multiplied by 2 to this power.
  int lift;
  /// No rounding happens: in plain chains, and in pairs of doubles.
  bool chains_are_exact;
  bool pairs_are_exact;
  /// The error is at most a sum's size times this, or times `pair_error`; plus the second.
  double chain_error;
  double underflow;
};

inline namespace PAPILIO_TARGET {

/// For sums of `terms` products, under 2^top in all, that are multiples of 2^low. No factor exceeds
/// 2^largest.
///
/// A pair's tail is a plain sum of at most 2 n rounding errors, which come to at most (n + 1) u S. So it is
/// off by under 3 n^2 u^2 S, and it is exact while that total has 53 bits. An underflow costs a product at
/// most 2^-1072; the bound is far larger, so that no head that is too small to round is ever decided. A
/// factor that is lowered may underflow too, which costs 2^-1074 of the other.
PAPILIO_KERNEL Summing summing_for(double terms, double log2_terms, int top, int low, int largest) {
  const int lift = top > 940     ? max(940 - top, -1000)
                   : low >= -960 ? 0
                                 : max(0, min(940 - top, min(990 - largest, 1000)));
  const bool underflows = lift < 0 || low + lift < -960;
  const bool in_range = !underflows && largest <= 990;
  const double n = terms + 256;  // Joining lanes or threads adds some.
  const int loss = max(lift < 0 ? largest - 1073 : -960, -960);
  return {lift, in_range && top - low <= 53, in_range && top - low + log2_terms <= 103,
          (chain_terms + 2) * 0x1p-53 + 4 * n * n * 0x1p-106,
          underflows ? n * kernel::detail::power_of_two<double>(loss) : 0};
}

template <class Lane>
struct Sum {
  Lane head = splat<Lane>(0);
  Lane tail = splat<Lane>(0);
  /// At least S in chains, and the sum of the magnitudes of all its tails in pairs.
  Lane size = splat<Lane>(0);

  /// Adds head + tail, where the size already counts the error of the two.
  PAPILIO_KERNEL void add(Lane other_head, Lane other_tail = splat<Lane>(0)) {
    const DoubleDouble<Lane> sum = two_sum(head, other_head);
    head = sum.head;
    tail = tail + (sum.tail + other_tail);
    size = size + kernel::abs(tail);
  }
  PAPILIO_KERNEL void add_product(Lane a, Lane b) {
    const Lane product = a * b;
    add(product, product_error(a, b, product));
  }
  PAPILIO_KERNEL void join(const Sum& other) {
    size = size + other.size;
    add(other.head, other.tail);
  }

  /// Or NaN, where it is undecided.
  [[nodiscard]] PAPILIO_KERNEL Lane result(const Summing& summing, bool in_pairs,
                                           const Target& target) const {
    const Scale<Lane> scale = scale_of(splat<Lane>(-summing.lift), target);
    if (in_pairs ? summing.pairs_are_exact : summing.chains_are_exact)
      return rounded(two_sum(head, tail), scale, target);
    const Lane bound =
        size * splat<Lane>(in_pairs ? pair_error : summing.chain_error) + splat<Lane>(summing.underflow);
    return rounded_within(head, tail, bound, scale, target);
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
