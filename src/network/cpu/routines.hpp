// The vector routines that isa/ compiles once for each instruction set. Only plain data crosses this border.
#pragma once

#include "convolve/cpu/routines.hpp"
#include "convolve/exact/cpu/routines.hpp"
#include "fft/cpu/routines.hpp"
#include "ntt/elementwise/cells.hpp"
#include "ring/butterfly.hpp"

namespace papilio::cpu {

using math::i64;
using math::u64;

/// Of the caches.
inline constexpr i64 line_bytes = 64;
/// The radix of the last step in a field.
inline constexpr int field_leaf = 16;

/// What stays the same for all blocks of a step. The tables are those of network/twiddles.hpp.
struct StepTable {
  math::Twiddled twiddled;
  const void* low;
  const void* high;
  i64 low_blocks;
  i64 blocks;
  int places[16];
  /// For a field, or null: a row of `field_leaf` factors for each block, which repeats along its columns.
  const void* carried;
  /// For a field: the ring's; and whether the step reads the caller's words, and writes canonical ones.
  const void* constants;
  bool admits;
  bool finishes;
  /// For a convolution in a field, or null: the table of the step's merges.
  const StepTable* inverse = nullptr;

  [[nodiscard]] const StepTable& merging() const { return inverse != nullptr ? *inverse : *this; }
};

/// Runs of memory that later work needs. Steps ask for a little with each butterfly, so that fetching it
/// overlaps their arithmetic.
struct Prefetch {
  const char* at = nullptr;
  /// Bytes of this run, and in each.
  i64 left = 0;
  i64 run_bytes = 0;
  i64 stride = 0;
  /// After this one.
  i64 runs = 0;
  /// It follows when they have ended.
  const Prefetch* then = nullptr;
};

/// `count` adjacent blocks of radix x `stride` points, from block number `first`. Of each row of a block,
/// `width` points are worked on. A packet of complex points holds its real parts, then its imaginary parts.
struct Blocks {
  void* data;
  const void* spectrum;
  i64 stride;
  i64 width;
  i64 first;
  i64 count;
  /// For a field's strided steps, or null: the input, which lies as `data` does.
  const void* from = nullptr;
  /// For complex steps, or null.
  Prefetch* ahead = nullptr;
};

using StepRoutine = void (*)(const StepTable&, const Blocks&);

struct StepRoutines {
  StepRoutine split;
  StepRoutine merge;
};

/// The steps of a convolution's tile.
struct TileRoutines {
  int lanes;
  StepRoutines (*step)(int radix, math::Twiddled twiddled);
  /// The last step, of stride 1, leaves the spectrum in an order that only `filter` reads.
  StepRoutine spectrum;
  StepRoutine filter;
  /// Multiplies by a spectrum that lies as the points do, and mirrors them.
  StepRoutine product;
};

struct ComplexRoutines {
  TileRoutines tile;
  RowRoutines rows;
  SumRoutine sum;
};

struct ModularRoutines {
  TileRoutines tile;
  ResidueRoutines residues;
};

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
  /// The numbers of rows and of points are bit-reversed.
  bool reversed;
};

/// A dense copy of a patch. Its points may have more items, which are zero.
struct PatchCopy {
  void* data;
  i64 row_stride;
  i64 items;
};

/// For field elements of one size.
struct StageRoutines {
  /// Converts to words that have the same residues.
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
  /// For a step that has a `carried` table.
  StepRoutines carrying;
  /// The last step, where its stride is not a whole number of packets.
  StepRoutines leaf;
  /// The count is a whole number of packets.
  void (*map)(math::CellOperation operation, const void* constants, const Operands& operands);
};

/// Either may have no routines. Each width is in one instruction set alone.
struct FftChoices {
  FftRoutines native;
  FftRoutines narrow;
};

struct Routines {
  const char* name;
  int vector_bytes;
  ComplexRoutines complex64;
  ComplexRoutines complex128;
  FieldRoutines goldilocks;
  FieldRoutines word31;
  FieldRoutines word60;
  FieldRoutines word62;
  FieldRoutines wide;
  /// It has no lanes where there is no fused multiply-add.
  FieldRoutines float50;
  /// For elements of 4, 8 and 32 bytes.
  StageRoutines stages[3];
  RepairRoutines repair;
  ClipRoutine clip;
  ExactRoutines exact;
  /// For exact tiles. The second has no lanes where doubles are fast.
  ModularRoutines exact_floats;
  ModularRoutines exact_words;
  FftChoices fft64;
  FftChoices fft128;
};

namespace baseline_target {
Routines routines();
}
namespace avx2_target {
Routines routines();
}
namespace avx512_target {
Routines routines();
}

}  // namespace papilio::cpu
