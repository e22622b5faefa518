// Seeded values, arrays and strides, the same on every platform.
#pragma once

#include <cstdint>
#include <iterator>

#include "support/array.hpp"

namespace papilio::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t word();
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  /// From 1 to `high`, with each octave as likely as another.
  std::int64_t length(std::int64_t high);
  /// Of mean 0 and variance 1, with a full mantissa, whose last bits depend on the C library.
  double normal();
  bool one_in(int count) { return word() % count == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[word() % std::size(choices)];
  }

  /// Floats lie in [-1, 1]. Integers span their type, or its values of at most `bits` bits.
  Array array(Type type, const Extents& shape, int bits = 64);

  /// Strides with the axes in any order, some reversed, some stepped and some padded. No cells coincide.
  Layout strided(const Layout& layout);

 private:
  std::uint64_t state_;
};

}  // namespace papilio::test
