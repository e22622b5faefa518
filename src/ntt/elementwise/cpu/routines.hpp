// The vector routines of element-wise work that need no ring, and so serve any modulus.
#pragma once

#include "base/modulus.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Two dense runs of `count` elements, and one for their results.
struct DenseRuns {
  const void* a;
  const void* b;
  void* out;
  i64 count;
};

struct ResidueRoutines {
  /// Adds or subtracts elements of 4, 8 or 32 bytes, given a modulus that is 0 for 2^64 or has their size.
  /// It stops before a packet that may not be canonical, or before a last part of one in a wide field.
  /// Returns the elements that it did.
  i64 (*sum)(bool subtracts, i64 element_bytes, const void* modulus, const DenseRuns& runs);
  /// The residue of the sum of the products of any 32-bit words.
  u64 (*dot)(const math::WordModulus& modulus, const DenseRuns& runs);
};

PAPILIO_FOR_EACH_ISA(ResidueRoutines residue_routines())

inline const ResidueRoutines& residue_routines(Isa isa) { return PAPILIO_ROUTINES(isa, residue_routines()); }

}  // namespace papilio::cpu
