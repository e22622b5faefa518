// The packet type of the instruction set that is being compiled.
#pragma once

#include "base/element.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class T>
using Native = kernel::Packet<T, kernel::native_lanes<T>>;

using math::for_type;

/// Bit i is set if lane i of the mask is.
template <class T, int N>
PAPILIO_KERNEL u64 lane_bits(kernel::Mask<T, N> mask) {
  if constexpr (!requires { mask.papilio_bits(); }) {
    u64 bits = 0;
    math::static_for<N>([&](int i) PAPILIO_INLINE { bits |= u64{mask.lanes[i]} << i; });
    return bits;
  } else {
    return mask.papilio_bits();
  }
}

}  // namespace papilio::cpu::PAPILIO_TARGET
