// Direct sums for few cells under a long filter, as at a few lags of two long series. Each cell is a dot
// product, with the lanes of a CPU's vectors, or the threads of a GPU, along the filter's rows.
#pragma once

#include "convolve/direct/recipe.hpp"
#include "convolve/walk.hpp"

namespace papilio::recipe {

struct DotProducts : Method {
  /// On a CPU: a tile has some cells of one row of the result, and a piece of the filter is a part of one
  /// row.
  Tiling tiling{};
  /// The pieces of each tile are cut into this many shares for threads to take, however many threads there
  /// are.
  i64 shares = 1;
  /// On a GPU: its window is the tile, and it walks through the filter.
  ColumnWalk walk{};

  static bool serves(const Request& request) { return DirectSums::serves(request); }
};

inline constexpr i64 max_dot_cells = 32;
inline constexpr i64 max_dot_taps = 1024;

std::ostream& operator<<(std::ostream& stream, const DotProducts& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::DotProducts& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::DotProducts& convolution);
}

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::DotProducts& convolution);
}
