// The shape of the tile in which a block of a GPU takes Toeplitz products.
#pragma once

#include "papilio/kernel/target.hpp"

namespace papilio::math {

/// One product of matrices takes 4 rows of 8 cells, for each of 8 patches that lie side by side, to their
/// terms in 2 rows of 8 results. A filter's rows go in groups of 4, and its columns in chunks of 8.
struct ToeplitzBlock {
  static constexpr int threads = 128;
  static constexpr int columns = 128;
  /// The bytes of one plane of the filter's matrix, for one group and chunk.
  static constexpr int matrix_bytes = 512;
  /// A warp's sums are this many pairs of rows, which lie 4 rows apart. Wide cells need three times as many
  /// sums.
  PAPILIO_DETAIL_ANYWHERE static constexpr int pairs(bool is_wide) { return is_wide ? 6 : 16; }
};

}  // namespace papilio::math
