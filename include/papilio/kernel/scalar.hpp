// Multiply-add on one float or double, under the names that packets use.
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

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
