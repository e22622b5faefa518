// The two tables of Bluestein's algorithm, which a CPU computes for every device.
#pragma once

#include "fft/recipe.hpp"
#include "ring/roots.hpp"

namespace papilio::recipe {

/// The chirp is c[j] = exp(-pi i j^2 / n), and c[n - j] is (-1)^n c[j]. The convolution's kernel is its
/// conjugate for |j| < n, with negative j wrapped round. That is even, and so is its spectrum.
class Chirp {
 public:
  Chirp(i64 points, i64 padded);

  /// Each gives its first `count` entries, or their conjugates. The spectrum is divided by its length.
  [[nodiscard]] ComplexTable factors(RingId ring, bool conjugates, i64 count) const;
  [[nodiscard]] ComplexTable spectrum(RingId ring, bool conjugates, double scale, i64 count) const;

 private:
  [[nodiscard]] math::Complex<double> factor(i64 j, bool conjugates) const;

  i64 points_;
  /// The first half of the chirp, and the whole spectrum.
  ComplexTable half_;
  ComplexTable spectrum_;
};

}  // namespace papilio::recipe
