// What a pass kernel is specialised on, and what it takes as arguments.
//
// A launch works on a flat array: all transforms of a batch, or all tiles of a convolution, one after
// another. A block holds a tile of 2^tile_bits of its points: 16 for each thread, or 8 in a 256-bit field.
// The `low_bits` lowest bits of an index in the tile are those of the flat index; its other bits lie together
// from `high_position` up; and the block's number fills the bits that remain. So every map from tile to
// memory is a sum over the bits of the index, and a thread reaches its points from one base by offsets that
// all threads share.
//
// Where the lines are the columns of a matrix, the tile's low bits are not the flat index's. Together with
// the block's number they count columns, so a matrix may have any width. In each phase, all of a thread's
// points are in one column.
#pragma once

#include "base/element.hpp"
#include "device/gpu/forms.hpp"

namespace papilio::gpu {

/// log2 of the most points that a thread holds.
inline constexpr int max_thread_bits = 4;

inline constexpr int max_tile_bits = 14;
/// A convolution has up to five splits and five merges, of which the middle two share a phase, and a move at
/// each end.
inline constexpr int max_phases = 11;

// A shape holds only ints (see device/gpu/forms.hpp), so flags and enums are ints too.

struct Action {
  enum : int {
    /// Only moves points, so that global accesses coalesce where a step's own would not.
    move,
    split,
    merge,
    /// Split, multiply by the spectrum, and merge.
    filter,
    /// Split, and write the spectrum.
    spectrum,
  };
};

/// How a phase gets its twiddles: see recipe::TwiddleTable.
struct Table {
  enum : int {
    /// One table holds them all.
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
  /// Which inputs of a split and outputs of a merge have twiddles, as a math::Twiddled, and where those come
  /// from, as a Table.
  int twiddled[2];
  int table;
  /// How many blocks the low table interleaves: a power of two.
  int table_lanes;
  /// A move may take the points in the order of this many low bits reversed.
  int reversed_bits;
  /// If not 0, a move in a matrix gives each warp 8 rows of 4 columns. This is then the tile's `low_bits`.
  int column_bits;
  /// Whether points come from other warps, so that the whole block must wait before this phase.
  int crosses_warps;
  /// What each bit of the number of a thread's point adds to its index in the tile, and in bytes to its
  /// address in shared memory.
  int offsets[max_thread_bits];
  int shared_offsets[max_thread_bits];
};

/// The source or the sink of a pass.
struct End {
  /// Whether it is the cells of an image, cut into tiles. Otherwise it is points on lines.
  int is_image = 0;
  /// The Type of an image's cells, or of a field's integers.
  int type = 0;
  /// The points of a line are in bit-reversed order.
  int reversed = 0;
  /// A line holds only some of a transform's points: see Window.
  int is_window = 0;
  /// The points come from the first pass of a gpu::Fusion, or go to its second.
  int in_registers = 0;
};

/// The most axes of a convolution on a GPU.
inline constexpr int max_image_rank = 16;

struct ImageGuard {
  enum : int {
    none,
    one_item,
    /// A tile has several items, each with its own peaks.
    side_by_side,
  };
};

/// What the innermost pass of a bank does with whole spectra.
struct ImageBank {
  enum : int {
    none,
    /// It writes those of the signal's tiles, or multiplies one by a filter's and merges.
    of_signal,
    /// It writes those of the signal's tiles, or merges a sum of their products.
    of_sums,
  };
};

/// Which of the guard's kernels has the shape: see convolve/guard/gpu/sieve.hpp.
struct ImageReview {
  enum : int { alone, sieve, after_sieve };
};

struct ImageShape {
  /// How many axes a tile spans.
  int rank;
  /// In a right-angle convolution, a point's two parts are real cells from the two halves of the first axis.
  /// Otherwise they are the parts of one complex cell.
  int right_angle;
  /// The source has a boundary other than zero.
  int extends;
  /// Subnormal numbers are flushed to zero.
  int flushes;
  /// The pass before this one may have left out the columns that hold only zeros.
  int pruned;
  /// The tiles are those of an exact convolution, whose results are rounded by the kernel::Rounding that
  /// follows.
  int exact;
  int rounding;
  /// The pass records peaks for the guard, as an ImageGuard; and only those of a spectrum if it `is_filter`.
  int guard;
  int is_filter;
  /// The filter's Type, for the guard's review.
  int filter_type;
  /// An ImageReview.
  int review;
  /// A block runs only if its tile has been asked for.
  int is_gated;
  /// A stencil leaves out the NaNs of the source, and scales its sums up for them.
  int interpolates;
  /// An ImageBank.
  int bank;
  /// The source is a filter, and a tile has a piece of it, which is one step long.
  int is_piece;
  /// The axis along which each bit of the number of a thread's point runs, in the source and in the sink.
  int bit_axes[2][max_thread_bits];
};

struct PassShape {
  int tile_bits;
  int low_bits;
  int root_exponent;
  /// The flat array may end inside a block's tile.
  int partial;
  /// Whether the pass reads the caller's words, which it must first reduce, and whether it writes canonical
  /// residues.
  int admits;
  int canonical;
  /// The lines are the columns of a matrix.
  int in_columns;
  /// Whether a launch has several flat arrays, called groups, and whether each has a prime of its own.
  int grouped;
  int many_primes;
  /// Neighbouring blocks take the same tile of each part of a transform: see recipe::Pass::together.
  int in_parts;
  /// Each prime's tables are followed by those for its merges, which have the inverse root.
  int has_inverses;
  /// The spectrum stays in the registers of a gpu::Fusion.
  int holds_spectrum;
  /// A transform has the points of a warp, over 2 to this power.
  int short_bits;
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
          .split = action != Action::move && action != Action::merge &&
                   (action != Action::filter || shape.image.bank == 0),
          .merge = action == Action::merge || action == Action::filter,
          .postprocess = false,
          .store = index + 1 == shape.phase_count && action != Action::spectrum};
}

inline constexpr Type any_type = Type(-1);

/// The Case of images that are not flushed, and whose arrays have these types.
template <Type Source, Type Sink = any_type, Type Filter = any_type>
struct UsualTypes {
  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    return all_of(pinned(shape.image.flushes, 0), Source == any_type || pinned(shape.source.type, Source),
                  Sink == any_type || pinned(shape.sink.type, Sink),
                  Filter == any_type || pinned(shape.image.filter_type, Filter));
  }
};

/// The same, with a rank.
template <int Rank, Type Source = any_type, Type Sink = any_type, Type Filter = any_type>
struct UsualImage {
  static constexpr int rank = Rank;
  static constexpr bool has_types = Source != any_type || Sink != any_type;

  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    return all_of(pinned(shape.image.rank, Rank), UsualTypes<Source, Sink, Filter>::pin(shape));
  }
};

/// A pinned rank would come too late: an object that holds the form and an array for each axis stays in
/// memory until the indices are constants, and till then no member of the shape is one.
template <class Form>
concept KnowsRank = requires { Form::Known::rank; };

template <class Form>
PAPILIO_KERNEL int rank_of(const Form& form) {
  if constexpr (KnowsRank<Form>) {
    return Form::Known::rank;
  } else {
    return form.shape.image.rank;
  }
}

/// The size of an array with an entry for each axis of the image.
template <class Form>
inline constexpr int axis_slots = max_image_rank;
template <class Form>
  requires(Form::is_fixed)
inline constexpr int axis_slots<Form> = math::max(1, Form::shape.image.rank);
template <KnowsRank Form>
inline constexpr int axis_slots<Form> = Form::Known::rank;

template <class Form, class Body>
PAPILIO_KERNEL void for_each_axis(const Form& form, Body body) {
  if constexpr (Form::is_fixed) {
    Form::template repeat<axis_slots<Form>>(body);
  } else if constexpr (KnowsRank<Form>) {
    static_for<axis_slots<Form>>(body);
  } else {
    for (int axis = 0; axis < form.shape.image.rank; ++axis) body(axis);
  }
}

/// Gives `body()`, which reads or writes one cell. Where the type is data, all cells share one copy of it.
template <class Form, class Body>
PAPILIO_KERNEL auto on_cell(Body body) {
  if constexpr (Form::is_fixed || requires { requires Form::Known::has_types; }) {
    return body();
  } else {
    return Variable<PassShape>::apart(body);
  }
}

// Strides and offsets count bytes.

/// Each line has `blocks` transforms. Point x of number j is element x + `offset` + j `step` of the line, if
/// that is in [0, `length`) and x is at least `first`. Absent points load as zeros, and are not stored.
struct Window {
  u32 blocks = 1;
  i64 step = 0;
  i64 offset = 0;
  i64 length = 0;
  i64 first = 0;
};

/// In a convolution over a field, transform t of group g takes the spectrum whose number is
/// g `group_stride` + (t / `sharing` % `count`) `item_stride`.
struct Spectra {
  void* data;
  i64 group_stride;
  i64 item_stride;
  u32 sharing;
  u32 count;
};

struct Lines {
  char* data;
  i64 item_stride;
  i64 point_stride;
  i64 group_stride;
  /// A point's number is masked with this, so that a short line repeats. It does that 2^`repeat_bits` times.
  i64 mask;
  int repeat_bits;

  /// What each bit of the number of a thread's point adds to its address, and to its place in its transform.
  i64 offsets[max_thread_bits];
  i64 point_offsets[max_thread_bits];
  Window window;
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
  /// If not 0, blocks count down from this tile, since the launch before left the array's end in cache.
  u32 last_tile;
  /// The columns of a matrix, and how many of the pass's transforms each column has.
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
  Spectra spectra;
  /// A product over a field multiplies each spectrum by itself instead.
  bool squares;
  Twiddles twiddles[max_phases];
  Lines in;
  Lines out;
};

}  // namespace papilio::gpu
