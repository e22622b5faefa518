// What the rest of the library needs to know of a ring.
#pragma once

#include "papilio/kernel/ring/ring.hpp"

namespace papilio::math {

/// A ring's place in ring/list.hpp.
enum class RingId : int {};

/// The primes of a transform and its machine, for the choice of a ring.
struct FieldNeeds {
  /// The bit length and the lowest word of the largest prime.
  int prime_bits;
  u64 prime;
  bool is_cpu;
  bool has_fast_doubles;
};

/// The defaults of an entry in ring/list.hpp. An entry also has `point_bytes`, the size of an element in
/// memory. That of a field has `serves(needs)`, and `constants(prime)`, which makes its Constants from
/// PrimeNumbers. The second is a template because kernels cannot include the host's arithmetic.
struct RingEntry {
  /// The Ring that a GPU's thread runs, or void if only CPUs use this entry.
  using OnGpu = void;
  /// Whether a file in ntt/cpu/ defines `ring_routines` for this entry.
  static constexpr bool has_cpu_routines = true;
  /// Whether those are compiled only for AVX-512 IFMA, so that the entry serves no other machine.
  static constexpr bool needs_ifma = false;
  static constexpr bool is_field = true;
  /// Twiddle tables hold residues times 2 to this power: Montgomery's form, unless it is 0.
  static constexpr int montgomery_bits = 0;
  /// Whether twiddle tables hold doubles within p / 2 of zero, in place of words.
  static constexpr bool has_double_twiddles = false;
  /// The root of order 16 that the butterflies have built in, or 0 if they take it from the Constants.
  static constexpr u64 fixed_root = 0;
};

}  // namespace papilio::math
