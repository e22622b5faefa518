// What the distributed transforms share: their division into stages, and local transforms.
//
// An axis that is too long for one rank takes Bailey's six-step split. Its n = n1 n2 points become the matrix
// (j1, j2), with j = j1 n2 + j2. One pass transforms the columns, to (k1, j2). The next multiplies by
// w^(k1 j2) and transforms the rows, to (k1, k2), where k = k1 + n1 k2.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mpi/runner.hpp"

namespace papilio::mpi {

/// The axes that one pass transforms.
struct Stage {
  Axes axes;
  /// The axis that `stages_of` took first.
  std::size_t first = 0;
  /// The stage is one axis, which needs the six-step split.
  bool is_long = false;
};

/// What a local transform of this length may need beside its arrays.
double local_bytes(i64 length, i64 cell_bytes);
/// Whether an axis is too long for one rank to transform a line of it, or has too few lines for all ranks.
bool is_long(const Runner& runner, i64 length, i64 cell_bytes, i64 lines);
/// Whether the items that are whole on these axes can be shared out evenly among the ranks.
bool spreads(const Runner& runner, const Extents& shape, Axes axes);
/// Takes the axes in order, as many to a stage as leave enough items for all ranks. So slabs give way to
/// pencils as the ranks grow in number.
std::vector<Stage> stages_of(const Runner& runner, const Extents& shape, i64 cell_bytes,
                             std::span<const std::size_t> order);
/// n1 of the six-step split: the greatest divisor of the length up to its square root.
i64 outer_factor(i64 length);
Extents list_of(Axes axes);

/// One local transform, on this rank's device.
using Transform = std::function<void(const View<void>& in, const View<void>& out)>;
template <class Plan, class Options>
Transform local_transform(Runner& runner, const Layout& layout, Options options, bool inverse) {
  options.directions = inverse ? Directions::inverse : Directions::forward;
  const auto plan = runner.plans().get(
      PlanKey(std::is_same_v<Options, FftOptions> ? "FFT" : "NTT", layout.type(), layout.shape(), options),
      [&] { return Plan(runner.device(), Layout(layout.type(), layout.shape()), options); });
  runner.local_options(plan->workspace_bytes());
  return [&runner, plan, inverse](const View<void>& in, const View<void>& out) {
    const RunOptions run = runner.local_options(plan->workspace_bytes());
    inverse ? plan->inverse(in, out, run) : plan->forward(in, out, run);
  };
}

}  // namespace papilio::mpi
