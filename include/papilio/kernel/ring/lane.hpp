// A lane type is one number or a packet of them. These functions take both, so that arithmetic is written
// once for a GPU's thread and a CPU's vector.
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

template <class Lane>
struct BitsFor {
  using Type = u64;
};
template <int N>
struct BitsFor<kernel::Packet<double, N>> {
  using Type = kernel::Packet<u64, N>;
};
/// The 64-bit integer lane type that holds the bits of a lane type of doubles.
template <class Lane>
using BitsOf = typename BitsFor<Lane>::Type;

template <class Lane>
PAPILIO_KERNEL BitsOf<Lane> bits_of(Lane x) {
  return kernel::detail::bit_cast<BitsOf<Lane>>(x);
}
template <class Lane>
PAPILIO_KERNEL Lane from_bits(BitsOf<Lane> bits) {
  return kernel::detail::bit_cast<Lane>(bits);
}

/// Shifts to the left, or to the right for a negative count.
template <int Bits, class Words>
PAPILIO_KERNEL Words shifted(Words x) {
  if constexpr (!Packed<Words>) {
    return Bits < 0 ? x >> (-Bits & 63) : x << (Bits & 63);
  } else if constexpr (Bits < 0) {
    return kernel::shift_right<-Bits>(x);
  } else {
    return kernel::shift_left<Bits>(x);
  }
}

/// c - a b, rounded once. A vector register has one instruction for it.
template <class Lane>
PAPILIO_KERNEL Lane less_product(Lane a, Lane b, Lane c) {
  if constexpr (requires { requires Lane::in_one_register; }) {
    return kernel::neg_mul_add(a, b, c);
  } else {
    return kernel::fma(-a, b, c);
  }
}

/// `both` and `either` are "and" and "or", for the masks of packets and for Booleans.
template <class Mask>
PAPILIO_KERNEL Mask both(Mask a, Mask b) {
  return a & b;
}
template <class Mask>
PAPILIO_KERNEL Mask either(Mask a, Mask b) {
  return a | b;
}

/// Whether every lane is zero.
template <class Lane>
PAPILIO_KERNEL bool is_zero(const Lane& x) {
  if constexpr (Packed<Lane>) {
    return !kernel::any(x != splat<Lane>(0));
  } else {
    return x == Lane{};
  }
}

template <class T>
PAPILIO_KERNEL constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
PAPILIO_KERNEL constexpr T max(T a, T b) {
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
