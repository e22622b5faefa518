// The ring of complex numbers. Its fixed root of order n is exp(-2 pi i / n).
#pragma once

#include "ring/circle.hpp"
#include "ring/entry.hpp"

namespace papilio::math {

/// With a packet as its lane type, this is a packet of real parts and one of imaginary parts.
template <class Lane>
struct alignas(2 * sizeof(Lane) <= 16 ? 2 * sizeof(Lane) : alignof(Lane)) Complex {
  Lane re;
  Lane im;
};

inline namespace PAPILIO_TARGET {

template <class Lane>
struct ComplexRing {
  using Value = Complex<Lane>;
  using Lazy = Value;
  using Real = kernel::detail::Lane<Lane>;
  using Twiddle = Value;
  static constexpr bool is_field = false;

  PAPILIO_KERNEL Lazy lift(Value x) const { return x; }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x; }
  PAPILIO_KERNEL Value reduce(Lazy x) const { return x; }
  PAPILIO_KERNEL Lazy add(Lazy a, Lazy b) const { return {a.re + b.re, a.im + b.im}; }
  PAPILIO_KERNEL Lazy subtract(Lazy a, Lazy b) const { return {a.re - b.re, a.im - b.im}; }
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return multiply(x, w); }
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    return {kernel::neg_mul_add(x.im, w.im, x.re * w.re), kernel::mul_add(x.im, w.re, x.re * w.im)};
  }

  /// Swaps the parts, which gives i times the conjugate. The inverse transform of x is
  /// mirror(forward(mirror(x))), so one set of butterflies and twiddles serves both directions.
  PAPILIO_KERNEL Value mirror(Value x) const { return {x.im, x.re}; }

  /// (a, b) becomes (a + w b, a - w b), where w is the K-th power of the root of order N, and 2 K < N.
  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    const Lazy first = a;
    if constexpr (K == 0) {
      a = add(first, b);
      b = subtract(first, b);
    } else if constexpr (4 * K == N) {
      a = {first.re + b.im, first.im - b.re};
      b = {first.re - b.im, first.im + b.re};
    } else {
      // Linzer and Feig's form: with w = cos (1 - i tan), the butterfly takes six multiply-adds, against
      // eight operations for a product and two sums.
      Lazy rotated;
      if constexpr (8 * K == N) {
        rotated = {b.re + b.im, b.im - b.re};
      } else if constexpr (8 * K == 3 * N) {
        rotated = {b.re - b.im, b.im + b.re};
      } else {
        constexpr auto tan = Real(circle::over(circle::sine(K, N), circle::cosine(K, N)).head);
        const Lane t = splat<Lane>(tan);
        rotated = {kernel::mul_add(t, b.im, b.re), kernel::neg_mul_add(t, b.re, b.im)};
      }
      constexpr auto cos = Real(circle::cosine(K, N).head);
      const Lane c = splat<Lane>(cos);
      a = add_scaled(first, rotated, c);
      b = {kernel::neg_mul_add(c, rotated.re, first.re), kernel::neg_mul_add(c, rotated.im, first.im)};
    }
  }

  /// sum + x cos(2 pi K / N)
  template <int N, int K>
  PAPILIO_KERNEL Lazy add_cosine(Lazy sum, Lazy x) const {
    constexpr auto factor = Real(circle::cosine(K, N).head);
    return add_scaled(sum, x, splat<Lane>(factor));
  }

  /// sum + x sin(2 pi K / N)
  template <int N, int K>
  PAPILIO_KERNEL Lazy add_sine(Lazy sum, Lazy x) const {
    constexpr auto factor = Real(circle::sine(K, N).head);
    return add_scaled(sum, x, splat<Lane>(factor));
  }

  PAPILIO_KERNEL Lazy zero() const { return {splat<Lane>(0), splat<Lane>(0)}; }

  PAPILIO_KERNEL static Lazy add_scaled(Lazy sum, Lazy x, Lane factor) {
    return {kernel::mul_add(factor, x.re, sum.re), kernel::mul_add(factor, x.im, sum.im)};
  }
};

template <class Real>
struct ComplexEntry : RingEntry {
  using OnGpu = ComplexRing<Real>;
  static constexpr bool has_cpu_routines = false;
  static constexpr bool is_field = false;
  static constexpr int point_bytes = 2 * sizeof(Real);
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
