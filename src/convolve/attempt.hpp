// Methods whose sums are exact only for some values, and the plan that stands behind them for the others.
#pragma once

#include "convolve/recipe.hpp"

namespace papilio {

class AttemptPlan : public PlanBase {
 public:
  /// Returns false if the values do not suit it, which only those of an exact job can do. It may then have
  /// written any cells.
  [[nodiscard]] virtual bool attempt(const math::Convolution& job, const Run& run) const = 0;
};

/// Where the attempt fails, this plans another method for the request, and keeps it.
std::unique_ptr<MethodPlan> with_second_choice(const detail::Backend& backend, const recipe::Request& request,
                                               std::unique_ptr<AttemptPlan> first);

}  // namespace papilio
