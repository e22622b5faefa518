// The shape of the tile in which a block of a GPU does sliding sums.
#pragma once

namespace papilio::math {

struct SlidingBlock {
  static constexpr int threads = 256;
  /// A thread has this many bytes of sums: a column of the tile, or a run of one of its rows.
  static constexpr int thread_bytes = 128;
  /// Under a dense filter it may have fewer, in a block of fewer threads, so that a small job fills the GPU.
  static constexpr int short_bytes = 32;
  static constexpr int short_threads = 128;
  /// A kernel is compiled for each count of taps up to this. Longer filters go in pieces.
  static constexpr int max_unrolled_taps = 32;
  static constexpr int piece_taps = 16;
};

}  // namespace papilio::math
