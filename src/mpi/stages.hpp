// What the distributed transforms share: their division into stages, local transforms, and twiddles.
//
// An axis that is too long for one rank takes Bailey's six-step split. Its n = n1 n2 points become the matrix
// (j1, j2), with j = j1 n2 + j2. One pass transforms the columns, to (k1, j2). The next multiplies by
// w^(k1 j2) and transforms the rows, to (k1, k2), where k = k1 + n1 k2.
#pragma once

#include <complex>
#include <functional>
#include <span>
#include <vector>

#include "mpi/runner.hpp"
#include "ring/roots.hpp"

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

/// Changes a chunk in place.
using Hook = std::function<void(const Box& chunk, const View<void>& cells)>;

using Factor = std::complex<double>;
/// Sets the factors of the cells (i, j) of a split axis, for one i and each j from `first` on.
using Factors = std::function<void(i64 i, i64 first, std::span<Factor> factors)>;
/// A hook that multiplies complex cells by those factors. `axis` is that of i.
Hook multiplied(const Runner& runner, std::size_t axis, const Factors& factors);

/// Gives a function from j in [0, order) to exp(-2 pi i j / order), or with `inverse` to its conjugate.
inline auto roots_of(Runner& runner, i64 order, bool inverse) {
  const auto roots =
      runner.plans().get(PlanKey("roots", order, inverse), [&] { return recipe::Roots(order, inverse); });
  return [roots](i64 exponent) {
    const recipe::Precise root = (*roots)(exponent);
    return Factor(static_cast<double>(root.re), static_cast<double>(root.im));
  };
}

/// The product with w^(k1 j2), or with its inverse, for chunks that are whole on the axis after `axis`.
Hook complex_twiddles(Runner& runner, std::size_t axis, i64 length, bool inverse);
/// The same twiddles in a field. The options give the field, w and the axis of k1, which has `outer` points.
/// k1 lies in their output order, and j2 in their input order.
Hook modular_twiddles(Runner& runner, const NttOptions& options, i64 outer, bool inverse);

}  // namespace papilio::mpi
