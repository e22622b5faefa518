// The limits of the window that a thread of a GPU keeps in registers: see convolve/gpu/column_walk.hpp.
#pragma once

namespace papilio::math {

struct WindowSize {
  static constexpr int max_rows = 7;
  static constexpr int max_columns = 8;
  static constexpr int threads = 128;
};

}  // namespace papilio::math
