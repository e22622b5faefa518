// The vector routines of products modulo any number up to 2^64: schoolbook sums, and the explicit CRT.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "papilio/kernel/ring/ring.hpp"

namespace papilio::cpu {

/// Both end in a sum of digits below 2^52, times weights, modulo the number m.
struct Weights {
  static constexpr int max_digits = 5;
  /// A residue, and its quotient by m as the sum of two doubles.
  struct Weight {
    u64 value;
    double high;
    double low;
  };
  math::WordModulus modulus;
  Weight of[max_digits];
};

/// `count` coefficients of a result, of 4 bytes or of 8.
struct CoefficientRun {
  void* data;
  bool are_short;
  i64 stride;
  i64 count;
};

/// As in math::RowOfCells::term. The weight after those of the planes is that of the multiples of their
/// product.
struct Crt {
  Weights weights;
  int planes;
  double reciprocals[Weights::max_digits];
  double bias;
};

/// Coefficient k is the sum of b[j] a[k + `terms` - 1 - j]. Outside [begin, end), a is zero and is not read.
struct SchoolbookRun {
  /// The most coefficients of one call.
  static constexpr i64 max_count = 512;
  static constexpr i64 max_terms = 256;

  const Weights* weights;
  int limbs;
  int limb_bits;
  /// Residues. Both may be read a packet past their ends.
  const u64* a;
  const u64* b;
  i64 terms;
  i64 begin;
  i64 end;
};

struct ProductRoutines {
  void (*reduce)(u64* words, i64 count, const math::WordModulus& modulus);
  /// The digits of each plane lie `apart`, and may be read a packet past their end.
  void (*join)(const Crt& crt, const u64* digits, i64 apart, const CoefficientRun& out);
  /// Null without a fused multiply-add.
  void (*sum)(const SchoolbookRun& sums, const CoefficientRun& out);
};

PAPILIO_FOR_EACH_ISA(ProductRoutines product_routines())

}  // namespace papilio::cpu
