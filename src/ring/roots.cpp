// Computes complex roots of unity.
#include "ring/roots.hpp"

#include <cmath>
#include <numbers>

namespace papilio::recipe {

// The two tables span a right angle, in `order` parts. The other quadrants follow by exact symmetries.
Roots::Roots(i64 order, bool inverse) : order_(order), bits_(root_table_bits(order)) {
  const i64 fine = power_of_two(bits_);
  const i64 coarse = divide_up(order, fine);
  const long double sign = inverse ? 1 : -1;
  entries_.reserve(fine + 4 * coarse);
  // An entry is the product of a root for each of its bits, and so is off by far less than a double's last
  // place.
  const auto append = [&](i64 count, i64 unit, i64 quadrants) {
    const std::size_t first = entries_.size();
    const auto add = [&](Precise root) {
      for (i64 i = 0; i < quadrants; ++i, root = {-sign * root.im, sign * root.re}) entries_.push_back(root);
    };
    add({1, 0});
    for (i64 done = 1; done < count; done *= 2) {
      const long double angle = std::numbers::pi_v<long double> / 2 * (done * unit) / order;
      const Precise step{std::cos(angle), sign * std::sin(angle)};
      for (i64 i = 0; i < std::min(done, count - done); ++i)
        add(times(entries_[first + i * quadrants], step));
    }
  };
  append(fine, 1, 1);
  append(coarse, fine, 4);
}

ComplexTable::ComplexTable(RingId ring, i64 points)
    : single_(ring == rings::complex64),
      lines_(divide_up(points * point_bytes_of(ring), sizeof(Line))),
      memory_(std::make_unique_for_overwrite<Line[]>(lines_)) {
  if (lines_ > 0) memory_[lines_ - 1] = {};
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
