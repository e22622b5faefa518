// A convolution whose result lies across its signal, as a row-major result does across Fortran's order. Each
// row of a tile then goes to a column, and where columns are a power of two apart, all its cells fall into
// one set of a CPU's cache. So another method leaves the sums of a block in the workspace, which is then
// transposed.
#pragma once

#include "convolve/recipe.hpp"

namespace papilio::recipe {

struct Convolution;

struct Transposed : Method {
  /// The recipe that gives the sums of one block.
  std::shared_ptr<const Convolution> block_sums{};

  static bool serves(const Request& request) { return request.has_float_sums() && !request.job.in_doubles; }
};

std::ostream& operator<<(std::ostream& stream, const Transposed& convolution);
/// Only a CPU's planner chooses it.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Transposed& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::Transposed& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
