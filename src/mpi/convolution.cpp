// Sends a convolution to halos or to the distributed transform, and gives the geometry that they share.
#include "mpi/convolution.hpp"

#include <algorithm>

namespace papilio::mpi {
namespace {

/// A kernel of lower rank with a's rank. Its own axes become the convolved ones, in the order of the options.
Array with_full_rank(Array b, const ConvolutionProblem& problem) {
  const auto rank = static_cast<i64>(problem.axes.size());
  if (std::ssize(b.bounds.shape) == rank) return b;
  std::vector<i64> axes;
  for (const i64 axis : problem.options.axes) axes.push_back((axis + rank) % rank);
  for (i64 axis = 0; axis < rank; ++axis) {
    if (problem.axes[axis].convolved) continue;
    b = split(b, axes.size() - 1, 1);
    axes.push_back(axis);
  }
  // A bubble sort, since only neighbouring axes can be exchanged.
  while (!std::ranges::is_sorted(axes)) {
    const auto later = std::ranges::is_sorted_until(axes);
    std::iter_swap(later - 1, later);
    b = swapped(b, later - 1 - axes.begin());
  }
  return b;
}

}  // namespace

ConvolutionProblem with_exact_sums(ConvolutionProblem problem) {
  ConvolutionOptions& options = problem.options;
  options.exact = true;
  if (problem.interpolates() && options.boundary == Boundary::zero) {
    options.boundary = Boundary::constant;
    options.fill = 0.0;
  }
  return problem;
}

Reach reach_of(const ConvolutionProblem& problem, std::size_t axis, i64 first, i64 length, i64 first_tap,
               i64 taps, bool clips) {
  const i64 extent = problem.a.shape()[axis];
  first += problem.axes[axis].start;
  i64 end_tap = first_tap + taps;
  if (problem.may_swap()) {
    first_tap = std::max(first_tap, first - extent + 1);
    end_tap = std::min(end_tap, first + length);
  }
  const i64 begin = clips ? std::max<i64>(first - end_tap + 1, 0) : first - end_tap + 1;
  const i64 end = clips ? std::min(first + length - first_tap, extent) : first + length - first_tap;
  return {begin, end - begin, first_tap, end_tap - first_tap, first - first_tap - begin};
}

i64 max_points(const ConvolutionProblem& problem, std::size_t axis, i64 length, i64 taps) {
  if (problem.options.boundary != Boundary::zero) return length + taps - 1;
  const i64 extent = problem.a.shape()[axis];
  if (length == problem.axes[axis].length && taps == problem.b.shape()[axis]) {
    const Reach reach = reach_of(problem, axis, 0, length, 0, taps, true);
    return std::max(reach.start + length, reach.cells + reach.taps - 1 - reach.start);
  }
  return std::min({length + taps, length + extent, extent + taps}) - 1;
}

DistributedOperation convolution_operation(const Layout& a, const Layout& b,
                                           const ConvolutionOptions& options) {
  const ConvolutionProblem problem(a, b, options);
  const auto algorithm = [problem](Runner& runner, std::span<const Array> in, const Array& out,
                                   bool /*inverse*/) {
    const std::size_t limit = problem.options.max_memory;
    const double budget = limit > 0 ? static_cast<double>(limit) : runner.allowed_bytes();
    const Array kernel = with_full_rank(in[1], problem);
    if (convolve_with_halos(runner, problem, budget, in[0], kernel, out)) return;
    convolve_by_transform(runner, needs_sums(problem) ? with_exact_sums(problem) : problem, budget, in[0],
                          kernel, out);
  };
  return {problem.result, options.limbs > 0, algorithm, Directions::forward, false, options.max_memory};
}

}  // namespace papilio::mpi
