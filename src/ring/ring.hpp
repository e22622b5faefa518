// What the butterflies need of a ring, and what the rest of the library needs to know of one.
#pragma once

#include "base/lane.hpp"

namespace papilio::math {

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
};

/// A ring's place in ring/list.hpp.
enum class RingId : int {};

/// The primes of a transform and its machine, for the choice of a ring.
struct FieldNeeds {
  /// The bit length and the lowest word of the largest prime.
  int prime_bits;
  u64 prime;
  bool is_cpu;
  bool has_fma;
};

/// The defaults of an entry in ring/list.hpp. An entry also has `point_bytes`, the size of an element in
/// memory. That of a field has `serves(needs)`, and `constants(prime)`, which makes its Constants from
/// PrimeNumbers. The second is a template because kernels cannot include the host's arithmetic.
struct RingEntry {
  /// The Ring that a GPU's thread runs, or void if only CPUs use this entry.
  using OnGpu = void;
  /// Whether a file in ntt/cpu/ defines `ring_routines` for this entry.
  static constexpr bool has_cpu_routines = true;
  static constexpr bool is_field = true;
  /// Twiddle tables hold residues times 2 to this power: Montgomery's form, unless it is 0.
  static constexpr int montgomery_bits = 0;
  /// Whether twiddle tables hold doubles within p / 2 of zero, in place of words.
  static constexpr bool has_double_twiddles = false;
  /// The root of order 16 that the butterflies have built in, or 0 if they take it from the Constants.
  static constexpr u64 fixed_root = 0;
};

}  // namespace papilio::math
