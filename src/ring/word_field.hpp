// The field of any odd prime that leaves some room in a 32- or 64-bit word. Sums grow into that room, and
// multiples of p are taken off only where the next sum would not fit. Ranges below count multiples of p.
#pragma once

#include "base/modulus.hpp"
#include "ring/ring.hpp"
#include "ring/word_products.hpp"

namespace papilio::math {

/// A number w below p, and floor(w 2^bits / p), with which Shoup's product needs one high word.
template <class Lane>
struct Factor {
  Lane value;
  Lane quotient;
};

template <class Word>
struct WordConstants {
  WordModulus modulus;
  Word prime;
  /// Modulo 2^bits: -p, and -1 / p.
  Word negated;
  Word inverse;
  /// 2^(2 bits) modulo p.
  Word square;
  /// The bits above the highest one of p.
  Word excess;
  /// The powers of the root of order 16, where the transform has them. The first is 1.
  Factor<Word> roots[8];
};

inline namespace PAPILIO_TARGET {

/// Room p fits a word. Values lie in [0, Room p), and narrow ones in [0, `product_bound` p). Twiddle tables
/// hold canonical words in Montgomery's form, so that the product of two entries is one more.
template <class Lane, int Room>
class WordField {
 public:
  using Word = WordOf<Lane>;
  using Constants = WordConstants<Word>;
  using Value = Lane;
  using Lazy = Lane;
  using Twiddle = Lane;
  static constexpr bool is_field = true;
  /// With room to spare, a rough quotient serves.
  static constexpr int product_bound = Room >= 8 ? 4 : 2;

  PAPILIO_KERNEL explicit WordField(const Constants& constants) : constants_(constants) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (&x)[R]) const {
    Lane all = x[0];
    static_for<R, 1>([&](int i) PAPILIO_INLINE { all = all | x[i]; });
    if (is_zero(all & splat<Lane>(constants_.excess))) return;
    static_for<R>([&](int i) PAPILIO_INLINE { x[i] = multiply(x[i], root(0)); });
  }
  PAPILIO_KERNEL Value canonical(Value x) const { return tightened<Room, 1>(x); }
  PAPILIO_KERNEL Value narrow(Value x) const { return tightened<Room, product_bound>(x); }

  PAPILIO_KERNEL Lazy lift(Value x) const { return x; }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x; }
  PAPILIO_KERNEL Value reduce(Lazy x) const { return x; }

  /// Both take any word.
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    return montgomery_product(x, w, multiple<1>(), splat<Lane>(constants_.inverse));
  }
  PAPILIO_KERNEL Lazy multiply(Value x, Factor<Lane> w) const {
    const Lane negated = splat<Lane>(constants_.negated);
    if constexpr (product_bound == 4) {
      return sum_of_products(x, w.value, multiply_high_roughly(x, w.quotient), negated);
    } else {
      return sum_of_products(x, w.value, multiply_high(x, w.quotient), negated);
    }
  }
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return multiply(x, w); }
  PAPILIO_KERNEL Value product(Value x, Factor<Lane> w) const { return multiply(x, w); }

  PAPILIO_KERNEL Twiddle combine(Twiddle a, Twiddle b) const { return tightened<2, 1>(multiply(a, b)); }
  PAPILIO_KERNEL Twiddle twiddle_of(Value x) const { return combine(x, splat<Lane>(constants_.square)); }
  /// The entry is the remainder in w 2^bits = quotient p + entry, and is not 0.
  PAPILIO_KERNEL Factor<Lane> factor_of(Twiddle entry) const {
    const Lane quotient = entry * splat<Lane>(constants_.inverse);
    return {multiply_high(quotient, multiple<1>()) + splat<Lane>(1), quotient};
  }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    constexpr Terms given = terms_of(N, K);
    constexpr Terms fitted = fit(given);
    if constexpr (K > 0) b = multiply(b, root(16 / N * K));
    const Lane first = tightened<given.a, fitted.a>(a);
    const Lane second = tightened<given.b, fitted.b>(b);
    a = first + second;
    b = first + multiple<fitted.b>() - second;
  }

 private:
  /// Bounds on the two terms of a butterfly. Their sum bounds both of its outputs.
  struct Terms {
    int a;
    int b;
  };
  static constexpr Terms terms_of(int n, int k) {
    const Terms before = n == 2 ? Terms{product_bound, 0} : fit(terms_of(n / 2, k % (n / 4)));
    return {before.a + before.b, k == 0 ? before.a + before.b : product_bound};
  }
  static constexpr Terms fit(Terms terms) {
    while (terms.a + terms.b > Room) {
      int& larger = terms.a >= terms.b ? terms.a : terms.b;
      larger = halved(larger);
    }
    return terms;
  }
  /// The largest power of two below a bound.
  static constexpr int halved(int bound) { return bound <= 2 ? 1 : 2 * halved((bound + 1) / 2); }

  template <int From, int To>
  PAPILIO_KERNEL Lane tightened(Lane x) const {
    if constexpr (From <= To) {
      return x;
    } else {
      return tightened<halved(From), To>(subtract_unless_less(x, multiple<halved(From)>()));
    }
  }
  template <int Count>
  PAPILIO_KERNEL Lane multiple() const {
    return splat<Lane>(Word(Count * constants_.prime));
  }
  PAPILIO_KERNEL Factor<Lane> root(int k) const {
    return {splat<Lane>(constants_.roots[k].value), splat<Lane>(constants_.roots[k].quotient)};
  }

  const Constants& constants_;
};

/// For primes whose `Room`-fold fits a Word.
template <class Word, int Room>
struct WordEntry : RingEntry {
  using OnGpu = WordField<Word, Room>;
  static constexpr int point_bytes = sizeof(Word);
  static constexpr int montgomery_bits = 8 * sizeof(Word);

  static constexpr bool serves(const FieldNeeds& needs) { return needs.prime <= Word(~Word{0}) / Room; }

  static WordConstants<Word> constants(const auto& prime) {
    const u64 p = prime.word().value;
    WordConstants<Word> made{.modulus = prime.word(),
                             .prime = Word(p),
                             .negated = Word(0 - p),
                             .inverse = Word(prime.negated_inverse()),
                             .square = Word(prime.power_of_two(2 * montgomery_bits).words[0]),
                             .excess = Word(prime.excess_bits()),
                             .roots = {}};
    for (int k = 0; k < 8; ++k) {
      auto quotient = prime.roots[k] << montgomery_bits;
      divide(quotient, p);
      made.roots[k] = {Word(prime.roots[k].words[0]), Word(quotient.words[0])};
    }
    return made;
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
