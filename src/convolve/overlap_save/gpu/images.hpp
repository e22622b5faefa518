// What the passes of a convolution know of its arrays. Strides and offsets count bytes.
#pragma once

#include "convolve/exact/gpu/state.hpp"
#include "convolve/guard/gpu/peaks.hpp"
#include "convolve/job.hpp"
#include "network/gpu/shape.hpp"

namespace papilio::gpu {

/// The words at the start of a workspace: the flag that tells of a pending cell, a counter for each tile
/// that is under repair at once, and the flag that cancels the repair.
inline constexpr int flag_words = 32;
inline constexpr int cancel_flag = flag_words - 1;

static_assert(max_image_rank == math::max_block_axes);

/// One array, as the pass that reads or writes it sees it.
struct Image {
  /// Cell 0 of tile t is the array's origin + t * step. Those in [begin, end) are present, from a tile's
  /// `first` on.
  struct Axis {
    i64 origin;
    i64 stride;
    i64 begin;
    i64 end;
    int first;
  };
  char* data;
  /// What each bit of the number of a thread's point adds: in bytes, and in cells of its axis.
  i64 offsets[max_thread_bits];
  int steps[max_thread_bits];
  i64 half_offset;
  /// The factor of each half, in both precisions: a GPU would convert it again for each cell.
  float factors32[2];
  double factors64[2];
  Axis axes[math::max_block_axes];
};

struct Images {
  struct Axis {
    /// The source's extent.
    i64 extent;
    u32 tiles;
    u32 step;
    /// A tile's cells on this axis, and the lowest bit that they have in a point's number.
    int cells;
    int shift;
    int is_per_item;
  };
  /// The axes that a tile spans, and then those of the batch.
  Axis axes[math::max_block_axes];
  int batch_axes;
  /// Tiles are numbered filter by filter, with `filter_tiles` for each. That is 0 if there is only one
  /// filter.
  u32 first_tile;
  u32 filter_tiles;
  u32 first_filter;
  void* spectra;
  /// For a bank: the spectra of the signal's tiles or of the sums, and under a guard their peaks.
  void* signal_spectra;
  const TilePeaks* signal_peaks;
  /// The pass that writes a spectrum clears the flags, unless this is null.
  u32* flags;
  /// Under a guard: the peaks of each item of each tile from `first_tile` on, and of each filter's spectrum
  /// from `first_filter` on. A point's item is in its lowest `item_bits`.
  TilePeaks* peaks;
  u32* spectrum_peaks;
  int item_bits;
  /// With `is_gated`: no tile runs unless `any_gate` is set, and tile t only if word t of any `gates` is too.
  const u32* any_gate;
  const u32* gates;
  /// Only the signal's passes of exact tiles use these.
  TileStates tile_states;

  /// Columns from `live_columns` on hold only zeros. A pass that leaves those out has the `column_mask` as
  /// its `idle_mask`, and else 0.
  u32 live_columns;
  u32 column_mask;
  u32 idle_mask;

  math::Boundary boundary;
  math::Complex<double> fill;
  Image source;
  Image result;
};

}  // namespace papilio::gpu
