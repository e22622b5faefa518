// The one rounding of an exact result, from a double-double and an exponent to a number of the result's type;
// and Ziv's rounding test, which tells whether an approximate sum is near enough to be rounded.
#pragma once

#include "base/double_double.hpp"
#include "convolve/cell.hpp"

namespace papilio::math::exact {

using kernel::Rounding;

/// A real type, and how numbers are rounded to it. An integer type is given as float64.
struct Target {
  Rounding rounding;
  /// The numbers in [2^e, 2^(e + 1)) lie 2^max(e + spacing_exponent, min_exponent) apart.
  int spacing_exponent;
  int min_exponent;
  double greatest;
  /// Results of a smaller magnitude become zeros. It is 0 unless subnormals are flushed.
  double floor;
};

/// A power of two, first * second, that one double may not hold; and the target's least spacing divided by
/// it.
template <class Lane>
struct Scale {
  Lane first;
  Lane second;
  Lane min_spacing;
};

inline constexpr u64 sign_bit = u64{1} << 63;
inline constexpr u64 exponent_bits = u64{0x7ff} << 52;

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL Target target_of(Type result, Rounding rounding, bool flushes) {
  const Type type = is_integer(result) ? Type::float64 : part_of(result);
  const Range range = range_of(type);
  return {rounding,
          type == Type::float16    ? -10
          : type == Type::bfloat16 ? -7
          : type == Type::float32  ? -23
                                   : -52,
          type == Type::float16    ? -24
          : type == Type::bfloat16 ? -133
          : type == Type::float32  ? -149
                                   : -1074,
          range.greatest, flushes ? range.min_normal : 0};
}

/// A target whose numbers are the integers that a double holds, as if the least subnormal were 1.
PAPILIO_KERNEL Target integer_target(Rounding rounding) { return {rounding, -52, 0, greatest_double, 0}; }

/// Rounds an x under 2^51 in magnitude. The sum lies where doubles are 1 apart. Ties go to the even integer.
template <class Lane>
PAPILIO_KERNEL Lane nearest_integer(Lane x) {
  return (x + splat<Lane>(0x1.8p52)) - splat<Lane>(0x1.8p52);
}

/// 2^exponent, for a whole exponent in the normal range.
template <class Lane>
PAPILIO_KERNEL Lane two_to(Lane exponent) {
  return from_bits<Lane>(shifted<52>(bits_of(exponent + splat<Lane>(0x1p52 + 1023))));
}

/// x, with its sign changed where `other` has the sign bit.
template <class Lane>
PAPILIO_KERNEL Lane times_sign(Lane x, Lane other) {
  return from_bits<Lane>(bits_of(x) ^ (bits_of(other) & splat<BitsOf<Lane>>(sign_bit)));
}

/// The greatest power of two that is at most |x|, or 0 for a subnormal.
template <class Lane>
PAPILIO_KERNEL Lane binade_of(Lane x) {
  return from_bits<Lane>(bits_of(x) & splat<BitsOf<Lane>>(exponent_bits));
}

/// The scale 2^exponent, for heads that are 0 or lie in [2^-970, 2^950]. The exponent is clamped, which
/// changes no result: beyond the clamp all such numbers overflow, or are under 2^-10 of the least spacing.
template <class Lane>
PAPILIO_KERNEL Scale<Lane> scale_of(Lane exponent, const Target& target) {
  const Lane least = splat<Lane>(target.min_exponent);
  exponent = kernel::min(kernel::max(exponent, least - splat<Lane>(960)), splat<Lane>(2044));
  const Lane half = nearest_integer(exponent * splat<Lane>(0.5));
  return {two_to(half), two_to(exponent - half), two_to(kernel::max(least - exponent, splat<Lane>(-1022)))};
}

/// Rounds x times the scale to the target. x must be normalized, as TwoSum leaves it: the head is the double
/// nearest to head + tail. A head of more than 2^950 may give NaN.
///
/// The target's numbers near x are the multiples of a spacing that is no finer than that of doubles, and
/// adding 2^52 spacings rounds the head to the nearest multiple. x rounds as its head does, unless the head
/// lies on a multiple or halfway between two; there the sign of the tail decides. If the head is a power of
/// two and the tail points inward, x lies in the binade below and takes that one's spacing.
template <bool HasTail = true, class Lane>
PAPILIO_KERNEL Lane rounded(DoubleDouble<Lane> x, const Scale<Lane>& scale, const Target& target) {
  using kernel::blend;
  const Lane zero = splat<Lane>(0);
  const Lane head = x.head + zero;  // A sum of zero is +0.
  const Lane size = kernel::abs(head);
  const Lane tail = times_sign(x.tail, head);
  Lane inside = size;
  if constexpr (HasTail) inside = blend(tail < zero, size * splat<Lane>(1 - 0x1p-53), size);
  const Lane spacing = kernel::max(
      binade_of(inside) * splat<Lane>(kernel::detail::power_of_two<double>(target.spacing_exponent)),
      scale.min_spacing);
  const Lane rounder = spacing * splat<Lane>(0x1p52);
  Lane near = blend(size < rounder, (size + rounder) - rounder, size);
  Lane off = size - near;
  Lane beyond = splat<Lane>(infinity());
  if (target.rounding != Rounding::nearest) {
    if constexpr (HasTail) off = blend(off == zero, tail, off);
    // 1 for up and -1 for down. SYCL's compiler loses the sign of a choice between -1 and 0.
    const double direction = target.rounding == Rounding::zero ? 0 : 3 - 2 * double(int(target.rounding));
    const auto outward = zero < times_sign(splat<Lane>(direction), head);
    near = near + blend(outward, blend(zero < off, spacing, zero), blend(off < zero, -spacing, zero));
    beyond = blend(outward, beyond, splat<Lane>(target.greatest));
  } else if constexpr (HasTail) {
    const Lane twice = off + off;
    near = blend(both(kernel::abs(twice) == spacing, zero < times_sign(tail, off)), near + twice, near);
  }
  near = near * scale.first * scale.second;
  near = blend(splat<Lane>(target.greatest) < near, beyond, near);
  if (target.floor > 0) near = blend(near < splat<Lane>(target.floor), zero, near);
  return times_sign(near, head);
}

/// Ziv's rounding test: what all numbers from `low` to `high` round to, or NaN if they differ, which marks a
/// cell as undecided. Rounding is monotonic, so the two ends tell. They must also agree in sign, since a
/// result of zero has the sign of its sum.
template <bool HasTail = true, class Lane>
PAPILIO_KERNEL Lane rounded_between(DoubleDouble<Lane> low, DoubleDouble<Lane> high, const Scale<Lane>& scale,
                                    const Target& target) {
  const Lane zero = splat<Lane>(0);
  const Lane first = rounded<HasTail>(low, scale, target);
  const Lane last = rounded<HasTail>(high, scale, target);
  return kernel::blend(both(first == last, either(zero <= low.head, high.head < zero)), last,
                       splat<Lane>(not_a_number()));
}

/// A cheaper test for the numbers within `bound` of x, where x is under 2^900 and is rounded to nearest in a
/// type narrower than double. Both ends are rounded with the spacing of the one nearer to zero. If the other
/// lies in a higher binade, they can agree only on the power of two between them, which is then right for
/// both.
template <class Lane>
PAPILIO_KERNEL Lane nearest_within(Lane x, Lane bound, const Target& target) {
  using kernel::blend;
  using kernel::detail::power_of_two;
  const Lane zero = splat<Lane>(0);
  const Lane inner = kernel::abs(x) - bound;
  const Lane outer = kernel::abs(x) + bound;
  const Lane rounder =
      kernel::max(binade_of(inner) * splat<Lane>(power_of_two<double>(52 + target.spacing_exponent)),
                  splat<Lane>(power_of_two<double>(52 + target.min_exponent)));
  const Lane lifted = inner + rounder;
  Lane near = lifted - rounder;
  near = blend(splat<Lane>(target.greatest) < near, splat<Lane>(infinity()), near);
  if (target.floor > 0) near = blend(near < splat<Lane>(target.floor), zero, near);
  return blend(both(zero < inner, lifted == outer + rounder), times_sign(near, x),
               splat<Lane>(not_a_number()));
}

/// Ziv's test for a number within `bound` of head + tail. The bound must also cover the rounding of tail +
/// bound.
template <class Lane>
PAPILIO_KERNEL Lane rounded_within(Lane head, Lane tail, Lane bound, const Scale<Lane>& scale,
                                   const Target& target) {
  return rounded_between(two_sum(head, tail - bound), two_sum(head, tail + bound), scale, target);
}

/// Rounds the sum of `limb(k)` 2^(k Bits + exponent), for k below `count`. If `bound` is not 0, it applies
/// Ziv's test to the numbers within that many units of limb 0.
///
/// All but the top limb must be within 2^(Bits - 1) of zero. Then any run of limbs has the sign of its
/// highest one that is not zero. `Count` is `count` as a constant, or 0. With 0, the sum may pass a double's
/// range, so each lane scales its highest limb that is not zero by 2^800; a bound then needs a sum of at most
/// 1200 bits.
template <int Bits, int Count, class Limb>
PAPILIO_KERNEL auto rounded_limbs(int count, Limb limb, int exponent, double bound, const Target& target) {
  using kernel::blend;
  using Lane = decltype(limb(0));
  const Lane zero = splat<Lane>(0);
  const double down = kernel::detail::power_of_two<double>(-Bits);
  constexpr int top = Count > 0 ? Bits * (Count - 1) : 800;
  // The head takes limbs from the top until an addition rounds. The error of that one, by FastTwoSum, is the
  // tail, and all further limbs add up to the rest.
  Lane head = zero;
  Lane tail = zero;
  Lane rest = zero;
  Lane weight = splat<Lane>(kernel::detail::power_of_two<double>(top));
  Lane shift = splat<Lane>(exponent);
  for (int k = (Count > 0 ? Count : count) - 1;; --k) {
    if constexpr (Count == 0) shift = blend(head == zero, splat<Lane>(exponent + k * Bits - top), shift);
    const Lane part = limb(k) * weight;
    if (k == Count - 1) {
      head = part;
    } else {
      const auto is_open = tail == zero;
      const Lane sum = head + part;
      rest = blend(is_open, rest, rest + part);
      tail = blend(is_open, part - (sum - head), tail);
      head = blend(is_open, sum, head);
    }
    if (k == 0) break;
    if constexpr (Count > 0) {
      weight = weight * splat<Lane>(down);
    } else {
      // Far below the head, only the sign of the first limb that is not zero counts. The weights stop falling
      // there so that they do not underflow, and those after that limb are too light to change the sign.
      const Lane lightest = blend(rest == zero, splat<Lane>(0x1p-500), splat<Lane>(0x1p-900));
      weight = blend(head == zero, weight, kernel::max(weight * splat<Lane>(down), lightest));
    }
  }
  const Scale<Lane> scale = scale_of(shift, target);
  if (bound > 0) {
    // Adding up the rest and the tail is off by under 2^-50 of the tail, which 2^-48 covers.
    const Lane reach = splat<Lane>(bound) * weight + kernel::abs(tail) * splat<Lane>(0x1p-48);
    return rounded_within(head, tail + rest, reach, scale, target);
  }
  if constexpr (Count == 0 || Count > 2) {
    // The head is the double nearest to the sum, unless its last addition broke a tie and the rest leans the
    // other way.
    const Lane twice = tail + tail;
    const Lane other = head + twice;
    const auto leans = both(other - head == twice, zero < times_sign(rest, tail));
    head = blend(leans, other, head);
    tail = blend(leans, -tail, tail);
  }
  return rounded<(Count != 1)>(DoubleDouble<Lane>{head, tail}, scale, target);
}

/// Writes a real number that its type holds. Every NaN gets one encoding, so that all devices give the same
/// bits.
PAPILIO_KERNEL void write_number(char* cell, Type type, double value) {
  if (!is_nan(value) || type == Type::float64) {
    write_real(cell, type, is_nan(value) ? not_a_number() : value);
  } else if (type == Type::float32) {
    *reinterpret_cast<u32*>(cell) = 0x7fc00000;
  } else {
    *reinterpret_cast<unsigned short*>(cell) = type == Type::bfloat16 ? 0x7fc0 : 0x7e00;
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
