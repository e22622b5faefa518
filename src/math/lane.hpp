// A lane type is one word or a packet of words. Rings are written for both.
#pragma once

#include "papilio/kernel/packet.hpp"

namespace papilio::math {

using kernel::i32;
using kernel::i64;
using kernel::u32;
using kernel::u64;
using kernel::detail::Constant;
using kernel::detail::static_for;

inline namespace PAPILIO_TARGET {

template <class Lane>
concept Packed = requires { Lane::size; };

template <class Lane, class T>
PAPILIO_KERNEL Lane splat(T value) {
  if constexpr (Packed<Lane>) {
    return kernel::broadcast<Lane>(static_cast<typename Lane::Element>(value));
  } else {
    return static_cast<Lane>(value);
  }
}

/// Whether every lane is.
template <class Lane>
PAPILIO_KERNEL bool is_zero(const Lane& x) {
  if constexpr (Packed<Lane>) {
    return !kernel::any(x != splat<Lane>(0));
  } else {
    return x == Lane{};
  }
}

template <class T>
PAPILIO_KERNEL constexpr T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
PAPILIO_KERNEL constexpr T most(T a, T b) {
  return a < b ? b : a;
}

template <kernel::detail::Real T>
PAPILIO_KERNEL bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// False for infinities and NaN.
template <kernel::detail::Real T>
PAPILIO_KERNEL bool is_finite(T x) {
  return x * T{0} == T{0};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
