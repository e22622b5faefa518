// What the values of a tile or a filter span. It tells how many bits an exact result needs.
#pragma once

#include "math/convolution.hpp"
#include "math/exact/rounding.hpp"

namespace papilio::math::exact {

/// Of finite numbers. The parts of a complex cell count apart.
template <class Lane>
struct Survey {
  Lane largest;
  /// The lowest bit that is set in any, or infinity.
  Lane finest;
  /// Of the magnitudes, of the squares, of the biased exponents, and of the lowest set bits' reciprocals.
  Lane sum;
  Lane squares;
  Lane exponents;
  Lane fineness;
  Lane nonzeros;
};

/// A survey in bits.
struct Span {
  /// Upper bounds on log2: of the largest magnitude, of the sum of magnitudes, and of the root of the sum of
  /// squares. The last holds where `top` is within 400 of zero.
  double top;
  double total;
  double norm;
  /// A rough log2 of a typical number that is not zero.
  double typical;
  double nonzeros;
  /// At most 2^(fineness + k) numbers have a set bit of 2^k or below.
  double fineness;
  /// All numbers are multiples of 2 to this power.
  int low;
  /// They are integers that doubles may not hold, so each is a double and a rest.
  bool is_wide;
};

inline namespace PAPILIO_TARGET {

template <class Lane>
PAPILIO_KERNEL Lane finite_or_zero(Lane x) {
  return kernel::blend(kernel::abs(x) <= splat<Lane>(greatest_double), x, splat<Lane>(0));
}

template <class Lane>
PAPILIO_KERNEL Survey<Lane> empty_survey() {
  const Lane zero = splat<Lane>(0);
  return {zero, splat<Lane>(infinity()), zero, zero, zero, zero, zero};
}

/// A number that is not finite makes the sum so, and spoils the rest. Where `Fine` is not set, the lowest
/// bits are not looked for.
template <bool Fine = true, class Lane>
PAPILIO_KERNEL void take(Survey<Lane>& survey, Lane x) {
  using Words = BitsOf<Lane>;
  const Lane zero = splat<Lane>(0);
  const Lane size = kernel::abs(x);
  const Words bits = bits_of(size);
  const auto is_zero = size == zero;
  survey.largest = kernel::max(survey.largest, size);
  survey.sum = survey.sum + size;
  survey.squares = kernel::mul_add(size, size, survey.squares);
  survey.nonzeros = kernel::blend(is_zero, survey.nonzeros, survey.nonzeros + splat<Lane>(1));
  if constexpr (Fine) {
    // Clearing the lowest set bit takes off just that bit, unless it is one of the exponent's.
    const Lane bit =
        kernel::blend(binade_of(size) == size, size, size - from_bits<Lane>(bits & (bits - splat<Words>(1))));
    survey.finest = kernel::blend(is_zero, survey.finest, kernel::min(survey.finest, bit));
    const Lane reciprocal = from_bits<Lane>(splat<Words>(u64{2046} << 52) - bits_of(bit));
    survey.fineness = kernel::blend(is_zero, survey.fineness, survey.fineness + reciprocal);
    const Lane offset = splat<Lane>(0x1p52);
    survey.exponents = survey.exponents + (from_bits<Lane>(shifted<-52>(bits) | bits_of(offset)) - offset);
  }
}

template <class Lane>
PAPILIO_KERNEL Survey<Lane> join(const Survey<Lane>& a, const Survey<Lane>& b) {
  return {kernel::max(a.largest, b.largest),
          kernel::min(a.finest, b.finest),
          a.sum + b.sum,
          a.squares + b.squares,
          a.exponents + b.exponents,
          a.fineness + b.fineness,
          a.nonzeros + b.nonzeros};
}

/// For x above 0: between 0.001 and 0.02 more than log2 x. The excess covers the rounding of a survey's sums,
/// which have under 2^34 terms and so are off by under 2^-19.
PAPILIO_KERNEL double log2_above(double x) {
  const bool is_tiny = x < 0x1p-1000;
  if (is_tiny) x *= 0x1p100;
  const double fraction = x / binade_of(x) - 1;
  // The parabola is within 0.0077 of log2(1 + f) on [0, 1].
  return double(int(bits_of(x) >> 52) - (is_tiny ? 1123 : 1023)) + fraction * (1.3466 - 0.3466 * fraction) +
         0.009;
}

PAPILIO_KERNEL int whole_below(double x) { return int(x) - (x < int(x) ? 1 : 0); }
PAPILIO_KERNEL int whole_above(double x) { return -whole_below(-x); }

/// Whether an input may hold integers that no double does.
PAPILIO_KERNEL bool may_be_wide(const Convolution& job, Role role) {
  const Type type = operand_of(job, role).type;
  return type == Type::int64 || type == Type::uint64 || (role == Role::signal && job.fill_rest != 0);
}

/// The low bits of two integer inputs need not have been surveyed.
PAPILIO_KERNEL Span span_of(const Survey<double>& survey, const Convolution& job, Role role) {
  if (survey.nonzeros == 0) return {};
  const bool is_whole = job.has_integers;
  const double top = log2_above(survey.largest);
  const double count = log2_above(survey.nonzeros);
  const double total = is_finite(survey.sum) ? log2_above(survey.sum) : top + count;
  const bool is_wide = may_be_wide(job, role) && survey.largest >= 0x1p53;
  const int low = is_whole ? 0 : whole_below(log2_above(survey.finest));
  // The reciprocals of bits near the ends of the range are wrong.
  const bool knows_fineness = !is_whole && kernel::abs(top) < 900 && low > -900;
  return {top,
          total,
          kernel::abs(top) < 400 ? log2_above(survey.squares) / 2 : top,
          is_whole ? total - count : survey.exponents / survey.nonzeros - 1022.5,
          survey.nonzeros,
          knows_fineness ? log2_above(survey.fineness) : count - low,
          is_wide ? least(low, 0) : low,
          is_wide};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
