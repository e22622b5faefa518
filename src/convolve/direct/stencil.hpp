// The shape of the tile in which a block of a GPU does direct sums.
#pragma once

namespace papilio::math {

/// A block reads `columns` cells of each of `rows` rows, and of those that a piece of the filter adds. Along
/// a single axis, each of those rows goes on where the one before it ends.
struct Stencil {
  static constexpr int columns = 128;
  static constexpr int rows = 32;
  /// A thread has this many cells of one column.
  static constexpr int thread_rows = 16;
  static constexpr int threads = columns * rows / thread_rows;
  static constexpr int max_piece_rows = 11;
  static constexpr int max_piece_columns = 23;
};

}  // namespace papilio::math
