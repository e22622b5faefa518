// What the passes of a convolution know of its arrays. Strides and offsets count bytes.
#pragma once

#include "convolve/exact/gpu/state.hpp"
#include "convolve/job.hpp"
#include "network/gpu/shape.hpp"

namespace papilio::gpu {

/// The flag that tells of a non-finite cell, a counter for each crew of the mender, and the flag that cancels
/// it.
inline constexpr int flag_words = 32;
inline constexpr int cancel_flag = flag_words - 1;

static_assert(max_image_rank == math::max_block_axes);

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
    /// Of the source.
    i64 extent;
    u32 tiles;
    u32 step;
    /// Of a tile: its cells, and where they lie in the flat index.
    int cells;
    int shift;
    int is_per_item;
  };
  /// Those that a tile spans, and then those of the batch.
  Axis axes[math::max_block_axes];
  int batch_axes;
  /// Tiles are numbered filter by filter. If there is only one, `filter_tiles` is 0.
  u32 first_tile;
  u32 filter_tiles;
  u32 first_filter;
  void* spectra;
  /// The pass that writes a spectrum clears them, unless this is null.
  u32* flags;
  /// For the signal of exact tiles.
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
