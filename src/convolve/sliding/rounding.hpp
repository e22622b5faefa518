// Rounds sums to an integer type by adding a large number, which leaves the integer in their low bits.
#pragma once

#include "convolve/clip/saturate.hpp"

namespace papilio::math {

/// Sums that overflow with a lift are tried as they are, and then times this. That leaves room for the
/// partial sums of 2^24 terms.
inline constexpr double overflow_drop = 0x1p-24;

/// The numbers of a type that lie within a third of this are just the integers.
template <class Real>
inline constexpr Real integer_bias = Real(sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52);

inline namespace PAPILIO_TARGET {

/// Gives the bias plus the rounded product. That is right within a third of the bias, and keeps its order
/// beyond.
template <class Real, class Lane>
PAPILIO_KERNEL Lane biased(Lane sum, Lane scale, kernel::Rounding rounding) {
  const Lane bias = splat<Lane>(Real(integer_bias<Real>));
  if (rounding == kernel::Rounding::nearest) return kernel::mul_add(sum, scale, bias);
  return round_to_integer<Real>(sum * scale, rounding) + bias;
}

/// Clamps such a number to the range of a type. Floats serve for at most 16 bits.
template <class Real, class Lane>
PAPILIO_KERNEL Lane clamped(Lane x, Type type) {
  const double bias = integer_bias<Real>;
  const auto end = double(i64{1} << min(value_bits(type), 51));
  return kernel::min(kernel::max(x, splat<Lane>(Real(is_signed(type) ? bias - end : bias))),
                     splat<Lane>(Real(bias + end - 1)));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
