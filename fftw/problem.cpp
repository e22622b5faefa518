// Checks a request, and puts its axes in order.
#include "problem.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace papilio::fftw {
namespace {

/// The most reals that an array may have or span. No memory is so large, and sums of a few such sizes in
/// bytes still fit 63 bits.
constexpr i64 max_reals = i64{1} << 54;

void check_dimension(const Dimension& dimension, i64 min_length) {
  if (dimension.length < min_length) refuse("a transform's length is below 1, or a batch's is below 0");
  if (dimension.kind < FFTW_R2HC || dimension.kind > FFTW_RODFT11) refuse("an r2r kind is unknown");
  if (dimension.kind == FFTW_REDFT00 && dimension.length == 1) refuse("REDFT00 needs at least 2 points");
  if (dimension.length <= 1) return;
  for (const i64 stride : {dimension.in_stride, dimension.out_stride}) {
    const i64 reach = checked_product(stride, dimension.length - 1);
    if (reach > max_reals || reach < -max_reals) refuse("an array spans more than any memory");
  }
}

/// The axes that take part, the transformed ones first and in their given order.
struct KeptAxes {
  explicit KeptAxes(const Request& request) {
    const bool is_halved = request.family == Family::r2c || request.family == Family::c2r;
    // With this axis, r2c and c2r of rank 0 are transforms of one point.
    const Dimension one_point{1, has_complex_input(request.family) ? 2 : 1,
                              has_complex_output(request.family) ? 2 : 1};
    for (Dimension dimension : request.transformed) {
      check_dimension(dimension, 1);
      if (dimension.length == 1) dimension = {1, one_point.in_stride, one_point.out_stride, dimension.kind};
      // A cosine or sine transform of one point still scales it.
      if (dimension.length > 1 || is_cosine_or_sine(dimension.kind)) all.push_back(dimension);
    }
    if (is_halved && (all.empty() || request.transformed.back().length == 1)) all.push_back(one_point);
    transformed = all.size();
    for (const Dimension& dimension : request.batch) {
      check_dimension(dimension, 0);
      if (dimension.length == 0) {
        all = {{0, 0, 0}};
        transformed = 0;
        is_empty = true;
      }
      if (dimension.length > 1 && !is_empty) all.push_back(dimension);
    }
  }

  std::vector<Dimension> all;
  std::size_t transformed = 0;
  bool is_empty = false;
};

}  // namespace

void refuse(const char* reason) { throw Error(ErrorCode::invalid_value, reason); }

i64 checked_product(i64 a, i64 b) {
  i64 product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse("a size or a stride overflows 63 bits");
  return product;
}

Problem::Problem(const Request& request)
    : family(request.family), is_backward(request.is_backward), in(request.real, {}), out(in) {
  const KeptAxes kept(request);
  std::vector<std::size_t> order(kept.all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](std::size_t index) { return std::abs(kept.all[index].out_stride); });

  Extents in_shape;
  Extents in_strides;
  Extents out_shape;
  Extents out_strides;
  for (const std::size_t index : order) {
    const Dimension& dimension = kept.all[index];
    const i64 terms = index + 1 == kept.transformed ? dimension.length / 2 + 1 : dimension.length;
    in_shape.push_back(family == Family::c2r ? terms : dimension.length);
    out_shape.push_back(family == Family::r2c ? terms : dimension.length);
    in_strides.push_back(dimension.in_stride);
    out_strides.push_back(dimension.out_stride);
  }
  in = Layout(request.real, in_shape, in_strides);
  out = Layout(request.real, out_shape, out_strides);
  if (std::max(in.size(), out.size()) > max_reals) refuse("an array is larger than any memory");

  for (std::size_t index = 0; index < kept.transformed; ++index) {
    axes.push_back(std::ranges::find(order, index) - order.begin());
    lengths.push_back(kept.all[index].length);
    kinds.push_back(kept.all[index].kind);
  }
}

double Problem::nominal_flops() const {
  double levels = 0;
  for (const i64 length : lengths) levels += std::log2(length);
  return (family == Family::dft ? 5 : 2.5) * static_cast<double>(std::max(in.size(), out.size())) * levels;
}

}  // namespace papilio::fftw
