// The three binary floating-point formats, and the ways to round to them.
#pragma once

#include "papilio/kernel/meta.hpp"

namespace papilio::kernel {

/// To the nearest with ties to even, or towards +infinity, -infinity or zero.
enum class Rounding { nearest, up, down, zero };

/// With `flush`, a subnormal input counts as a zero of its sign, and so does a result that is subnormal
/// after rounding.
enum class Subnormals { keep, flush };

namespace detail {

template <class T>
struct Format {
  static constexpr int width = 8 * sizeof(T);
  static constexpr int fraction = width == 64 ? 52 : width == 32 ? 23 : 10;
  static constexpr int bias = (1 << (width - fraction - 2)) - 1;
  static constexpr Bits<T> sign = Bits<T>{1} << (width - 1);
  static constexpr Bits<T> min_normal = Bits<T>{1} << fraction;
  /// Also the mask of the exponent.
  static constexpr Bits<T> infinity = sign - min_normal;
};

/// For an exponent in the normal range.
template <Real T>
PAPILIO_DETAIL_ANYWHERE T power_of_two(int exponent) {
  return bit_cast<T>(Bits<T>(exponent + Format<T>::bias) << Format<T>::fraction);
}

}  // namespace detail
}  // namespace papilio::kernel
