// The field of any odd prime that leaves some room in a 32- or 64-bit word, by Harvey's lazy butterflies:
// sums grow into that room, and multiples of p are taken off only where the next sum would not fit. Ranges
// below count multiples of p, and `bits` is the width of a word.
#pragma once

#include "papilio/kernel/ring/ring.hpp"
#include "papilio/kernel/ring/word_products.hpp"

namespace papilio::math {

/// A factor w below p for Shoup's product, with its quotient w' = floor(w 2^bits / p).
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
  /// A mask of the bits of a word above the highest one of p. A word without them is below 2 p.
  Word excess;
  /// The powers of the root of order 16, where the transform has them. The first is 1.
  Factor<Word> roots[8];
};

/// All of a prime's constants but its `modulus`, given the powers of its root of order 16.
template <class Word>
constexpr WordConstants<Word> word_constants(Word p, const Word (&roots)[8]) {
  constexpr int bits = 8 * sizeof(Word);
  // Long division of w 2^bits by p, for w below p. It leaves the remainder in w.
  const auto divide = [p](Word& w) {
    Word quotient = 0;
    for (int bit = 0; bit < bits; ++bit) {
      const Word goes = 2 * w >= p ? 1 : 0;
      quotient = 2 * quotient + goes;
      w = 2 * w - goes * p;
    }
    return quotient;
  };
  WordConstants<Word> made{{}, p, Word(0 - p), Word(0 - p), 1, Word(~Word{0}), {}};
  // Newton's step doubles the right bits of -1 / p, of which -p has three.
  for (int step = 0; step < 5; ++step) made.inverse *= 2 + p * made.inverse;
  divide(made.square);
  divide(made.square);
  while ((made.excess & p) != 0) made.excess <<= 1;
  for (int k = 0; k < 8; ++k) {
    Word rest = roots[k];
    made.roots[k] = {roots[k], divide(rest)};
  }
  return made;
}

inline namespace PAPILIO_TARGET {

/// Room times p fits a word. Values lie in [0, Room p), and narrow ones in [0, `product_bound` p). Twiddle
/// tables hold canonical words in Montgomery's form, so that the product of two entries is again an entry.
template <class Lane, int Room>
class WordField {
 public:
  using Word = WordOf<Lane>;
  using Constants = WordConstants<Word>;
  using Value = Lane;
  using Lazy = Lane;
  using Twiddle = Lane;
  static constexpr bool is_field = true;
  /// Products are below 2 p. With room to spare, Shoup's product takes a cheaper quotient and is below 4 p.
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

  /// Montgomery's product, for any word x.
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    return montgomery_product(x, w, multiple<1>(), splat<Lane>(constants_.inverse));
  }
  /// Shoup's product x w - q p, with q = floor(x w' / 2^bits), for any word x. Each of the two floors loses
  /// under 1, so x w / p - q is in [0, 2). A rough q is up to 2 less, which makes that [0, 4). The result
  /// fits a word, so only the low words of its two products are needed.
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

  PAPILIO_KERNEL Twiddle as_twiddle(Value x) const { return tightened<product_bound, 1>(x); }
  PAPILIO_KERNEL Twiddle combine(Twiddle a, Twiddle b) const { return tightened<2, 1>(multiply(a, b)); }
  PAPILIO_KERNEL Twiddle twiddle_of(Value x) const { return combine(x, splat<Lane>(constants_.square)); }
  /// Turns a table's entry into a Factor without dividing. The entry is the remainder
  /// in w 2^bits = w' p + entry. Modulo 2^bits that gives w' = entry (-1 / p), and as the low words of w' p
  /// and the entry sum to 2^bits, w is the high word of w' p plus 1, unless the entry is 0.
  PAPILIO_KERNEL Factor<Lane> factor_of(Twiddle entry) const {
    const Lane quotient = entry * splat<Lane>(constants_.inverse);
    return {multiply_high(quotient, multiple<1>()) + kernel::min(entry, splat<Lane>(1)), quotient};
  }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    if constexpr (K > 0) b = rotated<N, K>(b);
    mix<N, K>(a, b);
  }
  /// The two stages of a butterfly: see transform_by_levels.
  template <int N, int K>
  PAPILIO_KERNEL Lazy rotated(Lazy b) const {
    return multiply(b, root(16 / N * K));
  }
  template <int N, int K>
  PAPILIO_KERNEL void mix(Lazy& a, Lazy& b) const {
    constexpr Terms given = terms_of(N, K);
    constexpr Terms fitted = fit(given);
    const Lane first = tightened<given.a, fitted.a>(a);
    const Lane second = tightened<given.b, fitted.b>(b);
    a = first + second;
    b = first + multiple<fitted.b>() - second;
  }

 private:
  /// Bounds on the two terms of a butterfly. For a in [0, A p) and b in [0, B p), both a + b and a + B p - b
  /// are in [0, (A + B) p).
  struct Terms {
    int a;
    int b;
  };
  /// The terms of butterfly k of a transform of length n, whose inputs are narrow. Both come from a butterfly
  /// of length n / 2, and the second is a product unless k is 0. With Room 16 and k = 0, they are (4, 4) at
  /// n = 2, (8, 8) at n = 4, and (16, 16) at n = 8, which `fit` takes to (8, 8).
  PAPILIO_DETAIL_ANYWHERE static constexpr Terms terms_of(int n, int k) {
    const Terms before = n == 2 ? Terms{product_bound, 0} : fit(terms_of(n / 2, k % (n / 4)));
    return {before.a + before.b, k == 0 ? before.a + before.b : product_bound};
  }
  /// Halves the larger term until the outputs fit the room.
  PAPILIO_DETAIL_ANYWHERE static constexpr Terms fit(Terms terms) {
    while (terms.a + terms.b > Room) {
      int& larger = terms.a >= terms.b ? terms.a : terms.b;
      larger = halved(larger);
    }
    return terms;
  }
  /// The largest power of two below a bound.
  PAPILIO_DETAIL_ANYWHERE static constexpr int halved(int bound) {
    return bound <= 2 ? 1 : 2 * halved((bound + 1) / 2);
  }

  /// Takes x from [0, From p) to [0, To p), by one conditional subtraction for each halving.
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

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
