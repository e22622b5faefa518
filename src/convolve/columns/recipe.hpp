// Direct sums on a GPU under a filter that fits a thread's registers. They need no tiles, and so suit many
// small images or lines with filters of their own, as in a depthwise layer.
#pragma once

#include "convolve/direct/recipe.hpp"
#include "convolve/walk.hpp"

namespace papilio::recipe {

struct ColumnSums : Method {
  /// Its window is the filter, and it walks through the result.
  ColumnWalk walk{};

  static bool serves(const Request& request) { return DirectSums::serves(request) && may_walk(request.job); }
};

std::ostream& operator<<(std::ostream& stream, const ColumnSums& convolution);
/// Only a GPU's planner chooses it.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const ColumnSums& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::ColumnSums& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
