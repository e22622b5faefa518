// Direct sums with a bound on their error, for Ziv's rounding test. They come in two precisions:
//   chains  plain sums of up to `chain_terms` products, which are then added up as double-doubles;
//   pairs   double-doubles throughout, by TwoProduct and TwoSum: Dot2 of Ogita, Rump and Oishi.
// Below, u is 2^-53, n counts the terms, and S is the sum of their magnitudes.
#pragma once

#include "convolve/exact/rounding.hpp"

namespace papilio::math::exact {

/// A product in a chain is rounded at most 32 times, so the chain is off by at most ((1 + u)^32 - 1) S < 33 u
/// S.
inline constexpr int chain_terms = 32;
/// The error of a sum in pairs, over the sum of the magnitudes of all its tails. TwoProduct and TwoSum are
/// exact, so a step from the tail t to t' rounds only twice: the addend, which is about t' - t, and t'. That
/// is at most u (|t| + 2 |t'|), so each tail counts 3 u in all. The last counts once more when the bound is
/// added to it, and the fifth u covers the higher orders.
inline constexpr double pair_error = 5 * 0x1p-53;

/// How the sums of a tile are kept in range, and what is known of their errors.
struct Summing {
  /// One factor of each product is multiplied by 2^lift, to keep the sums from overflow and underflow.
  int lift;
  /// Whether the sums are known to have no error at all, in chains and in pairs.
  bool chains_are_exact;
  bool pairs_are_exact;
  /// A sum is off by at most Sum::size times `chain_error`, or in pairs times `pair_error`, plus `underflow`.
  double chain_error;
  double underflow;
};

inline namespace PAPILIO_TARGET {

/// For sums of `terms` products that are multiples of 2^low, where S is under 2^top and no factor exceeds
/// 2^largest.
///
/// Chains are exact if every partial sum has at most 53 bits: top - low <= 53. The tail of a double-double is
/// a plain sum of at most 2 n rounding errors, whose magnitudes come to at most (n + 1) u S. That sum is
/// exact if it has at most 53 bits, which top - low + log2 n <= 103 ensures. Otherwise it is off by at most 2
/// n u (n + 1) u S < 3 n^2 u^2 S. `chain_error` is that and the chains' 33 u, each with one more for the
/// rounding of the size and of the bound.
///
/// An underflow costs a product at most 2^-1072. The bound allows at least 2^-960, so that a head too small
/// for `scale_of` is never decided. With a negative lift the factor itself may underflow, which costs 2^-1074
/// times the other factor.
PAPILIO_KERNEL Summing summing_for(double terms, double log2_terms, int top, int low, int largest) {
  const int lift = top > 940     ? max(940 - top, -1000)
                   : low >= -960 ? 0
                                 : max(0, min(940 - top, min(990 - largest, 1000)));
  const bool underflows = lift < 0 || low + lift < -960;
  const bool in_range = !underflows && largest <= 990;
  const double n = terms + 256;  // Joining the sums of lanes or threads adds some terms.
  const int loss = max(lift < 0 ? largest - 1073 : -960, -960);
  return {lift, in_range && top - low <= 53, in_range && top - low + log2_terms <= 103,
          (chain_terms + 2) * 0x1p-53 + 4 * n * n * 0x1p-106,
          underflows ? n * kernel::detail::power_of_two<double>(loss) : 0};
}

/// A double-double sum, head + tail, with what its error bound needs.
template <class Lane>
struct Sum {
  Lane head = splat<Lane>(0);
  Lane tail = splat<Lane>(0);
  /// In chains it is at least S. In pairs it is the sum of the magnitudes of all tails so far.
  Lane size = splat<Lane>(0);

  /// Adds a double-double. The caller adds to `size` for any error that this already has.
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

  /// The correctly rounded sum, or NaN if it is undecided.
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
