// Moves an aligned value in accesses as wide as its alignment, which is at most 16 bytes.
#pragma once

#include "papilio/kernel/meta.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

template <class Value>
using Chunk = Conditional<alignof(Value) == 16, uint4, Conditional<alignof(Value) == 8, uint2, Bits<Value>>>;

/// A load that is `ReadOnly` may use the cache that stores do not update, and is for global memory alone.
template <class Value, bool ReadOnly>
PAPILIO_KERNEL Value load_wide(const void* from) {
  if constexpr (ReadOnly) {
    Chunk<Value> chunks[sizeof(Value) / alignof(Value)];
    const auto* next = static_cast<const Chunk<Value>*>(from);
    PAPILIO_UNROLL
    for (auto& chunk : chunks) chunk = __ldg(next++);
    return bit_cast<Value>(chunks);
  } else {
    return *static_cast<const Value*>(from);
  }
}

template <class Value>
PAPILIO_KERNEL void store_wide(void* to, Value value) {
  *static_cast<Value*>(to) = value;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
