// Checks a convolution, finds its result's type and shape, and chooses its method.
#include "convolve/planner.hpp"

#include <cstdlib>
#include <utility>

#include "base/fail.hpp"
#include "convolve/tiling.hpp"
#include "math/element.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Machine;
using Method = recipe::Convolution::Method;

/// Nanoseconds for direct sums: on one core with 64-byte vectors, and on one multiprocessor.
struct DirectCost {
  double start;
  double cell;
  double term;
};
constexpr DirectCost vector_direct{0, 1.0, 0.06};
constexpr DirectCost block_direct{3000, 0.7, 0.35};
/// An input stays under this, which leaves the arithmetic on tiles room in 63 bits.
constexpr int most_cell_bits = 48;

void check_input(std::string_view name, const Layout& layout) {
  const Type type = layout.type();
  if (!math::is_integer(type) && type != Type::float32 && type != Type::float64) {
    fail(ErrorCode::invalid_type, name, " is ", type,
         "; convolve takes Booleans, integers, float32 and float64");
  }
  if (layout.rank() > 2) {
    fail(ErrorCode::invalid_value, name, " has ", layout.rank(), " axes, with shape ", layout.shape(),
         "; convolve takes at most 2");
  }
  if (layout.size() == 0) {
    fail(ErrorCode::invalid_value, name, " is empty, with shape ", layout.shape(),
         "; each axis needs a cell");
  }
  if (layout.size() > power_of_two(most_cell_bits)) {
    fail(ErrorCode::invalid_value, name, " has shape ", layout.shape(), "; the most is 2^", most_cell_bits,
         " cells");
  }
}

bool fits_float32(Type type) { return type == Type::float32 || size_of(type) <= 2; }

Type result_type(Type a, Type b, std::optional<Type> wanted) {
  const bool integers = math::is_integer(a) && math::is_integer(b);
  if (!wanted) {
    if (integers) return Type::int64;
    return fits_float32(a) && fits_float32(b) ? Type::float32 : Type::float64;
  }
  if (*wanted == Type::float32 || *wanted == Type::float64) return *wanted;
  if (integers && *wanted > Type::boolean && math::is_integer(*wanted)) return *wanted;
  fail(ErrorCode::invalid_type, "dtype ", *wanted, " cannot hold the convolution of ", a, " and ", b,
       "; use ", integers ? "an integer type, " : "", "float32 or float64");
}

void set_window(recipe::Axis& axis, i64 a, i64 b, Mode mode) {
  switch (mode) {
    case Mode::full: axis.length = a + b - 1; return;
    case Mode::same:
      axis.start = (b - 1) / 2;
      axis.length = a;
      return;
    case Mode::valid:
      axis.start = std::min(a, b) - 1;
      axis.length = std::abs(a - b) + 1;
      return;
  }
  fail(ErrorCode::invalid_value, "mode ", static_cast<int>(mode), " is unknown; use full, same or valid");
}

/// Axes where both inputs have one cell are dropped. The axis of the smaller stride becomes the columns.
std::array<recipe::Axis, 2> arrange_axes(const Layout& a, const Layout& b, Mode mode, bool swapped) {
  const Layout& signal = swapped ? b : a;
  const Layout& filter = swapped ? a : b;
  std::array<recipe::Axis, 2> axes;
  set_window(axes[1], 1, 1, mode);
  for (std::size_t index = 0; index < a.rank(); ++index) {
    if (a.shape()[index] == 1 && b.shape()[index] == 1) continue;
    axes[0] = axes[1];
    axes[1] = {
        .source = static_cast<int>(index), .signal = signal.shape()[index], .filter = filter.shape()[index]};
    set_window(axes[1], a.shape()[index], b.shape()[index], mode);
  }
  if (axes[0].signal > 1 && std::abs(signal.strides()[0]) < std::abs(signal.strides()[1])) {
    std::swap(axes[0], axes[1]);
  }
  return axes;
}

double direct_time(const recipe::Convolution& convolution, const Machine& machine) {
  double cells = 1;
  double terms = 1;
  for (const recipe::Axis& axis : convolution.axes) {
    cells *= static_cast<double>(axis.length);
    terms *= static_cast<double>(std::min(axis.signal, axis.filter));
  }
  if (machine.kind == Machine::Kind::vectors) {
    // Short rows leave lanes idle.
    const auto columns = static_cast<double>(convolution.axes[1].length);
    const double term = vector_direct.term * 64 / machine.vector_bytes;
    return cells * (columns + 32) / columns * (vector_direct.cell + terms * term);
  }
  // A thread does a whole cell, so few cells leave most of the machine idle.
  const double share = std::max(cells / machine.processors, 256.0);
  return block_direct.start + share * (block_direct.cell + terms * block_direct.term);
}

}  // namespace

recipe::Convolution plan(const Layout& a, const Layout& b, const ConvolutionOptions& options,
                         const Machine& machine) {
  check_input("a", a);
  check_input("b", b);
  if (a.rank() != b.rank()) {
    fail(ErrorCode::invalid_value, "a has shape ", a.shape(), " and b has shape ", b.shape(),
         "; they must have the same rank");
  }
  if (options.mode == Mode::valid && !std::ranges::equal(a.shape(), b.shape(), std::greater_equal{}) &&
      !std::ranges::equal(a.shape(), b.shape(), std::less_equal{})) {
    fail(ErrorCode::invalid_value,
         "mode valid needs one input to cover the other on every axis, but a has shape ", a.shape(),
         " and b has shape ", b.shape());
  }
  if (options.method < ConvolutionMethod::automatic || options.method > ConvolutionMethod::transform) {
    fail(ErrorCode::invalid_value, "method ", static_cast<int>(options.method),
         " is unknown; use auto, direct or transform");
  }

  const bool swapped = b.size() > a.size();
  recipe::Convolution direct{.swapped = swapped,
                             .signal_type = (swapped ? b : a).type(),
                             .filter_type = (swapped ? a : b).type(),
                             .result_type = result_type(a.type(), b.type(), options.dtype),
                             .axes = arrange_axes(a, b, options.mode, swapped)};
  result_layout(direct, a.rank());  // Refuses a result too large to count.
  if (math::is_integer(a.type()) && math::is_integer(b.type())) {
    if (options.method == ConvolutionMethod::transform) {
      fail(ErrorCode::invalid_value,
           "method transform is not exact for two integer inputs; use auto or direct, ",
           "or convert an input to a float type");
    }
    direct.method = Method::integer_sums;
    return direct;
  }
  if (options.method == ConvolutionMethod::direct) return direct;

  recipe::Convolution tiled = direct;
  tiled.method = Method::tiles;
  const bool single = fits_float32(a.type()) && fits_float32(b.type()) && direct.result_type == Type::float32;
  tiled.network.ring = single ? recipe::Ring::complex64 : recipe::Ring::complex128;
  const double time = machine.kind == Machine::Kind::vectors ? tile_for_vectors(tiled, machine)
                                                             : tile_for_blocks(tiled, machine);
  return options.method == ConvolutionMethod::transform || time < direct_time(direct, machine) ? tiled
                                                                                               : direct;
}

Layout result_layout(const recipe::Convolution& convolution, std::size_t rank) {
  Extents shape;
  while (shape.size() < rank) shape.push_back(1);
  for (const recipe::Axis& axis : convolution.axes) {
    if (axis.source >= 0) shape[axis.source] = axis.length;
  }
  return {convolution.result_type, shape};
}

}  // namespace papilio::convolve_planner
