// The Chinese remainder theorem (CRT) for exact convolution: from numbers to their residues modulo the
// primes, and by Garner's algorithm from the residues of a sum back to its limbs, which are signed digits.
//
// A complex number re + i im goes through two channels for each prime, as re + j im and re - j im, where j^2
// = -1 modulo that prime. Each channel maps complex products to products of residues, so the two are
// convolved apart. Their sum is then 2 re, and j times the second less the first is 2 im.
#pragma once

#include "convolve/exact/integers.hpp"

namespace papilio::math::exact {

/// Products of two doubles span 4196 bits, from 2^-2148 to 2^2048, and a tile's sums add under 34. That takes
/// at most this many primes of about 30 bits.
inline constexpr int max_primes = 144;
/// A prime's table has `power_count` powers of two, from 2^min_power on.
inline constexpr int min_power = -64;
inline constexpr int power_count = 2200;

/// The table of one prime p. Number is double or i64. The members from `imaginary` on are factors for
/// Modulo::multiply: within p / 2 of zero, and for i64 in Montgomery form.
template <class Number>
struct Prime {
  Number prime;
  /// 1 / p, rounded to a double; or for i64, the inverse of p modulo 2^32.
  Number reciprocal;
  /// j, a square root of -1.
  Number imaginary;
  /// The inverses, modulo p, of the primes before this one.
  Number inverses[max_primes];
  Number powers[power_count];
};

/// How an input's numbers become integers.
struct Reading {
  /// The numbers are divided by 2^scale. If they are cut, that leaves fractions, which are rounded to
  /// nearest.
  int scale;
  bool is_cut;
  /// The integers are under 2^100.
  bool is_short;
  /// A cell's second number is the rest of a 64-bit integer, and not an imaginary part.
  bool has_rest;
  /// The residues are divided by 2^gain, which cancels the factor of the unnormalized transforms, and the 2
  /// from joining the two complex channels.
  int gain;
};

/// The number high 2^limb_bits + low.
template <class Lane>
struct TwoLimbs {
  Lane high;
  Lane low;
};

inline namespace PAPILIO_TARGET {

/// Arithmetic modulo a prime p just under 2^50, on doubles. "Within X" means at most X p from zero.
template <class LaneType>
struct FloatModulo {
  using Lane = LaneType;
  using Real = Lane;
  using Number = double;
  /// A point of a transform.
  using Word = Lane;
  static constexpr int limb_bits = 50;

  const Prime<double>& table;

  /// Reduces an x under 2^100 to within 0.63. Rounding the quotient leaves 1/2. The quotient is about 2^50 at
  /// most, so the reciprocal's relative error of 2^-53 moves it by another 1/8.
  [[nodiscard]] PAPILIO_KERNEL Lane narrow(Lane x) const {
    return less_product(quotient(x, table.reciprocal), splat<Lane>(table.prime), x);
  }
  /// x w, for x within X <= 4 and w within 1/2. The result is within 1/2 + X / 8: the product is at most X
  /// 2^49 p, so the reciprocal's error and the product's own low half each add X / 16. The limit on X keeps
  /// the quotient under 2^51.
  [[nodiscard]] PAPILIO_KERNEL Lane multiply(Lane x, Lane w) const {
    const Lane high = x * w;
    return narrow(high) - less_product(x, w, high);
  }
  [[nodiscard]] PAPILIO_KERNEL Word word_of(Lane x) const { return x; }
  [[nodiscard]] PAPILIO_KERNEL Lane from_word(Word x) const { return narrow(x); }

  /// The residue of x / 2^scale, which must be an integer: x's 53-bit mantissa times a power from the table.
  [[nodiscard]] PAPILIO_KERNEL Lane residue(Real x, int scale) const {
    using Words = BitsOf<Lane>;
    const Lane offset = splat<Lane>(0x1p52);
    const Lane size = kernel::abs(x);
    const Words bits = bits_of(size);
    const Lane mantissa = from_bits<Lane>((bits & splat<Words>(~exponent_bits)) | bits_of(offset)) -
                          kernel::blend(size < splat<Lane>(0x1p-1022), offset, splat<Lane>(0));
    const auto power = [&](u64 word) PAPILIO_INLINE {
      return table.powers[max(0, max(int(word >> 52), 1) - 1075 - scale - min_power)];
    };
    Lane factor;
    if constexpr (Packed<Lane>) {
      alignas(Lane) u64 words[Lane::size];
      kernel::store(words, bits);
      factor = Lane::generate([&](int i) PAPILIO_INLINE { return power(words[i]); });
    } else {
      factor = power(bits);
    }
    return multiply(narrow(times_sign(mantissa, x)), factor);
  }

  /// x p as two limbs. For x under 2^51, `low` is within 2^49 of zero, and `high` is no larger than x.
  [[nodiscard]] PAPILIO_KERNEL TwoLimbs<Lane> times_prime(Lane x) const {
    const Lane high = quotient(x, table.prime * 0x1p-50);
    return {high, kernel::fma(x, splat<Lane>(table.prime), high * splat<Lane>(-0x1p50))};
  }
  /// x as two limbs, with `low` within half of the base.
  PAPILIO_KERNEL static TwoLimbs<Lane> carried(Lane x) {
    const Lane high = quotient(x, 0x1p-50);
    return {high, less_product(high, splat<Lane>(0x1p50), x)};
  }
  PAPILIO_KERNEL static Real real_of(Lane x) { return x; }

 private:
  /// x times the reciprocal, rounded to an integer. It must be under 2^51.
  PAPILIO_KERNEL static Lane quotient(Lane x, double reciprocal) {
    return kernel::fma(x, splat<Lane>(reciprocal), splat<Lane>(0x1.8p52)) - splat<Lane>(0x1.8p52);
  }
};

/// The operations of FloatModulo, on integers modulo a prime p under 2^31, for devices with slow doubles.
struct WordModulo {
  using Lane = i64;
  using Real = double;
  using Number = i64;
  using Word = u32;
  static constexpr int limb_bits = 31;

  const Prime<i64>& table;

  /// Signed Montgomery multiplication: (x w - m p) / 2^32, with |m| <= 2^31. For |x| <= 2^32 and |w| <= p /
  /// 2, that is within p / 2 + |x| p / 2^33 of zero.
  [[nodiscard]] PAPILIO_KERNEL i64 multiply(i64 x, i64 w) const {
    const i64 product = x * w;
    return (product - i64{i32(u32(product) * u32(table.reciprocal))} * table.prime) >> 32;
  }
  /// Reduces an x within 2 p of zero to within p / 2.
  [[nodiscard]] PAPILIO_KERNEL i64 narrow(i64 x) const {
    const i64 p = table.prime;
    x += x < 0 ? p : -p;
    return 2 * x > p ? x - p : 2 * x < -p ? x + p : x;
  }
  [[nodiscard]] PAPILIO_KERNEL u32 word_of(i64 x) const { return u32(x < 0 ? x + table.prime : x); }
  [[nodiscard]] PAPILIO_KERNEL i64 from_word(u32 x) const { return narrow(x); }

  [[nodiscard]] PAPILIO_KERNEL i64 residue(double x, int scale) const {
    const Term term = term_of(x);
    const i64* const powers = table.powers + max(0, term.exponent - scale - min_power);
    const i64 size = narrow(multiply(i64(term.magnitude >> 26), powers[26]) +
                            multiply(i64(term.magnitude & 0x3ffffff), powers[0]));
    return term.negative ? -size : size;
  }

  [[nodiscard]] PAPILIO_KERNEL TwoLimbs<i64> times_prime(i64 x) const { return carried(x * table.prime); }
  PAPILIO_KERNEL static TwoLimbs<i64> carried(i64 x) {
    const i64 high = (x + (1 << 30)) >> 31;
    return {high, x - high * (i64{1} << 31)};
  }
  PAPILIO_KERNEL static double real_of(i64 x) { return double(x); }
};

/// The residue of a cell in one channel. `second` is its rest or its imaginary part, and counts only if it
/// `has_second`.
template <class Modulo>
PAPILIO_KERNEL typename Modulo::Word point_of(const Modulo& modulo, const Reading& reading, int channel,
                                              typename Modulo::Real first, bool has_second,
                                              typename Modulo::Real second) {
  using Lane = typename Modulo::Lane;
  using Real = typename Modulo::Real;
  const auto residue = [&](Real x) PAPILIO_INLINE {
    const bool is_short = kernel::detail::same<typename Modulo::Number, double> && reading.is_short;
    if (reading.is_cut || is_short) {
      x = x * splat<Real>(kernel::detail::power_of_two<double>(-reading.scale / 2)) *
          splat<Real>(kernel::detail::power_of_two<double>(reading.scale / 2 - reading.scale));
    }
    if (reading.is_cut) {
      const Real size = kernel::abs(x);
      const Real rounder = splat<Real>(0x1p52);
      x = times_sign(kernel::blend(size < rounder, (size + rounder) - rounder, size), x);
    }
    if constexpr (kernel::detail::same<typename Modulo::Number, double>) {
      if (is_short) return modulo.narrow(x);
    }
    return modulo.residue(x, reading.is_cut ? 0 : reading.scale);
  };
  Lane point = residue(first);
  if (has_second) {
    Lane other = residue(second);
    if (!reading.has_rest)
      other = modulo.multiply(channel == 0 ? other : -other, splat<Lane>(modulo.table.imaginary));
    point = modulo.narrow(point + other);
  }
  if (reading.gain > 0)
    point = modulo.multiply(point, splat<Lane>(modulo.table.powers[-reading.gain - min_power]));
  return modulo.word_of(point);
}

/// Garner's algorithm. From the residues `point(sum, prime, channel)`, it sets the limbs of one part of some
/// sums: a sum is that of limb k times 2^(k limb_bits). A sum must be within 0.49 P of zero, where P is the
/// primes' product. `Count` is `count` as a constant, or 0. Each step waits for the one before, so a
/// processor needs several sums at once to keep busy.
template <class Modulo, int Count, int Sums, int Room, class Point>
PAPILIO_KERNEL void find_limbs(const Prime<typename Modulo::Number>* primes, int count, int parts, int part,
                               Point point, typename Modulo::Lane (&sums)[Sums][Room]) {
  using Lane = typename Modulo::Lane;
  if constexpr (Count > 0) count = Count;
  const auto for_each_sum = [&](auto step) PAPILIO_INLINE {
    static_for<Sums>([&](int sum) PAPILIO_INLINE { step(sums[sum], sum); });
  };
  for (int i = 0; i < count; ++i) {
    const Modulo modulo{primes[i]};
    for_each_sum([&](Lane* limbs, int sum) PAPILIO_INLINE {
      limbs[i] = modulo.from_word(point(sum, i, 0));
      if (parts == 1) return;
      const Lane other = modulo.from_word(point(sum, i, 1));
      limbs[i] = modulo.narrow(
          part == 0 ? limbs[i] + other : modulo.multiply(other - limbs[i], splat<Lane>(primes[i].imaginary)));
    });
  }
  // The mixed-radix digits: sum = d0 + p0 (d1 + p1 (d2 + ...)). Step j subtracts dj from each later residue,
  // and divides that by pj. With the primes 7 and 5, the sum -11 has the residues 3 and -1, so d0 = 3, d1 =
  // (-1 - 3) / 7 = -2 modulo 5, and 3 + 7 * -2 = -11.
  //
  // The digits are signed, and each stays under the limbs' base. The top one is brought within half of its
  // prime, so the digits stand for a number within about 0.5 P. That has the sum's residues and is less than
  // P away from it, so it is the sum.
  for (int j = 0; j + 1 < count; ++j) {
    for (int i = j + 1; i < count; ++i) {
      for_each_sum([&](Lane* limbs, int /*sum*/) PAPILIO_INLINE {
        limbs[i] = Modulo{primes[i]}.multiply(limbs[i] - limbs[j], splat<Lane>(primes[i].inverses[j]));
      });
    }
  }
  for_each_sum([&](Lane* limbs, int /*sum*/) PAPILIO_INLINE {
    if (count > 1) limbs[count - 1] = Modulo{primes[count - 1]}.narrow(limbs[count - 1]);
  });
  // Horner's rule turns the digits into limbs, in place. A step adds at most half of the base to a limb, so
  // only every second step has to carry.
  for (int i = count - 2; i >= 0; --i) {
    for (int k = i + 1; k < count; ++k) {
      for_each_sum([&](Lane* limbs, int /*sum*/) PAPILIO_INLINE {
        const TwoLimbs<Lane> product = Modulo{primes[i]}.times_prime(limbs[k]);
        limbs[k - 1] = limbs[k - 1] + product.low;
        limbs[k] = product.high;
      });
    }
    for (int k = i; k + 1 < count && i % 2 == 0; ++k) {
      for_each_sum([&](Lane* limbs, int /*sum*/) PAPILIO_INLINE {
        const TwoLimbs<Lane> split = Modulo::carried(limbs[k]);
        limbs[k] = split.low;
        limbs[k + 1] = limbs[k + 1] + split.high;
      });
    }
  }
}

/// Calls `body(Constant<count>)` for up to 4 primes, which have unrolled code, and otherwise
/// `body(Constant<0>)`.
template <class Body>
PAPILIO_KERNEL void with_count(int count, Body body) {
  static_for<5>([&](auto each) PAPILIO_INLINE {
    if ((count < 5 ? count : 0) == each) body(each);
  });
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
