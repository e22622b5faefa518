// What one trip over some cells tells of their sizes. A cell's size is the larger magnitude of its parts.
#pragma once

#include "convolve/cell.hpp"

namespace papilio::math {

struct Magnitudes {
  double largest = 0;
  double smallest = greatest_double;
  /// The sum of the sizes, each first cut down to a cap. It is NaN if any part was not finite.
  double sum = 0;
};

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL Magnitudes magnitudes_of(Complex<double> x, double cap) {
  const double size = max(kernel::abs(x.re), kernel::abs(x.im));
  return {size, size, min(size, cap) + (0 * x.re + 0 * x.im)};
}

PAPILIO_KERNEL Magnitudes join(const Magnitudes& a, const Magnitudes& b) {
  return {max(a.largest, b.largest), min(a.smallest, b.smallest), a.sum + b.sum};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
