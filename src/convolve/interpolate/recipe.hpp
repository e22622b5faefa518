// Interpolation over missing values, which is normalised convolution. Block by block, the signal is split
// into its values, with zeros for those that are missing, and its presence, of ones and zeros. Another method
// convolves both, and the first result is divided by the second, which is the present weights.
#pragma once

#include <optional>

#include "convolve/interpolate/block.hpp"
#include "convolve/recipe.hpp"

namespace papilio::recipe {

struct Convolution;

struct Interpolated : Method {
  /// The recipe for both convolutions of one block.
  std::shared_ptr<const Convolution> block_sums{};
  /// On a GPU, in place of the blocks: a stencil that takes both sums at once.
  std::optional<Tiling> stencil{};

  static bool serves(const Request& request) { return request.job.interpolates && !request.job.clips; }
};

std::ostream& operator<<(std::ostream& stream, const Interpolated& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Interpolated& convolution);

/// The job that convolves a block's values or its presence, with no data yet. Its arrays are dense, but for
/// the padding of their rows.
math::Convolution sums_of(const math::Convolution& block);

/// The bytes of the arrays of a job that `sums_of` gave. It has two of each of the last two.
struct BlockMemory {
  explicit BlockMemory(const math::Convolution& job);
  i64 items;
  i64 signal;
  i64 sums;

  [[nodiscard]] i64 all() const { return items + 2 * (signal + sums); }
};

/// The steps before and after the two convolutions, on one kind of device.
struct Normalisation {
  Type working;
};

class NormalisationPlan : public PlanBase {
 public:
  /// Fills a block's items, values and presence. Returns false if it knows that nothing is missing.
  virtual bool split(const math::Interpolation& block, const Run& run) const = 0;
  /// Writes a block's result from its sums and its weights.
  virtual void divide(const math::Interpolation& block, const Run& run) const = 0;
};

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::Interpolated& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<recipe::NormalisationPlan> make_plan(const Processor& processor, recipe::Normalisation steps);
}

namespace papilio::launch {
std::unique_ptr<recipe::NormalisationPlan> make_plan(const Driver& driver, recipe::Normalisation steps);
/// The recipe has a stencil.
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::Interpolated& convolution);
}  // namespace papilio::launch
