// Plans a separable convolution as trips through memory. A trip takes several factors by sliding sums, or one
// by any method.
#pragma once

#include "convolve/planner.hpp"

namespace papilio::convolve_planner {

/// A factor, dense on the host, and the caller's axis that it lies along.
struct Factor {
  std::size_t axis;
  View<const void> weights;
};

struct Trip {
  /// The dense array that it writes. The last trip writes the result instead.
  Layout result;
  Candidate method;
  /// For a trip that takes one factor as an ordinary filter: its number, and how its arrays are bound.
  std::size_t factor = 0;
  std::optional<Layout> filter{};
  std::optional<Arrangement> arrangement{};

  /// The job for these arrays.
  [[nodiscard]] math::Convolution bind(const void* from, const Layout& from_layout, const void* weights,
                                       void* to, const Layout& to_layout) const;
};

/// The problem's b has the shape of the factors' outer product. Each trip has `limit` bytes of its own.
std::vector<Trip> plan_trips(const ConvolutionProblem& problem, std::span<const Factor> factors, i64 limit,
                             const Machine& machine);

}  // namespace papilio::convolve_planner
