// The choice between the two ways to convolve, and the geometry that they share.
#include "mpi/convolution.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "mpi/halo.hpp"
#include "mpi/problem.hpp"

namespace papilio::mpi {
namespace {

/// The time of a point of the distributed transform over that of a local one: inexact, and exact.
constexpr double transform_cost = 1.7;
constexpr double exact_transform_cost = 2.5;
/// The same for interpolation, which takes exact sums there, under a limit that leaves halos thin blocks.
constexpr double interpolation_cost = 256;

/// Direct sums and interpolation promise more than a transform in floats can give.
bool needs_sums(const Request& request) {
  return request.options.method == ConvolutionMethod::direct || request.interpolates();
}

/// Exact sums keep those promises. Interpolation counts the zeros of a zero boundary as present.
Request with_exact_sums(Request request) {
  ConvolutionOptions& options = request.options;
  options.exact = true;
  if (request.interpolates() && options.boundary == Boundary::zero) {
    options.boundary = Boundary::constant;
    options.fill = 0.0;
  }
  return request;
}

bool takes_halos(const Runner& runner, const Request& request, const Halo& halo) {
  const ConvolutionOptions& options = request.options;
  const int ranks = runner.group().size();
  if (!halo.fits()) return false;
  if (options.method == ConvolutionMethod::direct) return true;
  if (request.is_exact() && !halo.has_room_for_primes()) return false;
  if (ranks == 1) return true;
  double items = 1;
  double points = 1;
  for (std::size_t axis = 0; axis < request.axes.size(); ++axis) {
    const auto [convolved, start, length] = request.axes[axis];
    (convolved ? points : items) *=
        static_cast<double>(convolved ? most_points(request, axis, length, request.b.shape()[axis]) : length);
  }
  if (options.method == ConvolutionMethod::transform && !needs_sums(request) && items < 4 * ranks)
    return false;
  const double cost = needs_sums(request)  ? interpolation_cost
                      : request.is_exact() ? exact_transform_cost
                                           : transform_cost;
  return std::min(request.a.size(), request.b.size()) <= small_cells ||
         halo.points() <= cost * items * points / ranks;
}

}  // namespace

Reach reach_of(const Request& request, std::size_t axis, i64 first, i64 length, i64 first_tap, i64 taps,
               bool clips) {
  const i64 extent = request.a.shape()[axis];
  first += request.axes[axis].start;
  i64 end_tap = first_tap + taps;
  if (request.may_swap()) {
    first_tap = std::max(first_tap, first - extent + 1);
    end_tap = std::min(end_tap, first + length);
  }
  const i64 begin = clips ? std::max<i64>(first - end_tap + 1, 0) : first - end_tap + 1;
  const i64 end = clips ? std::min(first + length - first_tap, extent) : first + length - first_tap;
  return {begin, end - begin, first_tap, end_tap - first_tap, first - first_tap - begin};
}

i64 most_points(const Request& request, std::size_t axis, i64 length, i64 taps) {
  if (request.options.boundary != Boundary::zero) return length + taps - 1;
  const i64 extent = request.a.shape()[axis];
  if (length == request.axes[axis].length && taps == request.b.shape()[axis]) {
    const Reach reach = reach_of(request, axis, 0, length, 0, taps, true);
    return std::max(reach.start + length, reach.cells + reach.taps - 1 - reach.start);
  }
  return std::min({length + taps, length + extent, extent + taps}) - 1;
}

void Budget::check(double least) const {
  if (limit == 0 || least <= bytes) return;
  fail(ErrorCode::invalid_value, "max_memory is ", limit,
       " bytes, but each rank of this convolution needs at least ",
       limit + static_cast<u64>(std::ceil(least - bytes)));
}

Problem convolution_problem(const Layout& a, const Layout& b, const ConvolutionOptions& options) {
  const Request request(a, b, options);
  const auto algorithm = [request](Runner& runner, std::span<const Array> in, const Array& out,
                                   bool /*inverse*/) {
    const std::size_t limit = request.options.max_memory;
    const Budget budget{limit > 0 ? static_cast<double>(limit) : runner.allowed_bytes(), limit};
    const Halo halo(runner, request, budget, out);
    if (takes_halos(runner, request, halo) && halo.run(in[0], in[1], out)) return;
    convolve_by_transform(runner, needs_sums(request) ? with_exact_sums(request) : request, budget, in[0],
                          in[1], out);
  };
  return {request.result, options.limbs > 0, algorithm};
}

}  // namespace papilio::mpi
