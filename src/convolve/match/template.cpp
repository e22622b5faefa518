// Normalises a template, and sums it by parts.
#include "convolve/match/template.hpp"

#include <cmath>

#include "base/bytes.hpp"
#include "base/fail.hpp"
#include "base/walk.hpp"
#include "convolve/direct/cell_sum.hpp"
#include "convolve/exact/integers.hpp"

namespace papilio {
namespace {

/// Each cell less the first, which is exact wherever they are near each other.
std::vector<double> differences_in(const View<const void>& pattern) {
  const Layout& layout = pattern.layout();
  const Type type = layout.type();
  const auto* const first = static_cast<const char*>(pattern.data());
  const auto rest_at = [&](const char* cell) {
    return math::is_integer(type) ? math::exact::rest_of(math::exact::read_integer(cell, type)) : 0;
  };
  std::vector<double> values(layout.size());
  for (const double factor : {1.0, 0.5}) {
    Walk(layout.shape(), layout.strides(), Layout(type, layout.shape()).strides())
        .for_each([&](i64 from, i64 to) {
          const char* const cell = first + from * bytes_of(type);
          values[to] = math::read_real<double>(cell, type) * factor -
                       math::read_real<double>(first, type) * factor + (rest_at(cell) - rest_at(first));
        });
    if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return values;
  }
  fail(ErrorCode::invalid_value, "template holds a NaN or an infinity, but must be finite");
}

void normalise(std::vector<double>& values) {
  const double widest = std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
  if (widest == 0) return;
  math::CompensatedSum total;
  for (double& value : values) total.add(value /= widest);
  const double mean = total.total() / static_cast<double>(values.size());
  double squares = 0;
  for (double& value : values) {
    value -= mean;
    squares += value * value;
  }
  for (double& value : values) value /= std::sqrt(squares);
}

}  // namespace

TemplateKernels::TemplateKernels(const View<const void>& pattern) : values(differences_in(pattern)) {
  normalise(values);
  std::vector<double> left = values;
  Extents shape = pattern.shape();
  for (std::size_t axis = shape.size(); axis-- > 0; shape[axis] = 1) {
    const i64 length = shape[axis]--;
    if (length == 1) continue;
    const i64 offset = std::ssize(values);
    kernels.push_back({axis, shape, offset});
    const i64 rows = std::ssize(left) / length;
    values.resize(offset + rows * (length - 1));
    for (i64 row = 0; row < rows; ++row) {
      math::CompensatedSum sum;
      for (i64 j = length - 1; j >= 0; --j) {
        sum.add(left[row * length + j]);
        (j > 0 ? values[offset + row * (length - 1) + j - 1] : left[row]) = sum.total();
      }
    }
    left.resize(rows);
  }
}

}  // namespace papilio
