// The field of an odd prime under 2^50, on doubles that hold integers of either sign. It is fast only with a
// fused multiply-add. Ranges below count multiples of p, so sums are exact up to 8.
#pragma once

#include "base/modulus.hpp"
#include "ring/ring.hpp"

namespace papilio::math {

struct FloatConstants {
  WordModulus modulus;
  double prime;
  double reciprocal;
  /// The bits above the highest one of p.
  u64 excess;
  /// Within p / 2 of zero, as twiddles are: 2^32, and the powers of the root of order 16.
  double carry;
  double roots[8];
};

inline namespace PAPILIO_TARGET {

/// Values lie within 4 of zero, and narrow ones within 1. Words enter and leave as the bits of a Lane.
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
    if (is_zero(all & splat<Words>(constants_.excess))) {  // They are below 2 p.
      static_for<R>([&](int i) PAPILIO_INLINE { x[i] = number(bits_of(x[i]), constants_.prime); });
    } else {
      static_for<R>([&](int i) PAPILIO_INLINE {
        const Lane high = multiply(number(shifted<-32>(bits_of(x[i]))), splat<Lane>(constants_.carry));
        x[i] = narrow(high + number(bits_of(x[i]) & splat<Words>(0xffffffff)));
      });
    }
  }

  PAPILIO_KERNEL Value canonical(Value x) const {
    // Above 2^52, a double's low bits count in ones.
    const Lane near = narrow(x);
    const Lane offset =
        kernel::blend(near < splat<Lane>(0), splat<Lane>(0x1p52 + constants_.prime), splat<Lane>(0x1p52));
    return from_bits<Lane>(bits_of(near + offset) ^ bits_of(splat<Lane>(0x1p52)));
  }

  /// Within (p + 1) / 2 of zero, for x within 8. The error of the reciprocal moves the quotient by under
  /// 1 / p.
  PAPILIO_KERNEL Value narrow(Value x) const { return less_product(quotient(x), prime(), x); }

  PAPILIO_KERNEL Lazy lift(Value x) const { return x; }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x; }
  PAPILIO_KERNEL Value reduce(Lazy x) const { return x; }

  /// For x within X <= 4, the quotient is under X p / 2 < 2^51. Rounding `high` and the reciprocal moves it
  /// by under 2^-52 of that, so the result is within 1 / 2 + X / 8.
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    const Lane high = x * w;
    return less_product(quotient(high), prime(), high) - less_product(x, w, high);
  }
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return multiply(x, w); }
  PAPILIO_KERNEL Twiddle combine(Twiddle a, Twiddle b) const { return narrow(multiply(a, b)); }
  PAPILIO_KERNEL Twiddle twiddle_of(Value x) const { return narrow(x); }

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
  static constexpr Terms terms_of(int n, int k) {
    const Terms before = n == 2 ? Terms{1, 0} : fit(terms_of(n / 2, k % (n / 4)));
    const double input = before.a + before.b;
    return {input, k == 0 ? input : 0.5 + input / 8};
  }
  static constexpr Terms fit(Terms terms) {
    while (terms.a + terms.b > 4) (terms.a >= terms.b ? terms.a : terms.b) = 0.5 + 0x1p-20;
    return terms;
  }

  /// x - less, for x below 2^52.
  PAPILIO_KERNEL static Lane number(Words x, double less = 0) {
    return from_bits<Lane>(x | bits_of(splat<Lane>(0x1p52))) - splat<Lane>(0x1p52 + less);
  }
  PAPILIO_KERNEL Lane prime() const { return splat<Lane>(constants_.prime); }
  /// The integer nearest to x / p, which must be within 2^51 of zero.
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

  static constexpr bool serves(const FieldNeeds& needs) { return needs.prime_bits <= 50 && needs.has_fma; }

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
