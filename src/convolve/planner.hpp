// Plans convolutions.
#pragma once

#include <optional>

#include "convolve/problem.hpp"
#include "recipe/machine.hpp"

namespace papilio::convolve_planner {

struct Plan {
  Arrangement arrangement;
  recipe::Convolution recipe;
};

/// For a result that has a cell. Throws if its memory limit is too small.
Plan plan(const Request& request, bool keeps_spectra, const recipe::Machine& machine);

/// Exact tiles for a part of a job, or for values that take more primes. Some of the limit is taken already.
/// Throws if the rest is too small.
recipe::Convolution plan_again(const recipe::Convolution& like, const math::Convolution& job, int primes,
                               i64 taken_bytes, const recipe::Machine& machine);

/// The marks that follow exact tiles.
recipe::Convolution plan_marks(const math::Convolution& job, i64 limit, const recipe::Machine& machine);

/// How host arrays go through a GPU: each lane copies a chunk there, runs it, and copies its result back.
struct Streaming {
  int lanes = 1;
  i64 chunks = 1;
  /// Its job has the longest chunk, dense, with the whole margin of its signal.
  recipe::Convolution recipe{};
  i64 signal_bytes = 0;
  i64 filter_bytes = 0;
  i64 result_bytes = 0;

  [[nodiscard]] i64 chunk_bytes() const { return signal_bytes + filter_bytes + result_bytes; }
};

/// Throws if the recipe's memory limit is too small.
Streaming plan_streaming(const recipe::Convolution& whole, const recipe::Machine& machine);

}  // namespace papilio::convolve_planner
