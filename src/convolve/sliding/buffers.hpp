// The memory through which the rows of a tile slide on a CPU.
//
// Each factor outside a line has a level, and so have the rows of a dense filter. A level's buffer holds
// slabs: the rows, the planes, and so on, that the levels inside it have summed. It takes in a batch of new
// slabs, sums them with those that it has kept, and keeps the last `filter - 1` for the next batch.
#pragma once

#include "convolve/sliding/recipe.hpp"

namespace papilio::recipe {

/// The rows that are summed at once, and the most taps that one of their loads serves.
inline constexpr int band_rows = 8;
inline constexpr int max_group_taps = 7;
/// The rows that are read from a transposed signal at once, which are a cache line of each column or more.
inline constexpr int transposed_rows = 64;

struct SlidingBuffers {
  SlidingBuffers(const SlidingSums& convolution, i64 lane_bytes);

  struct Level {
    i64 offset;
    i64 slab_bytes;
    i64 batch;
    /// In slabs.
    i64 capacity;
  };
  /// The frame's place of the outermost level.
  int first;
  std::array<Level, math::max_axes + 1> levels;
  /// The images that a dense filter's taps reach. Each has rows of its own, `plane_bytes` after the last
  /// one's.
  i64 planes = 1;
  i64 plane_bytes;
  /// The offsets of the room for a box along the lines, for the place of each cell of a line in the signal,
  /// and for the address of each plane.
  i64 scratch;
  i64 places;
  i64 sources;
  i64 bytes;
};

/// Whether the factor in this place is summed as a box.
bool is_box(const SlidingSums& convolution, int place);
/// Whether the factor along the lines may be summed in bands of rows, even if the rows have no factor.
bool has_line_bands(const SlidingSums& convolution);
/// The most terms that a CPU adds in one chain, or 0 if no chains keep within the bound on errors.
int chain_terms(const SlidingSums& convolution);

}  // namespace papilio::recipe
