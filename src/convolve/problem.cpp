// Checks a convolution, and finds its result's type and shape.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/options.hpp"
#include "convolve/problem.hpp"

namespace papilio::convolve_planner {
namespace {

/// log2 of the most cells of an array. It leaves the arithmetic on tiles room in 63 bits.
constexpr int max_cell_bits = 48;

void check_size(std::string_view name, const Layout& layout) {
  i64 cells = 1;  // The other axes of an empty array are added up too.
  for (const i64 extent : layout.shape()) cells *= std::max<i64>(extent, 1);
  if (cells > power_of_two(max_cell_bits)) {
    fail(ErrorCode::invalid_value, name, " has shape ", layout.shape(), "; the most is 2^", max_cell_bits,
         " cells");
  }
}

/// The narrowest float type that NumPy takes to hold this one.
Type float_for(Type type) {
  if (!math::is_integer(type)) return math::part_of(type);
  return size_of(type) == 1 ? Type::float16 : size_of(type) == 2 ? Type::float32 : Type::float64;
}

Type result_type(Type a, Type b, const ConvolutionOptions& options) {
  const bool integers = math::is_integer(a) && math::is_integer(b);
  const bool complex = math::is_complex(a) || math::is_complex(b);
  if (!options.dtype) return promoted(a, b);
  const Type wanted = *options.dtype;
  const bool may_be_whole = (integers || options.clip) && wanted >= Type::int8;
  if (complex ? math::is_complex(wanted) : may_be_whole || !math::is_integer(wanted)) return wanted;
  fail(ErrorCode::invalid_type, "dtype ", wanted, " cannot hold the convolution of ", a, " and ", b, "; use ",
       complex    ? "a complex type"
       : integers ? "an integer, a float or a complex type"
                  : "a float or a complex type, or an integer type with clip");
}

bool is_integral(const Number& number) {
  if (std::holds_alternative<i64>(number) || std::holds_alternative<u64>(number)) return true;
  const std::complex<double> value = value_of(number);
  return value.imag() == 0 && value.real() == std::trunc(value.real()) && std::abs(value.real()) < 0x1p64;
}

void check_fill(const ConvolutionOptions& options, Type result) {
  const std::complex<double> value = value_of(options.fill);
  if (value.imag() != 0 && !math::is_complex(result)) {
    fail(ErrorCode::invalid_type, "the boundary's value ", value, " is complex, but the result is ", result,
         "; give a real one, or a complex dtype");
  }
  if (math::is_integer(result) && !options.clip && !is_integral(options.fill)) {
    fail(ErrorCode::invalid_type, "the boundary's value ", value.real(),
         " is not a 64-bit integer, but the result is of integers; give a whole one, a float dtype, or clip");
  }
}

void check_clip(const ConvolutionProblem& problem) {
  if (problem.options.limbs > 0)
    fail(ErrorCode::invalid_value,
         "clip saturates to an integer dtype, so it does not go with limbs or objects");
  if (!math::is_integer(problem.result.type())) {
    fail(ErrorCode::invalid_type, "clip rounds and saturates to an integer type, but the result is ",
         problem.result.type(), "; give an integer dtype");
  }
}

std::vector<std::size_t> listed_axes(std::string_view name, const Extents& given, const Layout& a) {
  const auto rank = static_cast<i64>(a.rank());
  std::vector<std::size_t> axes;
  for (const i64 axis : given) {
    if (axis < -rank || axis >= rank)
      fail(ErrorCode::invalid_value, name, ' ', given, " name axis ", axis, ", but the inputs have ", rank,
           " axes");
    const auto index = static_cast<std::size_t>((axis + rank) % rank);
    if (std::ranges::count(axes, index) > 0)
      fail(ErrorCode::invalid_value, name, ' ', given, " name axis ", index,
           " twice; all axes must be unique");
    axes.push_back(index);
  }
  return axes;
}

std::vector<std::size_t> convolved_axes(const Extents& given, const Layout& a,
                                        const std::vector<std::size_t>& summed = {}) {
  std::vector<std::size_t> axes = listed_axes("axes", given, a);
  for (std::size_t axis = 0; given.empty() && axis < a.rank(); ++axis) {
    if (std::ranges::count(summed, axis) == 0) axes.push_back(axis);
  }
  return axes;
}

ConvolutionProblem::Axis wanted_cells(i64 a, i64 b, Mode mode, const Slice& window) {
  if (mode == Mode::same) return {true, (b - 1) / 2, a};
  if (mode == Mode::valid) return {true, std::min(a, b) - 1, std::abs(a - b) + 1};
  const i64 full = a + b - 1;
  const auto clip = [&](i64 index) { return std::clamp<i64>(index < 0 ? index + full : index, 0, full); };
  return {true, clip(window.begin), std::max<i64>(clip(window.end) - clip(window.begin), 0)};
}

std::vector<ConvolutionProblem::Axis> axes_of(const Layout& a, const Layout& b,
                                              const ConvolutionOptions& options) {
  const auto refuse = [&](const auto&... why) {
    fail(ErrorCode::invalid_value, "a has shape ", a.shape(), " and b has shape ", b.shape(), "; ", why...);
  };
  check_names(options);
  check_size("a", a);
  check_size("b", b);
  if (a.rank() != b.rank()) {
    refuse("they have ", a.rank(), " and ", b.rank(), " axes, but must have the same rank",
           b.rank() < a.rank() && b.rank() > 0 ? ", unless axes names one axis of a for each of b's" : "");
  }

  const std::vector<std::size_t> summed = listed_axes("sum_axes", options.sum_axes, a);
  const std::vector<std::size_t> convolved = convolved_axes(options.axes, a, summed);
  if (!options.window.empty() && options.mode != Mode::full)
    fail(ErrorCode::invalid_value, "a window is a part of the full result, so it needs mode full");
  if (!options.window.empty() && options.window.size() != convolved.size()) {
    fail(ErrorCode::invalid_value, "window has ", options.window.size(),
         " slices, but needs one for each of the ", convolved.size(), " convolved axes");
  }

  std::vector<ConvolutionProblem::Axis> axes(a.rank());
  bool a_covers = true;
  bool b_covers = true;
  for (std::size_t index = 0; index < convolved.size(); ++index) {
    const i64 n = a.shape()[convolved[index]];
    const i64 m = b.shape()[convolved[index]];
    if (n == 0 || m == 0) {
      fail(ErrorCode::invalid_value, n == 0 ? "a" : "b", " is empty, with shape ", (n == 0 ? a : b).shape(),
           "; each convolved axis needs a cell");
    }
    axes[convolved[index]] =
        wanted_cells(n, m, options.mode, options.window.empty() ? Slice{} : options.window[index]);
    a_covers = a_covers && n >= m;
    b_covers = b_covers && m >= n;
  }
  if (options.mode == Mode::valid && !a_covers && !b_covers)
    refuse("mode valid needs one input to cover the other on every convolved axis");
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const i64 n = a.shape()[axis];
    const i64 m = b.shape()[axis];
    if (axes[axis].convolved) continue;
    if (n != m && n != 1 && m != 1)
      refuse("axis ", axis,
             " is not convolved, so its extents must be equal, or one must be 1, to broadcast");
    axes[axis].length = n == 1 ? m : n;
  }
  for (const std::size_t axis : summed) {
    if (axes[axis].convolved)
      fail(ErrorCode::invalid_value, "axis ", axis,
           " is in both axes and sum_axes; it is convolved or summed");
    if (axes[axis].length == 0) refuse("axis ", axis, " is summed, so it needs a cell");
  }
  return axes;
}

bool is_among(const Extents& axes, std::size_t axis, std::size_t rank) {
  return std::ranges::any_of(axes, [&](i64 listed) { return (listed + rank) % rank == axis; });
}

Layout result_layout(const Layout& a, const Layout& b, const std::vector<ConvolutionProblem::Axis>& axes,
                     const ConvolutionOptions& options) {
  Extents shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!is_among(options.sum_axes, axis, axes.size())) shape.push_back(axes[axis].length);
  }
  if (options.limbs == 0) return {result_type(a.type(), b.type(), options), shape};
  if (options.limbs < 0 || options.limbs > math::exact::max_limbs)
    fail(ErrorCode::invalid_value, "limbs is ", options.limbs, "; give 1 to 3, or 0 for none");
  if (!math::is_integer(a.type()) || !math::is_integer(b.type())) {
    fail(ErrorCode::invalid_type, "limbs need two integer inputs, but a is ", a.type(), " and b is ",
         b.type());
  }
  if (options.dtype.value_or(Type::uint64) != Type::uint64)
    fail(ErrorCode::invalid_value, "limbs are uint64, but dtype is ", *options.dtype, "; leave it out");
  if (shape.size() == max_rank)
    fail(ErrorCode::invalid_value, "the inputs have ", max_rank, " axes, but limbs add one; the most is ",
         max_rank - 1);
  shape.push_back(options.limbs);
  return {Type::uint64, shape};
}

void check_exactness(const ConvolutionProblem& problem) {
  const ConvolutionOptions& options = problem.options;

  if (options.exact && options.nan == NanPolicy::interpolate)
    fail(ErrorCode::invalid_value, "nan interpolate divides, so it cannot be exact; use propagate");
  const std::string rounding = text_of(options.rounding);
  if (options.rounding != Rounding::nearest && !problem.is_exact() && !options.clip)
    fail(ErrorCode::invalid_value, "rounding ", rounding, " needs exact, clip, or two integer inputs");
  if ((options.rounding == Rounding::up || options.rounding == Rounding::down) &&
      options.subnormals == Subnormals::flush) {
    fail(ErrorCode::invalid_value, "subnormals flush would break the enclosure that rounding ", rounding,
         " gives; use keep");
  }
  if (!options.exact || options.boundary != Boundary::constant || math::is_integer(problem.a.type())) return;
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_integral_v<T>) {
          if (math::exact::rest_of(term_of(value)) == 0) return;
          fail(ErrorCode::invalid_value, "the boundary's value ", value, " is not a float64, but a is ",
               problem.a.type(), " and the result is exact; round it first");
        }
      },
      options.fill);
}

}  // namespace

std::complex<double> value_of(const Number& number) {
  return std::visit(
      [](const auto& value) { return std::complex<double>(std::real(value), std::imag(value)); }, number);
}

Type promoted(Type a, Type b) {
  if (math::is_integer(a) && math::is_integer(b)) return Type::int64;
  // Booleans and bytes fit either 16-bit float.
  if (size_of(a) == 1 && b == Type::bfloat16) return b;
  if (size_of(b) == 1 && a == Type::bfloat16) return a;
  const Type first = float_for(a);
  const Type second = float_for(b);
  const Type real = first == second                                     ? first
                    : first == Type::float64 || second == Type::float64 ? Type::float64
                                                                        : Type::float32;
  if (!math::is_complex(a) && !math::is_complex(b)) return real;
  return real == Type::float64 ? Type::complex128 : Type::complex64;
}

Layout raised(const Layout& b, const Layout& a, const Extents& axes) {
  Extents shape;
  while (shape.size() < a.rank()) shape.push_back(1);
  Extents strides = shape;
  std::size_t own = 0;
  for (const std::size_t axis : convolved_axes(axes, a)) {
    shape[axis] = b.shape()[own];
    strides[axis] = b.strides()[own++];
  }
  return {b.type(), shape, strides};
}

ConvolutionProblem::ConvolutionProblem(const Layout& a, const Layout& given,
                                       const ConvolutionOptions& options)
    : a(a),
      b(given.rank() < a.rank() && given.rank() > 0 && given.rank() == options.axes.size()
            ? raised(given, a, options.axes)
            : given),
      options(options),
      axes(axes_of(a, b, options)),
      result(result_layout(a, b, axes, options)) {
  check_size("the result", result);

  if (!(options.min_weight >= 0 && options.min_weight <= 1))
    fail(ErrorCode::invalid_value, "min_weight is ", options.min_weight,
         "; give a part of the kernel, from 0 to 1");
  if (options.min_weight > 0 && options.nan != NanPolicy::interpolate)
    fail(ErrorCode::invalid_value, "min_weight is for missing values, so it needs nan interpolate");
  if (!options.sum_axes.empty() && options.nan == NanPolicy::interpolate) {
    fail(ErrorCode::invalid_value,
         "nan interpolate scales each item by its own kernel, so it takes no sum_axes; sum the result");
  }
  if (options.clip) check_clip(*this);
  if (options.boundary == Boundary::constant) check_fill(options, result.type());
  if (options.mode == Mode::valid) this->options.boundary = Boundary::zero;
  // Under a directed rounding, the least error in a sum that is an integer would take it to the next one.
  if (options.clip && options.rounding != Rounding::nearest && options.nan == NanPolicy::propagate)
    this->options.exact = true;
  check_exactness(*this);
}

Layout ConvolutionProblem::with_full_rank(const Layout& given) const {
  return given.rank() < a.rank() ? raised(given, a, options.axes) : given;
}

bool ConvolutionProblem::is_summed(std::size_t axis) const {
  return is_among(options.sum_axes, axis, axes.size());
}

bool ConvolutionProblem::has_integer_inputs() const {
  return math::is_integer(a.type()) && math::is_integer(b.type());
}

bool ConvolutionProblem::is_integer() const {
  return has_integer_inputs() && (options.boundary != Boundary::constant || is_integral(options.fill));
}

bool ConvolutionProblem::interpolates() const {
  const std::complex<double> fill = options.boundary == Boundary::constant ? value_of(options.fill) : 0;
  return options.nan == NanPolicy::interpolate &&
         (!has_integer_inputs() || std::isnan(fill.real()) || std::isnan(fill.imag()));
}

bool ConvolutionProblem::may_swap() const {
  return options.boundary == Boundary::zero && options.nan == NanPolicy::propagate;
}

}  // namespace papilio::convolve_planner
