// The vector routines of sliding sums. Buffers hold lanes of one type, and their offsets count bytes.
#pragma once

#include <cstddef>

#include "convolve/cell.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Taps in groups. Those of a group lie a pitch apart, so that the sums of a band share their loads. Groups
/// are summed in chains, whose totals are then added.
struct TapGroups {
  /// How many groups of 1 to 7 taps a chain has. They follow each other in that order.
  struct Chain {
    int groups[7];
    int longest;
  };
  const Chain* chains;
  int chain_count;
  /// The offset of each group's first tap, and all weights in turn.
  const i64* offsets;
  const void* weights;
  /// If not, each group has one tap.
  bool are_in_groups;
};

/// A band of rows that is prefetched during some work, unless it is null.
struct RowsAhead {
  const char* first = nullptr;
  i64 stride = 0;
  i64 row_bytes = 0;
};

/// Eight rows of sums, times `scale`. They may take the place of the first cells.
struct Band {
  const std::byte* cells;
  i64 pitch;
  std::byte* sums;
  i64 sum_pitch;
  /// The cells in a row: at least a vector, and in place whole vectors.
  i64 width;
  double scale;
  RowsAhead ahead;
  /// A second factor, along the lines, whose groups have one tap each. The first one's sums pass through
  /// `between`. They have `halo` more cells, and before those `lead` that only serve to align its loads.
  struct Across {
    const TapGroups* taps = nullptr;
    i64 halo = 0;
    std::byte* between = nullptr;
    i64 pitch = 0;
    i64 lead = 0;
  } across{};
};

/// Rows in a buffer, of which the first `width` cells count.
struct Lines {
  std::byte* cells;
  i64 pitch;
  i64 rows;
  i64 width;
};

/// All but `sum_band` leave each sum in the place of its first term.
struct LaneRoutines {
  /// Returns true only if all sums are finite.
  bool (*sum_band)(const Band& band, const TapGroups& taps);
  /// Along lines. A group's taps lie a vector apart.
  void (*sum_lines)(const Lines& lines, const TapGroups& taps);
  /// The sums of `taps` rows; and of `taps` cells that lie `pixel` cells apart.
  void (*box_rows)(const Lines& lines, i64 taps);
  void (*box_lines)(const Lines& lines, i64 taps, i64 pixel, std::byte* scratch);
};

/// What a tile's signal has been seen to hold, before any factor.
struct Seen {
  /// The largest finite magnitude.
  double peak = 0;
  bool has_nonfinite = false;
};

/// Rows of the signal, to be converted and multiplied by `factor`. A null row holds the fill.
struct Reading {
  static constexpr i64 outside = i64{1} << 63;
  const char* const* rows;
  /// The offset of each cell from its row's address, or `outside` for the fill. Cells [begin, end) lie
  /// densely from the offset `dense` on, and have no entry.
  const i64* places;
  i64 begin;
  i64 end;
  i64 dense;
  double fill;
  double factor;
};

/// Rows of the result, which get sums times `scale`.
struct Writing {
  char* first;
  i64 row_stride;
  /// The strides of a pixel and of its channels, and how many it has.
  i64 pixel_stride;
  i64 channel_stride;
  i64 channels;
  bool is_dense;
  double scale;
  kernel::Rounding rounding;
  bool may_saturate;
  /// Only cells of a float type that are not finite are written.
  bool repairs;
};

struct Misfits {
  i64 saturated = 0;
  bool has_nan = false;
};

struct SlidingRoutines {
  /// It does not note integers of up to 16 bits.
  using Read = void (*)(const Reading& reading, const Lines& to, Seen& seen);
  using Write = void (*)(const Lines& from, const Writing& writing, Misfits& misfits);
  LaneRoutines (*of_lanes)(Type lanes, bool is_box);
  Read (*reader)(Type signal, Type lanes);
  Write (*writer)(Type lanes, bool in_doubles, Type result);
};

PAPILIO_FOR_EACH_ISA(LaneRoutines lane_routines(Type lanes, bool is_box))
PAPILIO_FOR_EACH_ISA(SlidingRoutines::Read reader_of(Type signal, Type lanes))
PAPILIO_FOR_EACH_ISA(SlidingRoutines::Write writer_of(Type lanes, bool in_doubles, Type result))
PAPILIO_FOR_EACH_ISA(SlidingRoutines sliding_routines())

}  // namespace papilio::cpu
