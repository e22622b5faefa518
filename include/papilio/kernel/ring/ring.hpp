// What the butterflies need of a ring.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

/// A modulus of one word, with what the library needs to reduce other integers by it.
struct WordModulus {
  /// 0 stands for 2^64.
  u64 value;
  /// With d = value 2^shift in [2^63, 2^64), the reciprocal is floor((2^128 - 1) / d) - 2^64.
  u64 reciprocal;
  int shift;
};

/// A ring's arithmetic on one lane type. Memory holds Values. Inside a butterfly they are Lazy: unreduced, in
/// a range that the ring follows at compile time.
///
/// In some rings a butterfly takes only "narrow" inputs, from a smaller range than its outputs have. A
/// product with a twiddle is narrow, and such a ring has `narrow(value)` for the input that is not
/// multiplied. Odd radices also take `add`, `zero`, `add_cosine<N, K>` and `add_sine<N, K>`, as in
/// ComplexRing.
template <class R>
concept Ring =
    requires(const R ring, typename R::Value value, typename R::Twiddle twiddle, typename R::Lazy lazy) {
      R::is_field;
      lazy = ring.lift(value);
      lazy = ring.multiply(value, twiddle);
      // Takes (a, b) to (a + r^K b, a - r^K b), for the ring's fixed root r of order N.
      ring.template butterfly<4, 1>(lazy, lazy);
      // Prepares input 0, which reaches every output with the factor 1. A ring may add a multiple of the
      // prime to it, so that no output is negative.
      lazy = ring.lead(lazy);
      value = ring.reduce(lazy);
      value = ring.product(value, twiddle);
    };

/// A prime field. Its modulus comes at run time, in its Constants.
template <class R>
concept FieldRing = Ring<R> && requires(const R ring, typename R::Value value, typename R::Value (&words)[2],
                                        const typename R::Constants& constants) {
  R(constants);
  // Takes any words to narrow values of the same residues.
  ring.admit(words);
  // Gives the word that is the least residue.
  value = ring.canonical(value);
  // Multiplies two entries of twiddle tables into a third, and makes such an entry of an admitted value.
  value = ring.combine(value, value);
  value = ring.twiddle_of(value);
  // The entry that has the residue of a narrow value. In Montgomery's form, it stands for that over the
  // radix.
  value = ring.as_twiddle(value);
};

}  // namespace papilio::math
