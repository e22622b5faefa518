// The field of an odd prime under 2^50, on doubles that hold integers of either sign, as in van der Hoeven,
// Lecerf and Quintin's modular SIMD arithmetic. It is fast only with a fused multiply-add.
//
// Ranges below count multiples of p: "within 4" means |x| <= 4 p. Since 8 p < 2^53, sums are exact within 8.
#pragma once

#include "base/modulus.hpp"
#include "ring/entry.hpp"

namespace papilio::math {

struct FloatConstants {
  WordModulus modulus;
  double prime;
  double reciprocal;
  /// A mask of the bits of a word above the highest one of p.
  u64 excess;
  /// The residues nearest to zero of 2^32, and of the powers of the root of order 16.
  double carry;
  double roots[8];
};

inline namespace PAPILIO_TARGET {

/// Values lie within 4, narrow ones within 1, and twiddles have |w| <= (p + 1) / 2. `admit` takes and
/// `canonical` gives integer words, in the bits of a Lane.
template <class Lane>
class FloatField {
 public:
  using Constants = FloatConstants;
  using Value = Lane;
  using Lazy = Lane;
  using Twiddle = Lane;
  static constexpr bool is_field = true;

  PAPILIO_KERNEL explicit FloatField(const Constants& constants) : constants_(constants) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (&x)[R]) const {
    Words all = bits_of(x[0]);
    static_for<R, 1>([&](int i) PAPILIO_INLINE { all = all | bits_of(x[i]); });
    if (is_zero(all & splat<Words>(constants_.excess))) {  // Each is below 2 p, so x - p is narrow.
      static_for<R>([&](int i) PAPILIO_INLINE { x[i] = number(bits_of(x[i]), constants_.prime); });
    } else {
      static_for<R>([&](int i) PAPILIO_INLINE {
        const Lane high = multiply(number(shifted<-32>(bits_of(x[i]))), splat<Lane>(constants_.carry));
        x[i] = narrow(high + number(bits_of(x[i]) & splat<Words>(0xffffffff)));
      });
    }
  }

  PAPILIO_KERNEL Value canonical(Value x) const {
    // From 2^52 to 2^53, the mantissa of a double is the integer by which it exceeds 2^52.
    const Lane near = narrow(x);
    const Lane offset =
        kernel::blend(near < splat<Lane>(0), splat<Lane>(0x1p52 + constants_.prime), splat<Lane>(0x1p52));
    return from_bits<Lane>(bits_of(near + offset) ^ bits_of(splat<Lane>(0x1p52)));
  }

  /// x - q p, which has magnitude at most (p + 1) / 2, for |x| < 2^53. The reciprocal's relative error of
  /// 2^-53 moves x / p by under 1 / p, and rounding to q moves it by at most 1 / 2. So the result is an
  /// integer below p / 2 + 1.
  PAPILIO_KERNEL Value narrow(Value x) const { return less_product(quotient(x), prime(), x); }

  PAPILIO_KERNEL Lazy lift(Value x) const { return x; }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x; }
  PAPILIO_KERNEL Value reduce(Lazy x) const { return x; }

  /// x w - q p, for x within X <= 4. It is (high - q p) - (high - x w), and each part is an integer below
  /// 2^53, which a fused multiply-add gives exactly.
  ///
  /// The true quotient has |x w / p| <= X (p + 1) / 2 < X 2^49 <= 2^51, as `quotient` needs. Rounding `high`
  /// and the reciprocal moves it by 2^-52 of that, which is under X / 8, and rounding to q by at most 1 / 2.
  /// So the result is within 1 / 2 + X / 8 <= 1: it is narrow.
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    const Lane high = x * w;
    return less_product(quotient(high), prime(), high) - less_product(x, w, high);
  }
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return multiply(x, w); }
  PAPILIO_KERNEL Twiddle combine(Twiddle a, Twiddle b) const { return narrow(multiply(a, b)); }
  PAPILIO_KERNEL Twiddle twiddle_of(Value x) const { return narrow(x); }
  PAPILIO_KERNEL Twiddle as_twiddle(Value x) const { return narrow(x); }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    constexpr Terms given = terms_of(N, K);
    constexpr Terms fitted = fit(given);
    if constexpr (K > 0) b = multiply(b, splat<Lane>(constants_.roots[16 / N * K]));
    const Lane first = fitted.a < given.a ? narrow(a) : a;
    const Lane second = fitted.b < given.b ? narrow(b) : b;
    a = first + second;
    b = first - second;
  }

 private:
  using Words = BitsOf<Lane>;

  /// Bounds on the two terms of a butterfly. Their sum bounds both of its outputs.
  struct Terms {
    double a;
    double b;
  };
  /// The terms of butterfly k of a transform of length n, whose inputs are narrow. Both come from a butterfly
  /// of length n / 2, and the second is multiplied unless k is 0. For k = 0, the outputs are within 2 at
  /// n = 2 and within 4 at n = 4, so at n = 8 both terms must be narrowed first.
  static constexpr Terms terms_of(int n, int k) {
    const Terms before = n == 2 ? Terms{1, 0} : fit(terms_of(n / 2, k % (n / 4)));
    const double input = before.a + before.b;
    return {input, k == 0 ? input : 0.5 + input / 8};
  }
  /// Narrows the larger term until the outputs are within 4. Within 4, the reciprocal moves x / p by at most
  /// 2^-51, and a half is at least 1 / (2 p) > 2^-51 away, so `narrow` leaves it within 1 / 2. The 2^-20 is a
  /// margin.
  static constexpr Terms fit(Terms terms) {
    while (terms.a + terms.b > 4) (terms.a >= terms.b ? terms.a : terms.b) = 0.5 + 0x1p-20;
    return terms;
  }

  /// The word x as a double, minus `less`, for x below 2^52.
  PAPILIO_KERNEL static Lane number(Words x, double less = 0) {
    return from_bits<Lane>(x | bits_of(splat<Lane>(0x1p52))) - splat<Lane>(0x1p52 + less);
  }
  PAPILIO_KERNEL Lane prime() const { return splat<Lane>(constants_.prime); }
  /// x times the reciprocal, rounded to an integer, for |x / p| <= 2^51. Adding 1.5 * 2^52 puts it where
  /// doubles are one apart.
  PAPILIO_KERNEL Lane quotient(Lane x) const {
    const Lane rounder = splat<Lane>(0x1.8p52);
    return kernel::fma(x, splat<Lane>(constants_.reciprocal), rounder) - rounder;
  }

  const Constants& constants_;
};

struct FloatEntry : RingEntry {
  using OnGpu = FloatField<double>;
  static constexpr int point_bytes = 8;
  static constexpr bool has_double_twiddles = true;

  static constexpr bool serves(const FieldNeeds& needs) {
    return needs.prime_bits <= 50 && needs.has_fast_doubles;
  }

  static FloatConstants constants(const auto& prime) {
    const auto p = double(prime.word().value);
    FloatConstants made{
        prime.word(), p, 1 / p, prime.excess_bits(), prime.nearest_to_zero(prime.power_of_two(32)), {}};
    for (int k = 0; k < 8; ++k) made.roots[k] = prime.nearest_to_zero(prime.roots[k]);
    return made;
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
