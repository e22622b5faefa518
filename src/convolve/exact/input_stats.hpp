// Statistics of the numbers in a tile or a filter. They tell how many bits an exact result needs.
#pragma once

#include "convolve/exact/rounding.hpp"
#include "convolve/job.hpp"

namespace papilio::math::exact {

/// Statistics of finite numbers. The two parts of a complex cell count as two numbers.
template <class Lane>
struct InputStats {
  Lane largest;
  /// The value of the lowest bit that is set in any number, or infinity if all are zero.
  Lane finest;
  /// Four sums: of the magnitudes, of the squares, of the biased exponents, and of the reciprocals of each
  /// number's lowest set bit.
  Lane sum;
  Lane squares;
  Lane exponents;
  Lane fineness;
  Lane nonzeros;
};

/// InputStats as logarithms to the base 2.
struct ExponentRange {
  /// Upper bounds on log2: of the largest magnitude, of the sum of magnitudes, and of the root of the sum of
  /// squares. The last holds where `top` is within 400 of zero.
  double top;
  double total;
  double norm;
  /// A rough log2 of a typical number that is not zero.
  double typical;
  double nonzeros;
  /// At most 2^(fineness + k) numbers have a set bit of 2^k or below, since each of those adds at least 2^-k
  /// to InputStats::fineness.
  double fineness;
  /// All numbers are multiples of 2 to this power.
  int low;
  /// The numbers are integers that a double may not hold, so each is the nearest double and a rest.
  bool has_rest;
};

inline namespace PAPILIO_TARGET {

template <class Lane>
PAPILIO_KERNEL Lane finite_or_zero(Lane x) {
  return kernel::blend(kernel::abs(x) <= splat<Lane>(greatest_double), x, splat<Lane>(0));
}

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> empty_stats() {
  const Lane zero = splat<Lane>(0);
  return {zero, splat<Lane>(infinity()), zero, zero, zero, zero, zero};
}

/// Counts one number. One that is not finite makes `sum` non-finite, and the other members meaningless.
/// Without `Fine`, it leaves out `finest`, `fineness` and `exponents`.
template <bool Fine = true, class Lane>
PAPILIO_KERNEL void take(InputStats<Lane>& stats, Lane x) {
  using Words = BitsOf<Lane>;
  const Lane zero = splat<Lane>(0);
  const Lane size = kernel::abs(x);
  const Words bits = bits_of(size);
  const auto is_zero = size == zero;
  stats.largest = kernel::max(stats.largest, size);
  stats.sum = stats.sum + size;
  stats.squares = kernel::mul_add(size, size, stats.squares);
  stats.nonzeros = kernel::blend(is_zero, stats.nonzeros, stats.nonzeros + splat<Lane>(1));
  if constexpr (Fine) {
    // Clearing the lowest set bit of the encoding subtracts just that bit's value. The exception is a power
    // of two, whose fraction has no set bit, and which is its own lowest bit.
    const Lane bit =
        kernel::blend(binade_of(size) == size, size, size - from_bits<Lane>(bits & (bits - splat<Words>(1))));
    stats.finest = kernel::blend(is_zero, stats.finest, kernel::min(stats.finest, bit));
    const Lane reciprocal = from_bits<Lane>(splat<Words>(u64{2046} << 52) - bits_of(bit));
    stats.fineness = kernel::blend(is_zero, stats.fineness, stats.fineness + reciprocal);
    const Lane offset = splat<Lane>(0x1p52);
    stats.exponents = stats.exponents + (from_bits<Lane>(shifted<-52>(bits) | bits_of(offset)) - offset);
  }
}

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> join(const InputStats<Lane>& a, const InputStats<Lane>& b) {
  return {kernel::max(a.largest, b.largest),
          kernel::min(a.finest, b.finest),
          a.sum + b.sum,
          a.squares + b.squares,
          a.exponents + b.exponents,
          a.fineness + b.fineness,
          a.nonzeros + b.nonzeros};
}

/// An upper bound on log2 x, for x above 0. The parabola below is within 0.0077 and 0.009 is added, so the
/// excess is between 0.001 and 0.02. That covers the rounding of the sums in InputStats: they have under 2^34
/// positive terms, and so a relative error under 2^(34 - 53).
PAPILIO_KERNEL double log2_above(double x) {
  const bool is_tiny = x < 0x1p-1000;
  if (is_tiny) x *= 0x1p100;
  const double fraction = x / binade_of(x) - 1;
  // The parabola is within 0.0077 of log2(1 + f) on [0, 1].
  return double(int(bits_of(x) >> 52) - (is_tiny ? 1123 : 1023)) + fraction * (1.3466 - 0.3466 * fraction) +
         0.009;
}

PAPILIO_KERNEL int floor_int(double x) { return int(x) - (x < int(x) ? 1 : 0); }
PAPILIO_KERNEL int ceil_int(double x) { return -floor_int(-x); }

/// Whether an input may hold integers that no double does.
PAPILIO_KERNEL bool may_have_rest(const Convolution& job, Role role) {
  const Type type = operand_of(job, role).type;
  return type == Type::int64 || type == Type::uint64 || (role == Role::signal && job.fill_rest != 0);
}

/// If both inputs are integers, the statistics may have been taken without `Fine`.
PAPILIO_KERNEL ExponentRange exponent_range_of(const InputStats<double>& stats, const Convolution& job,
                                               Role role) {
  if (stats.nonzeros == 0) return {};
  const bool is_integral = job.has_integers;
  const double top = log2_above(stats.largest);
  const double count = log2_above(stats.nonzeros);
  const double total = is_finite(stats.sum) ? log2_above(stats.sum) : top + count;
  const bool has_rest = may_have_rest(job, role) && stats.largest >= 0x1p53;
  const int low = is_integral ? 0 : floor_int(log2_above(stats.finest));
  // `take` finds a reciprocal by negating the exponent, which is wrong near the ends of a double's range.
  const bool knows_fineness = !is_integral && kernel::abs(top) < 900 && low > -900;
  return {top,
          total,
          kernel::abs(top) < 400 ? log2_above(stats.squares) / 2 : top,
          is_integral ? total - count : stats.exponents / stats.nonzeros - 1022.5,
          stats.nonzeros,
          knows_fineness ? log2_above(stats.fineness) : count - low,
          has_rest ? min(low, 0) : low,
          has_rest};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
