// The rules of convolution that need no values.
#include "support/convolution_rules.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>
#include <variant>

#include "support/array.hpp"

namespace papilio::test {

std::vector<std::size_t> convolved_axes(const Extents& axes, std::size_t rank) {
  std::vector<std::size_t> result(axes.empty() ? rank : 0);
  std::iota(result.begin(), result.end(), 0);
  for (const std::int64_t axis : axes) result.push_back(axis < 0 ? axis + rank : axis);
  return result;
}

bool one_covers_the_other(const Extents& a, const Extents& b, const Extents& axes) {
  const std::vector<std::size_t> convolved = convolved_axes(axes, a.size());
  return std::ranges::all_of(convolved, [&](std::size_t axis) { return a[axis] >= b[axis]; }) ||
         std::ranges::all_of(convolved, [&](std::size_t axis) { return a[axis] <= b[axis]; });
}

Type result_type(Type a, Type b) {
  if (is_integer(a) && is_integer(b)) return Type::int64;
  // An integer needs a float of twice its width.
  const auto width = [](Type type) { return is_integer(type) ? 2 * size_of(type) : size_of(part_of(type)); };
  const std::size_t bytes = std::max(width(a), width(b));
  if (is_complex(a) || is_complex(b)) return bytes <= 4 ? Type::complex64 : Type::complex128;
  if (bytes == 2 && (is_integer(a) || is_integer(b) || a == b)) return is_integer(a) ? b : a;
  return bytes <= 4 ? Type::float32 : Type::float64;
}

bool is_exact(Type a, Type b, const ConvolutionOptions& options) {
  const bool clips_one_way = options.clip && options.rounding != Rounding::nearest;
  return options.exact || (is_integer(a) && is_integer(b)) ||
         (clips_one_way && options.nan == NanPolicy::propagate);
}

std::string to_string(const ConvolutionOptions& options) {
  constexpr std::array modes{"full", "same", "valid"};
  constexpr std::array methods{"automatic", "direct", "transform"};
  constexpr std::array boundaries{"zero", "wrap", "reflect", "mirror", "nearest", "constant"};
  constexpr std::array roundings{"nearest", "up", "down", "zero"};
  std::ostringstream text;
  text << (options.correlate ? "correlate, " : "convolve, ") << modes.at(static_cast<int>(options.mode))
       << ", " << methods.at(static_cast<int>(options.method));
  if (!options.axes.empty()) text << ", axes " << to_string(options.axes);
  if (!options.sum_axes.empty()) text << ", sum_axes " << to_string(options.sum_axes);
  if (options.boundary != Boundary::zero)
    text << ", boundary " << boundaries.at(static_cast<int>(options.boundary));
  if (options.boundary == Boundary::constant)
    std::visit([&](auto fill) { text << " " << fill; }, options.fill);
  if (!options.window.empty()) text << ", window";
  for (const Slice& slice : options.window) text << " " << slice.begin << ":" << slice.end;
  if (options.nan == NanPolicy::interpolate) text << ", interpolate";
  if (options.min_weight != 0) text << ", min_weight " << options.min_weight;
  if (options.exact) text << ", exact";
  if (options.rounding != Rounding::nearest)
    text << ", rounding " << roundings.at(static_cast<int>(options.rounding));
  if (options.clip) text << ", clip";
  if (options.limbs != 0) text << ", limbs " << options.limbs;
  if (options.subnormals == Subnormals::flush) text << ", flush";
  if (options.dtype) text << ", dtype " << name_of(*options.dtype);
  if (options.max_memory != 0) text << ", max_memory " << options.max_memory;
  return text.str();
}

}  // namespace papilio::test
