// Sends a convolution to halos or to the distributed transform, and gives the geometry that they share.
#include "mpi/convolution.hpp"

#include <algorithm>

namespace papilio::mpi {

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
  if (b.rank() < a.rank())
    fail(ErrorCode::invalid_value, "b has shape ", b.shape(),
         ", but over MPI it needs the rank of a; give it shape ", problem.b.shape());
  const auto algorithm = [problem](Runner& runner, std::span<const Array> in, const Array& out,
                                   bool /*inverse*/) {
    const std::size_t limit = problem.options.max_memory;
    const double budget = limit > 0 ? static_cast<double>(limit) : runner.allowed_bytes();
    if (convolve_with_halos(runner, problem, budget, in[0], in[1], out)) return;
    convolve_by_transform(runner, needs_sums(problem) ? with_exact_sums(problem) : problem, budget, in[0],
                          in[1], out);
  };
  return {problem.result, options.limbs > 0, algorithm, Directions::forward, false, options.max_memory};
}

}  // namespace papilio::mpi
