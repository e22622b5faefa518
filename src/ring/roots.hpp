// Complex roots of unity, and tables of them.
#pragma once

#include <cstddef>
#include <vector>

#include "base/progress.hpp"
#include "ring/facts.hpp"
#include "ring/root_table.hpp"

namespace papilio::recipe {

/// Tables are worked out in long double, so that an entry's error is little more than its last rounding.
using Precise = math::Complex<long double>;

inline Precise times(Precise a, Precise b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

/// The powers of exp(-2 pi i / order), or of its inverse. The powers 1, -i, -1 and i are exact.
class Roots {
 public:
  explicit Roots(i64 order, bool inverse = false);

  /// The root to this power, for an exponent in [0, order).
  Precise operator()(i64 exponent) const;

 private:
  i64 order_;
  bool inverse_;
  int bits_;
  std::vector<Precise> fine_;
  std::vector<Precise> coarse_;
};

/// Calls `visit(j, exp(-pi i j^2 / n))` for each j below n, or gives the conjugates if `inverse`. This is the
/// chirp of Bluestein's algorithm. j^2 is reduced modulo 2 n as an integer, so large angles lose no accuracy.
template <class Visit>
void for_each_chirp(i64 n, bool inverse, Visit visit) {
  const Roots roots(2 * n, inverse);
  for (i64 j = 0, square = 0; j < n; square = (square + 2 * j + 1) % (2 * n), ++j) {
    check_cancelled(j);
    visit(j, roots(square));
  }
}

/// A table of complex numbers in a ring's precision, aligned for any vector.
class ComplexTable {
 public:
  ComplexTable() = default;
  ComplexTable(RingId ring, i64 points);

  void set(i64 index, Precise value) { set_parts(2 * index, 2 * index + 1, value); }
  /// Stores the two parts at these indices, which count real numbers.
  void set_parts(i64 re, i64 im, Precise value);

  [[nodiscard]] const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }
  [[nodiscard]] i64 bytes() const { return std::ssize(lines_) * i64{sizeof(Line)}; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  bool single_ = false;
  std::vector<Line> lines_;
};

/// The table of a math::RootTable with these `bits`: its fine part, and then its coarse part.
ComplexTable root_table(RingId ring, i64 order, bool inverse, int bits);
inline int root_table_bits(i64 order) { return (log2_up(order) + 1) / 2; }

/// The first `count` factors that math::real_postprocess takes, for a real transform of n points.
ComplexTable postprocessing_table(RingId ring, i64 n, bool inverse, bool real_input, i64 count);

}  // namespace papilio::recipe
