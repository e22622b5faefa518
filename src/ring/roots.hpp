// Complex roots of unity, and tables of them.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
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
  [[gnu::always_inline]] Precise operator()(i64 exponent) const {
    // A chirp's exponents jump about, so this has no branch to mispredict.
    const i64 quarters =
        i64{4 * exponent >= order_} + i64{2 * exponent >= order_} + i64{4 * exponent >= 3 * order_};
    const i64 part = 4 * exponent - quarters * order_;
    const i64 fine = power_of_two(bits_);
    return times(entries_[fine + 4 * (part >> bits_) + quarters], entries_[part & (fine - 1)]);
  }

 private:
  i64 order_;
  int bits_;
  /// 2^bits fine entries, and then the coarse ones, each in all four quadrants.
  std::vector<Precise> entries_;
};

/// A table of complex numbers in a ring's precision, aligned for any vector. Its maker sets each entry.
class ComplexTable {
 public:
  ComplexTable() = default;
  ComplexTable(RingId ring, i64 points);

  template <class Real = long double>
  void set(i64 index, math::Complex<Real> value) {
    set_parts(2 * index, 2 * index + 1, value);
  }
  /// Stores the two parts at these indices, which count real numbers.
  template <class Real = long double>
  [[gnu::always_inline]] void set_parts(i64 re, i64 im, math::Complex<Real> value) {
    const auto put = [&](i64 index, auto part) {
      std::memcpy(reinterpret_cast<std::byte*>(memory_.get()) + index * sizeof(part), &part, sizeof(part));
    };
    if (single_) {
      put(re, static_cast<float>(value.re));
      put(im, static_cast<float>(value.im));
    } else {
      put(re, static_cast<double>(value.re));
      put(im, static_cast<double>(value.im));
    }
  }

  [[nodiscard]] const std::byte* data() const { return reinterpret_cast<const std::byte*>(memory_.get()); }
  [[nodiscard]] i64 bytes() const { return lines_ * i64{sizeof(Line)}; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  bool single_ = false;
  i64 lines_ = 0;
  std::unique_ptr<Line[]> memory_;
};

/// The table of a math::RootTable with these `bits`: its fine part, and then its coarse part.
ComplexTable root_table(RingId ring, i64 order, bool inverse, int bits);
inline int root_table_bits(i64 order) { return (log2_up(order) + 1) / 2; }

/// The first `count` factors that math::real_postprocess takes, for a real transform of n points.
ComplexTable postprocessing_table(RingId ring, i64 n, bool inverse, bool real_input, i64 count);

}  // namespace papilio::recipe
