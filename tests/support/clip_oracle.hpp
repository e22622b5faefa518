// Random convolutions that clip, and their right results.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/random.hpp"

namespace papilio::test {

/// The inputs are integers, the first over a power of two, so the true sums are fractions with a known
/// numerator. They lie on both sides of the ends of the result's range, and many are ties.
class ClipCase {
 public:
  /// It draws the types, `exact`, `rounding` and `fill`, and keeps the other options.
  ClipCase(Random& random, const Extents& a_shape, const Extents& b_shape, const ConvolutionOptions& given);

  Array a;
  Array b;
  ConvolutionOptions options;

  /// An inexact sum may be off by a quarter of its unit before it is rounded.
  [[nodiscard]] testing::AssertionResult gives(const Array& result, std::int64_t saturated) const;

 private:
  Array numerators_;
  Array weights_;
  ConvolutionOptions whole_options_;
  int shift_ = 0;
};

}  // namespace papilio::test
