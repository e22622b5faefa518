// What Fourier transforms need beside butterflies: any power of a root, and the spectra of real data.
#pragma once

#include "ring/complex.hpp"

namespace papilio::math {

/// Powers of a root, from two tables of about the square root of its order: 2^bits fine entries, and then the
/// coarse ones. A fine entry is its power less 1, which is small, so the power is coarse + coarse * fine, and
/// the product adds little error.
struct RootTable {
  const void* entries;
  int bits;
};

inline namespace PAPILIO_TARGET {

template <class Real>
PAPILIO_KERNEL Complex<Real> power_of(const RootTable& table, i64 exponent) {
  const auto* const entries = static_cast<const Complex<Real>*>(table.entries);
  const Complex<Real> coarse =
      kernel::detail::load_wide(entries + ((i64{1} << table.bits) + (exponent >> table.bits)));
  const Complex<Real> fine = kernel::detail::load_wide(entries + (exponent & ((i64{1} << table.bits) - 1)));
  const ComplexRing<Real> ring;
  return ring.add(coarse, ring.product(coarse, fine));
}

/// The post-processing of a real FFT that is done as a complex one of half the length. Let X be the spectrum
/// of 2 h real points, Z that of the h complex points that pair them, and w the root of order 2 h. With
/// t = -i w^k, this takes (Z[k], Z[h - k]) to twice (X[k], X[h - k]). With t = i w^k, it takes the X to the Z
/// whose transform is the real output.
template <class Lane>
PAPILIO_KERNEL void real_postprocess(Complex<Lane>& low, Complex<Lane>& high, Complex<Lane> t) {
  const Complex<Lane> sum{low.re + high.re, low.im - high.im};
  const Complex<Lane> rotated = ComplexRing<Lane>{}.product({low.re - high.re, low.im + high.im}, t);
  low = {sum.re + rotated.re, sum.im + rotated.im};
  high = {sum.re - rotated.re, rotated.im - sum.im};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
