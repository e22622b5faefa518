// Roots of unity in single precision, from polynomials.
#pragma once

#include "device/gpu/threads.hpp"
#include "ring/complex.hpp"

namespace papilio::gpu {

/// exp(-2 pi i angle / 2^64). The nearest right angle is exact, and Taylor's series give the rest, which is
/// within pi / 4, to 2^-28.
PAPILIO_KERNEL math::Complex<float> root_at(u64 angle) {
  const auto quadrant = u32((angle + (u64{1} << 61)) >> 62);
  // The rest is the sum of two floats, in units of pi / 2^33, and so is that unit.
  const auto rest = math::i32(angle >> 30);
  const auto head = float(rest & -256);
  constexpr float unit = 0x1.921fb6p-32F;
  constexpr float unit_tail = -0x1.777a5cp-57F;
  const float x = kernel::mul_add(head, unit, kernel::mul_add(head, unit_tail, float(rest & 255) * unit));
  const float square = x * x;
  const auto series = [&](float a, float b, float c, float d) PAPILIO_INLINE {
    return kernel::mul_add(kernel::mul_add(kernel::mul_add(d, square, c), square, b), square, a);
  };
  const float sine =
      kernel::mul_add(x * square, series(-1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880), x);
  const float cosine = kernel::mul_add(
      square, kernel::mul_add(square, series(1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800), -0.5F),
      1.0F);
  const math::Complex<float> root =
      quadrant % 2 == 0 ? math::Complex<float>{cosine, -sine} : math::Complex<float>{-sine, -cosine};
  return quadrant < 2 ? root : math::Complex<float>{-root.re, -root.im};
}

}  // namespace papilio::gpu
