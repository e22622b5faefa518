// Plans convolutions.
#pragma once

#include <optional>

#include "convolve/problem.hpp"
#include "runtime/machine.hpp"

namespace papilio::convolve_planner {

struct Plan {
  Arrangement arrangement;
  recipe::Convolution recipe;
  /// The nanoseconds that the planner expects, on one core or on a whole GPU.
  double time;
};

/// For a result that has a cell. Throws if its memory limit is too small.
Plan plan(const ConvolutionProblem& problem, bool keeps_spectra, const Machine& machine);

/// Exact tiles for a part of a job, or for values that take more primes. Some of the limit is taken already.
/// Throws if the rest is too small.
recipe::Convolution plan_again(const recipe::Convolution& like, const math::Convolution& job, int primes,
                               i64 taken_bytes, const Machine& machine);

/// The marks that follow exact tiles.
recipe::Convolution plan_marks(const math::Convolution& job, i64 limit, const Machine& machine);

}  // namespace papilio::convolve_planner
