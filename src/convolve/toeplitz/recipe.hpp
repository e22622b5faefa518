// Exact sums of 8- and 16-bit integers on a GPU's tensor cores. A filter becomes Toeplitz matrices of bytes,
// and a 16-bit number two planes of them.
#pragma once

#include "convolve/attempt.hpp"
#include "convolve/sliding/frame.hpp"

namespace papilio::recipe {

struct ToeplitzSums : Method {
  Frame frame{};

  static bool serves(const Request& request);
};

/// How a job's filter is cut into matrices, and the shared memory of a tile.
struct ToeplitzTile {
  ToeplitzTile(const math::Convolution& job, const Frame& frame, bool is_wide);

  i64 rows;
  /// The pixels in a line of results.
  i64 step;
  /// The cells that a tile reads before those that it needs, so as to start at a multiple of 8.
  i64 lead;
  i64 groups;
  i64 chunks;
  i64 pitch;
  i64 plane_bytes;
  i64 shared_bytes;
};

std::ostream& operator<<(std::ostream& stream, const ToeplitzSums& convolution);
/// Only a GPU's planner chooses it.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const ToeplitzSums& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::ToeplitzSums& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
