// Arithmetic on one number, under the names that packets use.
#pragma once

#include "papilio/kernel/meta.hpp"

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

/// a * b + c, rounded once.
template <detail::Real T>
PAPILIO_KERNEL T fma(T a, T b, T c) {
#if defined(PAPILIO_TARGET_CUDA)
  return ::fma(a, b, c);
#else
  if constexpr (detail::same<T, float>) {
    return __builtin_fmaf(a, b, c);
  } else {
    return __builtin_fma(a, b, c);
  }
#endif
}

/// a * b + c, fused where that is faster.
template <detail::Real T>
PAPILIO_KERNEL T mul_add(T a, T b, T c) {
#if defined(PAPILIO_TARGET_CPU) && !defined(__FMA__) && !defined(__ARM_FEATURE_FMA)
  return a * b + c;
#else
  return fma(a, b, c);
#endif
}

/// c - a * b, fused where that is faster.
template <detail::Real T>
PAPILIO_KERNEL T neg_mul_add(T a, T b, T c) {
  return mul_add(-a, b, c);
}

template <detail::Real T>
PAPILIO_KERNEL T sqrt(T a) {
#if defined(PAPILIO_TARGET_CUDA)
  return ::sqrt(a);
#else
  if constexpr (detail::same<T, float>) {
    return __builtin_sqrtf(a);
  } else {
    return __builtin_sqrt(a);
  }
#endif
}

/// The most negative integer is its own absolute value.
template <detail::Number T>
PAPILIO_KERNEL T abs(T a) {
  using Bits = detail::Bits<T>;
  if constexpr (detail::Integer<T>) {
    return a > 0 ? a : T(0 - Bits(a));
#if defined(PAPILIO_TARGET_CUDA)
  } else if constexpr (detail::Real<T>) {
    return ::fabs(a);
#else
  } else if constexpr (detail::same<T, float>) {
    return __builtin_fabsf(a);
  } else if constexpr (detail::same<T, double>) {
    return __builtin_fabs(a);
#endif
  } else {
    return T::from_bits(a.bits() & 0x7fff);
  }
}

template <detail::Number T>
PAPILIO_KERNEL T blend(bool mask, T yes, T no) {
  return mask ? yes : no;
}

/// As with std::min and std::max, the result is `a` if the two are equal or unordered.
template <detail::Number T>
PAPILIO_KERNEL T min(T a, T b) {
  return b < a ? b : a;
}
template <detail::Number T>
PAPILIO_KERNEL T max(T a, T b) {
  return a < b ? b : a;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
