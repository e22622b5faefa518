// Checks a Fourier transform, and finds its axes, its lengths and its result's layout.
#include "fft/problem.hpp"

#include <algorithm>

#include "base/element.hpp"
#include "base/fail.hpp"
#include "base/numbers.hpp"
#include "base/options.hpp"

namespace papilio {
namespace {

/// A length is at most 2^40, so the index arithmetic of Bluestein's algorithm, which pads it, fits 63 bits.
constexpr int max_length_bits = 40;

Extents axes_of(const Layout& layout, const FftOptions& options) {
  const auto rank = static_cast<i64>(layout.rank());
  const Extents& shape = options.shape;
  Extents given = options.axes;
  if (given.empty()) {
    if (shape.size() > layout.rank()) {
      fail(ErrorCode::invalid_value, "shape ", shape,
           " requires more axes than are present in the input, of shape ", layout.shape());
    }
    for (i64 axis = shape.empty() ? 0 : rank - std::ssize(shape); axis < rank; ++axis) given.push_back(axis);
  } else if (!shape.empty() && shape.size() != given.size()) {
    fail(ErrorCode::invalid_value, "shape ", shape, " and axes ", given, " must have the same length");
  }
  Extents axes;
  for (const i64 axis : given) {
    if (axis < -rank || axis >= rank) {
      fail(ErrorCode::invalid_value, "axis ", axis, " is out of range for shape ", layout.shape(),
           rank == 0 ? "; the input needs an axis" : concat("; use ", -rank, " to ", rank - 1));
    }
    const i64 index = (axis + rank) % rank;
    if (std::ranges::count(axes, index) > 0) {
      fail(ErrorCode::invalid_value, "axes ", given, " name axis ", index, " twice; all axes must be unique");
    }
    axes.push_back(index);
  }
  if (axes.empty() && options.kind != FftKind::complex) {
    fail(ErrorCode::invalid_value, "there is no axis to transform; a real transform needs at least 1");
  }
  return axes;
}

std::vector<FftKind> kinds_of(const FftOptions& options, std::size_t axes) {
  std::vector<FftKind> kinds = options.kinds;
  if (kinds.empty()) {
    kinds.assign(axes, is_trig(options.kind) ? options.kind : FftKind::complex);
    if (axes > 0) kinds.back() = options.kind;
    return kinds;
  }
  if (kinds.size() != axes) {
    fail(ErrorCode::invalid_value, "kinds has ", kinds.size(), " entries, but ", axes,
         " axes are transformed; give one for each");
  }
  for (const FftKind& kind : kinds) {
    if (!has_name(kind)) {
      fail(ErrorCode::invalid_value, "kind ", text_of(kind), " is unknown; use ",
           alternatives(value_names<FftKind>));
    }
    if (kind != FftKind::complex && !is_trig(kind) && &kind != &kinds.back()) {
      fail(ErrorCode::invalid_value, "kinds are ", text_of(kinds), ", but only the last may be ",
           text_of(kind), "; list that axis last");
    }
  }
  return kinds;
}

}  // namespace

FftProblem::FftProblem(const Layout& input, const FftOptions& given) : options(given), result(input) {
  check_names(given);
  if (math::is_short_float(input.type())) {
    fail(ErrorCode::invalid_type, "the input is ", input.type(),
         "; convert it to float32 for a Fourier transform");
  }
  options.axes = axes_of(input, given);
  options.kinds = kinds_of(given, options.axes.size());
  if (!options.kinds.empty()) options.kind = options.kinds.back();
  options.orthogonalize = given.orthogonalize.value_or(given.norm == Norm::ortho);
  if (options.kind == FftKind::real_input && math::is_complex(input.type())) {
    fail(ErrorCode::invalid_type, "the input is ", input.type(),
         ", but this transform takes a real sequence; use the complex transform");
  }
  options.shape = options.axes;
  Extents shape = input.shape();
  for (std::size_t index = 0; index < options.axes.size(); ++index) {
    const i64 axis = options.axes[index];
    const FftKind kind = options.kinds[index];
    i64 length = kind == FftKind::real_output ? 2 * (shape[axis] - 1) : shape[axis];
    if (!given.shape.empty()) length = given.shape[index] == -1 ? shape[axis] : given.shape[index];
    if (length < 1 || length > power_of_two(max_length_bits)) {
      fail(ErrorCode::invalid_value, "invalid number of data points (", length, ") on axis ", axis,
           " of shape ", input.shape(), "; a transform's length is from 1 to 2^", max_length_bits);
    }
    if (kind == FftKind::dct1 && length == 1) {
      fail(ErrorCode::invalid_value, "axis ", axis, " has 1 point, but a DCT of type 1 needs at least 2");
    }
    options.shape[index] = length;
    shape[axis] = kind == FftKind::real_input ? length / 2 + 1 : length;
  }
  const bool single = input.type() == Type::float32 || input.type() == Type::complex64;
  complex = single ? Type::complex64 : Type::complex128;
  const bool stays_real =
      !math::is_complex(input.type()) && is_trig(options.kind) && std::ranges::all_of(options.kinds, is_trig);
  result =
      Layout(options.kind == FftKind::real_output || stays_real ? math::part_of(complex) : complex, shape);
  if (!stays_real && input.rank() == max_rank && std::ranges::any_of(options.kinds, is_trig)) {
    fail(ErrorCode::invalid_value, "the input has ", max_rank,
         " axes, but a cosine or sine transform of complex data takes at most ", max_rank - 1);
  }
  if (given.out_strides.empty()) {
    options.out_strides = result.strides();
  } else if (given.out_strides.size() != shape.size()) {
    fail(ErrorCode::invalid_value, "out_strides are ", given.out_strides, ", but the result has shape ",
         shape, "; give one for each axis");
  }
}

}  // namespace papilio
