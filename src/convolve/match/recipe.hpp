// The plans that run the steps of template matching.
#pragma once

#include "convolve/match/steps.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

struct MatchSteps {};

/// The rows that a step works on, and the cells in each.
inline std::pair<i64, i64> extent_of(const math::MatchStep& step) {
  using Kind = math::MatchStep::Kind;
  if (step.kind == Kind::differ || step.kind == Kind::merge) return {1, step.count};
  const auto extent = step.kind == Kind::load ? &math::Axis::signal : &math::Axis::length;
  i64 rows = 1;
  for (int axis = 0; axis + 1 < step.job.rank; ++axis) rows *= step.job.axes[axis].*extent;
  return {rows, step.job.axes[step.job.rank - 1].*extent};
}

}  // namespace papilio::recipe

namespace papilio::cpu {
std::unique_ptr<Plan<math::MatchStep>> make_plan(const Processor& processor, recipe::MatchSteps steps);
}

namespace papilio::launch {
std::unique_ptr<Plan<math::MatchStep>> make_plan(const Driver& driver, recipe::MatchSteps steps);
}
