// Fourier transforms in long double, from their definitions.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "papilio/fft.hpp"
#include "support/array.hpp"

namespace papilio::test {

/// The sum of x[j] exp(-+ 2 pi i j k / n) for each k, term by term.
std::vector<Complex> direct_dft(const std::vector<Complex>& x, bool inverse);
/// The same in O(n log n).
std::vector<Complex> textbook_dft(const std::vector<Complex>& x, bool inverse);

struct FftReference {
  Layout layout;
  std::vector<Complex> values;
  /// Of the relative L2 error: epsilon sqrt(log2 n), and three times that with a prime factor above 13. A
  /// cosine or sine transform counts its period as n.
  Real bound;
};

FftReference fft_reference(const Array& x, const FftOptions& options, bool inverse);

/// The type and shape are the reference's, and the error is within its bound. No NaN passes.
testing::AssertionResult near(const Array& actual, const FftReference& expected);

}  // namespace papilio::test
