// Computes complex roots of unity.
#include "ring/roots.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

namespace papilio::recipe {

// The two tables span a right angle, in `order` parts. The other quadrants follow by exact symmetries.
Roots::Roots(i64 order, bool inverse) : order_(order), inverse_(inverse), bits_(root_table_bits(order)) {
  const auto root = [&](i64 part) {
    const long double angle = std::numbers::pi_v<long double> / 2 * part / order;
    return Precise{std::cos(angle), -std::sin(angle)};
  };
  for (i64 i = 0; i < power_of_two(bits_); ++i) fine_.push_back(root(i));
  for (i64 i = 0; i < order; i += power_of_two(bits_)) coarse_.push_back(root(i));
}

Precise Roots::operator()(i64 exponent) const {
  int quarters = 0;
  i64 part = 4 * exponent;
  for (; part >= order_; part -= order_) ++quarters;
  Precise root = times(coarse_[part >> bits_], fine_[part & (power_of_two(bits_) - 1)]);
  if (quarters % 2 != 0) root = {root.im, -root.re};
  if (quarters >= 2) root = {-root.re, -root.im};
  return {root.re, inverse_ ? -root.im : root.im};
}

ComplexTable::ComplexTable(RingId ring, i64 points)
    : single_(ring == rings::complex64),
      lines_(zeroed_table<Line>(divide_up(points * point_bytes_of(ring), sizeof(Line)))) {}

void ComplexTable::set_parts(i64 re, i64 im, Precise value) {
  const auto put = [&](i64 index, auto part) {
    std::memcpy(reinterpret_cast<std::byte*>(lines_.data()) + index * sizeof(part), &part, sizeof(part));
  };
  if (single_) {
    put(re, static_cast<float>(value.re));
    put(im, static_cast<float>(value.im));
  } else {
    put(re, static_cast<double>(value.re));
    put(im, static_cast<double>(value.im));
  }
}

ComplexTable root_table(RingId ring, i64 order, bool inverse, int bits) {
  const Roots roots(order, inverse);
  const i64 fine = power_of_two(bits);
  ComplexTable table(ring, fine + divide_up(order, fine));
  for (i64 i = 0; i < fine; ++i) {
    const Precise root = roots(i % order);
    table.set(i, {root.re - 1, root.im});
  }
  for (i64 i = 0; i * fine < order; ++i) table.set(fine + i, roots(i * fine));
  return table;
}

ComplexTable postprocessing_table(RingId ring, i64 n, bool inverse, bool real_input, i64 count) {
  const Roots roots(n, inverse);
  ComplexTable table(ring, count);
  for (i64 k = 0; k < count; ++k) {
    check_cancelled(k);
    table.set(k, times(roots(k), {0, real_input ? -1.0L : 1.0L}));
  }
  return table;
}

}  // namespace papilio::recipe
