// The right results of convolutions of up to two axes, by ways that share nothing with the library.
#pragma once

#include <vector>

#include "papilio/convolve.hpp"
#include "support/array.hpp"

namespace papilio::test {

/// Row-major cells, wider than any result type.
struct Reference {
  Extents shape;
  std::vector<Real> cells;
};

/// The full result, as sums in long double.
Reference direct_convolution(const Array& a, const Array& b);

/// The full result, from one product of GMP integers. A cell is exact if it fits 64 bits. If not it is
/// rounded to odd, so that a cast to float or double gives the true sum rounded once.
Reference exact_convolution(const Array& a, const Array& b);

/// The exact one for integers, and the quicker one for floats.
Reference full_convolution(const Array& a, const Array& b);

/// Whether one shape covers the other, as Mode::valid needs.
bool one_covers_the_other(const Extents& a, const Extents& b);

/// The part of a full result that `mode` keeps.
Reference crop(const Reference& full, const Extents& a, const Extents& b, Mode mode);

/// NumPy's promotion, except that two integers give int64.
Type result_type(Type a, Type b);

/// The promised 2 log2(N + 2) eps |a| |b|, or one subnormal step if that is more.
Real error_bound(const Array& a, const Array& b, Type result);

}  // namespace papilio::test
