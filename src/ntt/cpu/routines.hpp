// The vector routines of fields: steps, element-wise arithmetic, and gathering and scattering elements.
#pragma once

#include "network/cpu/routines.hpp"
#include "ntt/elementwise/cells.hpp"
#include "ring/list.hpp"

namespace papilio::cpu {

/// Elements of the caller's array: rows of points, each of which has some items.
struct Patch {
  struct Axis {
    i64 extent;
    i64 stride;
  };
  void* data;
  i64 offset;
  Axis rows;
  Axis points;
  Axis items;
  /// Whether the indices of the rows and of the points are bit-reversed.
  bool reversed;
};

/// A dense copy of a patch. Its points may have more items, which are zero.
struct PatchCopy {
  void* data;
  i64 row_stride;
  i64 items;
};

/// The routines that move field elements of one size.
struct StageRoutines {
  /// Copies a patch of any integer type into a tile, as words that have the same residues.
  void (*gather)(const Patch& patch, Type type, const math::WordModulus& modulus, const PatchCopy& tile);
  void (*scatter)(const Patch& patch, const PatchCopy& tile);
  /// Does part `part` of `parts` of the bit reversal of the points of a patch of one row.
  void (*reverse)(const Patch& patch, i64 part, i64 parts);
};

/// Dense runs of elements, for an operation up to `multiply`. The step of b is 1, or 0 if it is one element.
struct Operands {
  const void* a;
  const void* b;
  i64 b_step;
  void* out;
  i64 count;
};

struct FieldRoutines {
  int lanes;
  StepRoutines (*step)(int radix, math::Twiddled twiddled);
  /// The routines of a step that has a `carried` table.
  StepRoutines carrying;
  /// The last step, where its stride is not a whole number of packets.
  StepRoutines leaf;
  /// Element-wise arithmetic. The count must be a multiple of `lanes`.
  void (*map)(math::CellOperation operation, const void* constants, const Operands& operands);
};

PAPILIO_FOR_EACH_ISA(template <math::RingId Id> FieldRoutines ring_routines())
PAPILIO_FOR_EACH_ISA(template <class Word> StageRoutines stage_routines())

const FieldRoutines& field_routines(Isa isa, math::RingId ring);

}  // namespace papilio::cpu
