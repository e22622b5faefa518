// A convolution that clips. Block by block, another method leaves sums of a wider type in the workspace, and
// those are rounded and saturated to the result's integer type.
#pragma once

#include "convolve/clip/saturate.hpp"
#include "convolve/recipe.hpp"

namespace papilio::recipe {

struct Convolution;

struct Clipped : Method {
  /// The recipe that gives the sums of one block. Its `outer_bytes` are those of the flags and the block.
  std::shared_ptr<const Convolution> block_sums{};

  static bool serves(const Request& request) { return request.job.clips; }
};

std::ostream& operator<<(std::ostream& stream, const Clipped& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Clipped& convolution);

/// Rounding and saturating a block of sums. Its plan counts the saturated cells in the run's outcome, throws
/// at a NaN, and so waits for a GPU. Its workspace is `flag_bytes`.
struct Saturation {};

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::Clipped& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<Plan<math::ClipJob>> make_plan(const Processor& processor, recipe::Saturation saturation);
}

namespace papilio::launch {
std::unique_ptr<Plan<math::ClipJob>> make_plan(const Driver& driver, recipe::Saturation saturation);
}
