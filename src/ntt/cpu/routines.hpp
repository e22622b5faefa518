// The vector routines of fields: butterflies, their twiddles, element-wise arithmetic, and moving elements.
#pragma once

#include "network/cpu/routines.hpp"
#include "ntt/elementwise/cells.hpp"
#include "ring/list.hpp"

namespace papilio::cpu {

/// The largest radix, which is that of the leaves: the blocks of the last step. A row of twiddles has this
/// many entries, whatever the radix.
inline constexpr int field_leaf = 16;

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
  /// Transposes `count` matrices that have a row for each lane, and `length` elements in a row, a multiple of
  /// the lanes. Element 0 takes them there, and element 1 takes them back.
  void (*transpose[2])(const void* from, void* to, i64 length, i64 count);
};

/// The inputs or the outputs of some butterflies. Row i of block b starts at element b `block` + order[i]
/// `row`.
struct Rows {
  void* data;
  i64 row;
  i64 block;
  const int* order;
  /// If not 0, this many bits of b are reversed first.
  int reversed_bits = 0;
  /// Whether a step by lanes transposes these rows in registers, so that each lane has a leaf of one line.
  bool transposes = false;
};

/// One step on the blocks from `first` on. Each has a butterfly for each packet of its rows.
struct Butterflies {
  const void* constants;
  Rows from;
  Rows to;
  i64 first;
  i64 count;
  /// The elements of a row. Where they are not whole packets, the last packet overlaps the one before, so the
  /// step cannot work in place.
  i64 width;
  /// The elements from one packet to the next.
  i64 column_step;
  /// The first block's row of twiddles, and the bytes to the next one's.
  const void* twiddles;
  i64 twiddle_stride;
  math::Twiddled twiddled;
  int radix;
  /// Whether the inputs are the caller's words, and whether the outputs become canonical.
  bool admits;
  bool finishes;
  /// Whether they go past the caches. They must then be aligned packets.
  bool streams;
  /// What each butterfly prefetches a part of, and how many parts.
  Prefetch* ahead;
  int prefetches;
};

/// The forms of twiddles. A step reads those that all lanes share, and a step by lanes reads a packet for
/// each.
enum class TwiddleForm { entries, shared, by_lanes };

/// `count` entries of a table, each times an entry of a row.
struct TwiddleProducts {
  const void* table;
  /// The index into the table is masked with this, so that a short one repeats.
  i64 mask;
  const void* row;
  /// Whether packet k takes entry k of the row in all its lanes. Otherwise entry k does. Both repeat the row.
  bool spreads;
  i64 count;
  TwiddleForm form;
  void* out;
};

/// Dense runs of elements for a math::CellOperation from `add` to `dot`. The step of an input is 1, or 0 if
/// it is one element.
struct Operands {
  const void* inputs[3] = {};
  i64 steps[3] = {};
  /// For `dot`, a packet of partial sums.
  void* out = nullptr;
  i64 count;
  /// Whether the inputs outgrow the cache.
  bool prefetches = false;
  /// For `power`, an exponent above 1. For `invert`, p - 2, and room for `count` elements.
  const math::WideWord* exponent = nullptr;
  void* scratch = nullptr;
};

/// Every count of elements is a multiple of the lanes. `constants` are the ring's.
struct FieldRoutines {
  using Step = void (*)(const Butterflies& butterflies);

  int lanes;
  /// The bytes of a twiddle, in each TwiddleForm.
  int twiddle_bytes[3];
  /// By whether they merge and whether they have twiddles, and then by log2 of the radix, less 1.
  Step steps[2][2][4];
  /// A split and a merge of radix 16, in which each lane has twiddles of its own.
  Step steps_by_lanes[2];
  /// Takes words to the entries of twiddle tables.
  void (*make_entries)(const void* constants, void* words, i64 count);
  void (*multiply_twiddles)(const void* constants, const TwiddleProducts& products);
  /// `power`, `invert` and `multiply_spectra` take a multiple of this many elements.
  int group;
  /// Returns false, and writes nothing, if it was to invert a zero.
  bool (*map)(math::CellOperation operation, const void* constants, const Operands& operands);
  /// Multiplies the ring's values, and divides by Montgomery's radix if it has one. The products are narrow.
  void (*multiply_spectra)(const void* constants, void* into, const void* by, i64 count);
};

PAPILIO_FOR_EACH_ISA(template <math::RingId Id> FieldRoutines ring_routines())
namespace ifma_target {
template <math::RingId Id>
FieldRoutines ring_routines();
}
PAPILIO_FOR_EACH_ISA(template <class Word> StageRoutines stage_routines())

const FieldRoutines& field_routines(Isa isa, math::RingId ring);
const StageRoutines& stage_routines(Isa isa, i64 point_bytes);

}  // namespace papilio::cpu
