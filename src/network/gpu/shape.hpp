// What a pass kernel is specialised on, and what it takes as arguments.
//
// A launch works on a flat array: all transforms of a batch, or all tiles of a convolution, one after
// another. A block holds a tile of 2^tile_bits of its points, 16 to a thread, or 8 wide ones. The low bits of
// an index in the tile are the low bits of the flat index; its other bits lie together higher up; and the
// block's number fills the bits that remain. So every map from tile to memory is a sum over the bits of the
// index, and a thread reaches its points from one base by offsets that all threads share.
//
// Where the lines are the columns of a matrix, the tile's low bits are not the flat index's. They count on
// from the block's number, through the lines first, so a matrix may have any width. In each phase a thread
// keeps to one of them.
#pragma once

#include "base/element.hpp"
#include "device/gpu/forms.hpp"

namespace papilio::gpu {

inline constexpr int max_thread_bits = 4;

inline constexpr int max_tile_bits = 14;
/// Five steps each way, the middle one once, and a move at each end.
inline constexpr int max_phases = 11;

// Shapes hold ints alone, so that one can be spelt as a list of template arguments.

struct Action {
  enum : int {
    /// No arithmetic: it keeps global accesses contiguous where a step's own would not be.
    move,
    split,
    merge,
    /// Split, multiply by the spectrum, and merge.
    filter,
    /// Split, and write the spectrum.
    spectrum,
  };
};

struct Table {
  enum : int {
    full,
    /// Each thread multiplies out its own twiddles from two short tables.
    product,
    /// Neighbouring threads, in one block of the step, multiply out one twiddle each.
    shared_product,
  };
};

/// Each thread reads its points, works on them and writes them. The first phase reads from the source, the
/// last writes to the sink, and the rest is shared memory.
struct Phase {
  /// log2 of a thread's points.
  int thread_bits;
  int action;
  /// The butterflies run over bits [position, position + bits) of the index in the tile.
  int position;
  int bits;
  /// A math::Twiddled.
  int twiddled;
  int table;
  /// How many blocks the low table interleaves.
  int table_lanes;
  /// A move may take the points in the order of this many low bits reversed.
  int reversed_bits;
  /// Or, in a matrix whose tile has this many low bits, a warp may take 8 rows of 4 columns.
  int column_bits;
  /// Whether points come from other warps, so that the whole block must wait before this phase.
  int crosses_warps;
};

/// One end of a pass.
struct End {
  /// Cells of an image, cut into tiles; or else points on lines.
  int is_image;
  /// A Type, for images and for integers.
  int type;
  /// The points of a line are in bit-reversed order.
  int reversed;
};

/// The most axes of a convolution on a GPU.
inline constexpr int max_image_rank = 16;

struct ImageShape {
  /// The axes that a tile spans.
  int rank;
  /// The two halves of a point are those of the first axis, or else the parts of a complex cell.
  int right_angle;
  /// The source has a boundary other than zero.
  int extends;
  int flushes;
  /// The pass before this one may have left out the columns that hold only zeros.
  int pruned;
  /// The transform is an attempt on exact tiles, whose results take this kernel::Rounding.
  int exact;
  int rounding;
  /// The axis along which each bit of the number of a thread's point runs, in the source and in the sink.
  int bit_axes[2][max_thread_bits];
};

struct PassShape {
  int tile_bits;
  int low_bits;
  int root_exponent;
  /// The flat array may end inside a block's tile.
  int partial;
  /// Field elements come as the caller's words, and leave in canonical form.
  int admits;
  int canonical;
  /// The lines are the columns of a matrix.
  int in_columns;
  /// A launch has several flat arrays, and each has a prime of its own.
  int grouped;
  int many_primes;
  /// Neighbouring blocks take the parts of a transform by turns.
  int in_parts;
  /// Each prime's tables are followed by those for its merges.
  int has_inverses;
  End source;
  End sink;
  ImageShape image;
  int phase_count;
  Phase phases[max_phases];
};

PAPILIO_KERNEL constexpr int phase_count(const PassShape& shape) { return shape.phase_count; }
PAPILIO_KERNEL constexpr const Phase& phase_of(const PassShape& shape, int index) {
  return shape.phases[index];
}

PAPILIO_KERNEL constexpr Duties duties_of(const PassShape& shape, int index) {
  const int action = shape.phases[index].action;
  return {.radix = 1 << shape.phases[index].bits,
          .load = index == 0,
          .split = action != Action::move && action != Action::merge,
          .merge = action == Action::merge || action == Action::filter,
          .postprocess = false,
          .store = index + 1 == shape.phase_count && action != Action::spectrum};
}

/// The size of an array with an entry for each axis of the image.
template <class Form>
inline constexpr int axis_slots = max_image_rank;
template <class Form>
  requires(Form::is_fixed)
inline constexpr int axis_slots<Form> = math::max(1, Form::shape.image.rank);

template <class Form, class Body>
PAPILIO_KERNEL void for_each_axis(const Form& form, Body body) {
  if constexpr (Form::is_fixed) {
    Form::template repeat<axis_slots<Form>>(body);
  } else {
    for (int axis = 0; axis < form.shape.image.rank; ++axis) body(axis);
  }
}

// Strides and offsets count bytes.

struct Lines {
  char* data;
  i64 item_stride;
  i64 point_stride;
  i64 group_stride;
  /// Of a point's number. Several points may read one element.
  i64 mask;

  /// What each bit of the number of a thread's point adds.
  i64 offsets[max_thread_bits];
};

struct Twiddles {
  const void* low;
  const void* high;
  /// The step's block is (flat index >> shift) & mask.
  int shift;
  u32 mask;
  int low_bits;
};

struct PassArguments {
  /// log2 of the points in one transform.
  int point_bits;
  /// Where in the flat index the tile's bits above `low_bits` lie.
  int high_position;
  i64 total_points;
  /// If not 0, blocks count down from this tile, since the launch before this one left the end in cache.
  u32 last_tile;
  /// For a matrix: its columns, and the transforms that the pass does in each.
  u32 columns;
  u32 rests;
  /// The tiles of each group.
  u32 group_tiles;
  /// With `in_parts`: log2 of the parts of a transform, and the tiles of each.
  int part_bits;
  u32 part_tiles;
  /// The tables of the first prime, which start with its ring's constants, and the bytes to those of the
  /// next.
  const char* tables;
  i64 table_stride;
  /// For a convolution in a field: each group has this many spectra, which its transforms take by turns.
  void* spectra;
  u32 spectrum_count;
  Twiddles twiddles[max_phases];
  Lines in;
  Lines out;
};

}  // namespace papilio::gpu
