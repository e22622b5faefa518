// The right results of convolutions.
#include "support/convolution_oracle.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <limits>

namespace papilio::test {
namespace {

using Limbs = std::vector<std::uint64_t>;

/// Fewer than two axes count as one row.
struct Plane {
  explicit Plane(const Extents& shape)
      : rows(shape.size() == 2 ? shape[0] : 1), columns(shape.empty() ? 1 : shape[shape.size() - 1]) {}

  std::int64_t rows;
  std::int64_t columns;
};

Reference zeros_of_full_shape(const Array& a, const Array& b) {
  Extents shape = a.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += b.shape()[axis] - 1;
  const Plane plane(shape);
  return {.shape = shape, .cells = std::vector<Real>(plane.rows * plane.columns)};
}

/// Adds the terms that hold a NaN or an infinity of `special`.
void add_non_finite_terms(const Array& special, const Array& other, Reference& full) {
  const std::int64_t special_columns = Plane(special.shape()).columns;
  const std::int64_t other_columns = Plane(other.shape()).columns;
  const std::int64_t columns = Plane(full.shape).columns;
  for (std::int64_t i = 0; i < special.size(); ++i) {
    const Real value = special.at(i);
    if (std::isfinite(value)) continue;
    Real* corner = &full.cells[(i / special_columns * columns) + (i % special_columns)];
    for (std::int64_t j = 0; j < other.size(); ++j) {
      corner[(j / other_columns * columns) + (j % other_columns)] += value * other.at(j);
    }
  }
}

/// The finite cells of an array as whole multiples of 2^low, each less than 2^high in magnitude.
class ScaledIntegers {
 public:
  explicit ScaledIntegers(const Array& array) : columns_(Plane(array.shape()).columns), cells_(array.size()) {
    for (std::int64_t index = 0; index < array.size(); ++index) {
      const Real value = array.at(index);
      if (!std::isfinite(value) || value == 0) continue;
      int exponent = 0;
      const auto mantissa = static_cast<std::uint64_t>(std::frexp(std::abs(value), &exponent) * 0x1p64L);
      const int zeros = std::countr_zero(mantissa);
      cells_[index] = {.odd = mantissa >> zeros, .exponent = exponent - 64 + zeros, .negative = value < 0};
      low_ = std::min(low_, cells_[index].exponent);
      high_ = std::max(high_, exponent);
    }
    if (low_ > high_) low_ = high_ = 0;
  }

  [[nodiscard]] int low() const { return low_; }
  [[nodiscard]] int bits() const { return high_ - low_; }

  /// The sum of cell[row][column] * 2^(64 * slot * (row * pitch + column)).
  [[nodiscard]] mpz_class packed(std::int64_t slot, std::int64_t pitch) const {
    const std::int64_t rows = std::ssize(cells_) / columns_;
    Limbs positive((rows * pitch * slot) + 1);
    Limbs negative(positive.size());
    for (std::int64_t index = 0; index < std::ssize(cells_); ++index) {
      const Cell& cell = cells_[index];
      if (cell.odd == 0) continue;
      const int shift = cell.exponent - low_;
      const std::int64_t limb = (((index / columns_ * pitch) + (index % columns_)) * slot) + (shift / 64);
      Limbs& limbs = cell.negative ? negative : positive;
      limbs[limb] |= cell.odd << (shift % 64);
      if (shift % 64 != 0) limbs[limb + 1] |= cell.odd >> (64 - (shift % 64));
    }
    return from_limbs(positive) - from_limbs(negative);
  }

 private:
  struct Cell {
    std::uint64_t odd = 0;
    int exponent = 0;
    bool negative = false;
  };

  static mpz_class from_limbs(const Limbs& limbs) {
    mpz_class number;
    mpz_import(number.get_mpz_t(), limbs.size(), -1, sizeof(limbs[0]), 0, 0, limbs.data());
    return number;
  }

  std::int64_t columns_;
  std::vector<Cell> cells_;
  int low_ = INT_MAX;
  int high_ = INT_MIN;
};

/// `number * 2^exponent`, cut to 64 bits, the last of which is set if anything was cut. Spoils `number`.
Real round_to_odd(mpz_class& number, int exponent) {
  const int sign = sgn(number);
  const int cut = std::max(0, static_cast<int>(mpz_sizeinbase(number.get_mpz_t(), 2)) - 64);
  const bool inexact = mpz_divisible_2exp_p(number.get_mpz_t(), cut) == 0;
  mpz_tdiv_q_2exp(number.get_mpz_t(), number.get_mpz_t(), cut);
  const std::uint64_t magnitude = number.get_ui() | (inexact ? 1U : 0U);
  return sign * std::ldexp(static_cast<Real>(magnitude), exponent + cut);
}

Real finite_norm(const Array& array) {
  Real sum = 0;
  for (std::int64_t index = 0; index < array.size(); ++index) {
    const Real value = array.at(index);
    if (std::isfinite(value)) sum += value * value;
  }
  return std::sqrt(sum);
}

}  // namespace

Reference direct_convolution(const Array& a, const Array& b) {
  Reference full = zeros_of_full_shape(a, b);
  const std::vector<Real> x = a.values();
  const std::vector<Real> y = b.values();
  const Plane p(a.shape());
  const Plane q(b.shape());
  const Plane out(full.shape);
  for (std::int64_t row = 0; row < out.rows; ++row) {
    for (std::int64_t column = 0; column < out.columns; ++column) {
      const std::int64_t first = std::max<std::int64_t>(0, column - p.columns + 1);
      const std::int64_t last = std::min(column, q.columns - 1);
      Real sum = 0;
      for (std::int64_t i = std::max<std::int64_t>(0, row - p.rows + 1); i <= std::min(row, q.rows - 1);
           ++i) {
        for (std::int64_t j = first; j <= last; ++j) {
          sum += x[((row - i) * p.columns) + column - j] * y[(i * q.columns) + j];
        }
      }
      full.cells[(row * out.columns) + column] = sum;
    }
  }
  return full;
}

// Kronecker substitution: each cell of the result has a slot of limbs in the product, wide enough for its
// sum and a sign.
Reference exact_convolution(const Array& a, const Array& b) {
  Reference full = zeros_of_full_shape(a, b);
  const ScaledIntegers x(a);
  const ScaledIntegers y(b);
  const auto terms = static_cast<std::uint64_t>(std::min(a.size(), b.size()));
  const std::int64_t slot = ((x.bits() + y.bits() + static_cast<int>(std::bit_width(terms))) / 64) + 1;
  const std::int64_t pitch = Plane(full.shape).columns;
  const mpz_class product = x.packed(slot, pitch) * y.packed(slot, pitch);

  Limbs limbs(full.cells.size() * slot);
  mpz_export(limbs.data(), nullptr, -1, sizeof(limbs[0]), 0, 0, product.get_mpz_t());
  const mpz_class base = mpz_class(1) << (64 * slot);
  const mpz_class half = base / 2;
  mpz_class digit;
  bool carry = false;
  for (std::int64_t index = 0; index < std::ssize(full.cells); ++index) {
    mpz_import(digit.get_mpz_t(), slot, -1, sizeof(limbs[0]), 0, 0, &limbs[index * slot]);
    if (carry) ++digit;
    carry = digit >= half;
    if (carry) digit -= base;
    if (product < 0) digit = -digit;
    full.cells[index] = round_to_odd(digit, x.low() + y.low());
  }
  add_non_finite_terms(a, b, full);
  add_non_finite_terms(b, a, full);
  return full;
}

Reference full_convolution(const Array& a, const Array& b) {
  const bool few_terms = std::min(a.size(), b.size()) <= 256;
  const bool floats = is_float(a.type()) || is_float(b.type());
  return floats && few_terms ? direct_convolution(a, b) : exact_convolution(a, b);
}

bool one_covers_the_other(const Extents& a, const Extents& b) {
  return std::ranges::equal(a, b, std::ranges::greater_equal()) ||
         std::ranges::equal(a, b, std::ranges::less_equal());
}

Reference crop(const Reference& full, const Extents& a, const Extents& b, Mode mode) {
  if (mode == Mode::full || a.empty()) return full;
  Reference part{.shape = a, .cells = {}};
  Extents start = a;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    start[axis] = mode == Mode::same ? (b[axis] - 1) / 2 : std::min(a[axis], b[axis]) - 1;
    if (mode == Mode::valid) part.shape[axis] = std::abs(a[axis] - b[axis]) + 1;
  }
  const Plane plane(part.shape);
  const std::int64_t top = a.size() == 2 ? start[0] : 0;
  for (std::int64_t row = 0; row < plane.rows; ++row) {
    const auto first = full.cells.begin() + ((top + row) * Plane(full.shape).columns) + start[a.size() - 1];
    part.cells.insert(part.cells.end(), first, first + plane.columns);
  }
  return part;
}

Type result_type(Type a, Type b) {
  if (!is_float(a) && !is_float(b)) return Type::int64;
  const auto fits_float32 = [](Type type) { return type == Type::float32 || size_of(type) <= 2; };
  return fits_float32(a) && fits_float32(b) ? Type::float32 : Type::float64;
}

Real error_bound(const Array& a, const Array& b, Type result) {
  Real cells = 1;
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) cells *= a.shape()[axis] + b.shape()[axis] - 1;
  const bool single = result == Type::float32;
  const Real epsilon = single ? 0x1p-23L : 0x1p-52L;
  const Real least =
      single ? std::numeric_limits<float>::denorm_min() : std::numeric_limits<double>::denorm_min();
  return std::max(2 * std::log2(cells + 2) * epsilon * finite_norm(a) * finite_norm(b), least);
}

}  // namespace papilio::test
