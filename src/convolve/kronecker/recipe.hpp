// Exact convolution on many short axes, by Kronecker substitution. Both inputs are laid out with the strides
// of the full result, so that one convolution along a single axis gives it. Tiles would instead be a power of
// two on each axis, and have long rows: 4^7 x 64 cells, 2187 times, for two arrays of 3^8.
#pragma once

#include "convolve/exact/recipe.hpp"

namespace papilio::recipe {

struct Kronecker : Method {
  /// The recipe along one axis, after those of the batch. Its arrays are dense.
  ExactTiles line{};

  static bool serves(const Request& request) {
    return ExactTiles::serves(request) && request.job.boundary == math::Boundary::zero;
  }
};

std::ostream& operator<<(std::ostream& stream, const Kronecker& convolution);
/// Only a CPU's planner chooses it.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Kronecker& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::Kronecker& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
