// The shared memory in which a block of a GPU does sliding sums.
#pragma once

#include "convolve/sliding/recipe.hpp"

namespace papilio::recipe {

struct BlockTile {
  explicit BlockTile(const SlidingSums& convolution);

  Type real;
  /// The rows of a tile.
  int run;
  bool is_short;
  int threads;
  /// How many blocks should fit one multiprocessor together.
  int resident_blocks = 2;
  /// Down the columns and along the rows: whether the factor is summed as a box.
  std::array<bool, 2> boxes{};
  i64 pitch;
  i64 cells;
  i64 shared_bytes;
};

}  // namespace papilio::recipe
