// The field of an odd prime under 2^50, on the 52-bit multiplier of AVX-512 IFMA.
//
// A lane stands for its low 52 bits. Those above are left as they fall, since the multiplier does not read
// them, so all sums are modulo 2^52 and need no mask. Ranges below count multiples of p, and 4 p < 2^52.
#pragma once

#include "base/modulus.hpp"
#include "papilio/kernel/ifma.hpp"
#include "papilio/kernel/ring/word_field.hpp"
#include "ring/entry.hpp"

namespace papilio::math {

struct IfmaConstants {
  /// With s = `top_bit`, a value lies in one of the 8 ranges [i 2^s, (i + 1) 2^s), and 2^s <= p. Entry i of
  /// `moves[m]` is the multiple of p that takes that range into [m - 1, m + 1).
  u64 moves[3][8];
  u64 top_bit;
  u64 prime;
  /// Modulo 2^52: -p, 1 / p and -1 / p.
  u64 negated;
  u64 inverse;
  u64 negated_inverse;
  /// A mask of the bits of a word above the highest one of p.
  u64 excess;
  /// 2^52 modulo p, and the powers of the root of order 16. Quotients are floor(w 2^52 / p).
  Factor<u64> unit;
  Factor<u64> roots[8];
};

inline namespace PAPILIO_TARGET {

/// Values lie in [0, 4), and narrow ones in [0, 2). Twiddle tables hold canonical words in Montgomery's form.
template <class Lane>
class IfmaField {
 public:
  using Constants = IfmaConstants;
  using Value = Lane;
  using Lazy = Lane;
  using Twiddle = Lane;
  static constexpr bool is_field = true;

  PAPILIO_KERNEL explicit IfmaField(const Constants& constants) : constants_(constants) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (&x)[R]) const {
    Lane all = x[0];
    static_for<R, 1>([&](int i) PAPILIO_INLINE { all = all | x[i]; });
    if (__builtin_expect(is_zero(all & splat<Lane>(constants_.excess)), 1)) return;
    static_for<R>([&](int i) PAPILIO_INLINE {
      x[i] = narrow(shoup(multiply(x[i], spread(constants_.roots[0])), kernel::shift_right<52>(x[i]),
                          spread(constants_.unit)));
    });
  }
  PAPILIO_KERNEL Value canonical(Value x) const { return as_twiddle(narrow(x)); }
  PAPILIO_KERNEL Value narrow(Value x) const { return moved<0>(x); }

  PAPILIO_KERNEL Lazy lift(Value x) const { return x; }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x; }
  PAPILIO_KERNEL Value reduce(Lazy x) const { return x; }

  /// Montgomery's product (x w - m p) / 2^52 + p. The low parts of x w and m p are equal, and each high part
  /// is below p.
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    using kernel::detail::add_high52, kernel::detail::add_low52;
    const Lane m = add_low52(zero(), add_low52(zero(), x, w), splat<Lane>(constants_.inverse));
    return add_high52(prime(), x, w) - add_high52(zero(), m, prime());
  }
  PAPILIO_KERNEL Lazy multiply(Value x, const Factor<Lane>& w) const { return shoup(zero(), x, w); }
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return multiply(x, w); }
  PAPILIO_KERNEL Value product(Value x, const Factor<Lane>& w) const { return multiply(x, w); }

  PAPILIO_KERNEL Twiddle as_twiddle(Value x) const {
    return subtract_unless_less(x & splat<Lane>(kernel::detail::mask52), prime());
  }
  PAPILIO_KERNEL Twiddle combine(Twiddle a, Twiddle b) const { return as_twiddle(multiply(a, b)); }
  PAPILIO_KERNEL Twiddle twiddle_of(Value x) const {
    return as_twiddle(multiply(x, spread(constants_.unit)));
  }
  /// As WordField::factor_of.
  PAPILIO_KERNEL Factor<Lane> factor_of(Twiddle entry) const {
    const Lane quotient = kernel::detail::add_low52(zero(), entry, splat<Lane>(constants_.negated_inverse));
    return {kernel::detail::add_high52(kernel::min(entry, splat<Lane>(1)), quotient, prime()), quotient};
  }

  /// With the first term in [1, 3) and the second in [-1, 1), both outputs are in [0, 4) as they stand. That
  /// makes 8 operations, with or without a product.
  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    if constexpr (K > 0) b = rotated<N, K>(b);
    mix<N, K>(a, b);
  }
  template <int N, int K>
  PAPILIO_KERNEL Lazy rotated(Lazy b) const {
    return shoup(splat<Lane>(constants_.negated), b, spread(constants_.roots[16 / N * K]));
  }
  template <int N, int K>
  PAPILIO_KERNEL void mix(Lazy& a, Lazy& b) const {
    if constexpr (N == 2) {
      const Lane raised = a + splat<Lane>(2 * constants_.prime);
      a = a + b;
      b = raised - b;
    } else {
      const Lane second = K == 0 ? moved<-1>(b) : b;
      const Lane first = moved<1>(a);
      a = first + second;
      b = first - second;
    }
  }

 private:
  /// Takes a value into [From, From + 2).
  template <int From>
  PAPILIO_KERNEL Lane moved(Value x) const {
    return x + kernel::detail::look_up(constants_.moves[From + 1], x, constants_.top_bit);
  }

  /// `start` plus Shoup's product, which is in [0, 2).
  PAPILIO_KERNEL Lane shoup(Lane start, Value x, const Factor<Lane>& w) const {
    using kernel::detail::add_high52, kernel::detail::add_low52;
    return add_low52(add_low52(start, x, w.value), add_high52(zero(), x, w.quotient),
                     splat<Lane>(constants_.negated));
  }

  PAPILIO_KERNEL static Factor<Lane> spread(const Factor<u64>& w) {
    return {splat<Lane>(w.value), splat<Lane>(w.quotient)};
  }
  PAPILIO_KERNEL static Lane zero() { return splat<Lane>(0); }
  PAPILIO_KERNEL Lane prime() const { return splat<Lane>(constants_.prime); }

  const Constants& constants_;
};

struct IfmaEntry : RingEntry {
  static constexpr int point_bytes = 8;
  static constexpr int montgomery_bits = 52;
  static constexpr bool needs_ifma = true;

  static constexpr bool serves(const FieldNeeds& needs) { return needs.prime_bits <= 50; }

  static IfmaConstants constants(const auto& prime) {
    const u64 p = prime.word().value;
    const u64 unit = residue(prime.word(), u64{1} << 52);
    const u64 negated_inverse = prime.negated_inverse();
    const auto factor = [&](u64 w) {
      return Factor<u64>{w, multiply(prime.word(), w, unit) * negated_inverse & kernel::detail::mask52};
    };
    IfmaConstants made{{},
                       u64(63 - prime.word().shift),
                       p,
                       0 - p,
                       0 - negated_inverse,
                       negated_inverse,
                       prime.excess_bits(),
                       factor(unit),
                       {}};
    for (u64 i = 0; i < 8; ++i) {
      const u64 start = i << made.top_bit;
      for (u64 m = 0; m < 3; ++m) made.moves[m][i] = residue(prime.word(), start) - start + (m - 1) * p;
      made.roots[i] = factor(prime.roots[i].words[0]);
    }
    return made;
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
