// The two tables of Bluestein's algorithm, which a CPU computes for every device.
#pragma once

#include <algorithm>

#include "fft/recipe.hpp"
#include "ring/roots.hpp"

namespace papilio::recipe {

/// Entry `index` of a table of doubles.
math::Complex<double> entry_of(const ComplexTable& table, i64 index);
/// Replaces a convolution's kernel, in doubles, by its spectrum over its length.
void transform_kernel(ComplexTable& kernel, i64 length);

/// With the chirp c[j] = w^(j^2 / 2), w^(j k) = c[j] c[k] conj(c[k - j]). So term k is c[k] times term k of
/// the convolution of x c with conj(c), which two transforms of a padded length give.
///
/// The chirp is c[j] = exp(-pi i j^2 / n), and c[n - j] is (-1)^n c[j]. The convolution's kernel is its
/// conjugate for |j| < n, with negative j wrapped round. That is even, and so is its spectrum.
class Chirp {
 public:
  Chirp(i64 points, i64 padded);

  /// An odd real transform has only the terms k from 0 to n / 2. If its last `shift_of(n)` points take the
  /// negative indices j - n, then |k - j| stays within about 3 n / 4, and the convolution is shorter.
  static i64 shift_of(i64 points) { return points / 4; }
  /// The shortest convolution. The kernel is even, so its two ends may share a point.
  static i64 min_padded(i64 points, bool is_odd_real) {
    return std::max(points, 2 * (points - 1 - (is_odd_real ? shift_of(points) : 0)));
  }

  [[nodiscard]] math::Complex<double> factor(i64 j, bool conjugates) const;
  [[nodiscard]] math::Complex<double> term(i64 k) const { return entry_of(spectrum_, k); }

  /// Each gives its first `count` entries, or their conjugates. The spectrum is divided by its length.
  [[nodiscard]] ComplexTable factors(RingId ring, bool conjugates, i64 count) const;
  [[nodiscard]] ComplexTable spectrum(RingId ring, bool conjugates, double scale, i64 count) const;

 private:
  i64 points_;
  /// The first half of the chirp, and the whole spectrum.
  ComplexTable half_;
  ComplexTable spectrum_;
};

}  // namespace papilio::recipe
