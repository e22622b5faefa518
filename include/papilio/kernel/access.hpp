// Moves an aligned value in accesses as wide as its alignment, which is at most 16 bytes.
#pragma once

#include "papilio/kernel/meta.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

#if defined(PAPILIO_TARGET_SYCL)

/// Clang would copy a struct member by member, and then know only the members' alignment.
template <class Value>
concept HasChunks = __is_class(Value) && alignof(Value) > 4;
template <class Value>
struct ChunksOf {
  // NOLINTNEXTLINE(modernize-use-using)
  typedef u32 Chunk __attribute__((ext_vector_type(alignof(Value) / 4), may_alias));
  static constexpr int count = sizeof(Value) / alignof(Value);
  Chunk chunks[count];
};

template <class Value>
PAPILIO_KERNEL Value load_wide(const Value* from) {
  if constexpr (HasChunks<Value>) {
    using All = ChunksOf<Value>;
    All all;
    static_for<All::count>(
        [&](int i) PAPILIO_INLINE { all.chunks[i] = reinterpret_cast<const All::Chunk*>(from)[i]; });
    return bit_cast<Value>(all);
  } else {
    return *from;
  }
}

template <class Value>
PAPILIO_KERNEL void store_wide(Value* to, const Exactly<Value>& value) {
  if constexpr (HasChunks<Value>) {
    using All = ChunksOf<Value>;
    const All all = bit_cast<All>(value);
    static_for<All::count>([&](int i)
                               PAPILIO_INLINE { reinterpret_cast<All::Chunk*>(to)[i] = all.chunks[i]; });
  } else {
    *to = value;
  }
}

#else

template <class Value>
PAPILIO_KERNEL Value load_wide(const Value* from) {
  return *from;
}
template <class Value>
PAPILIO_KERNEL void store_wide(Value* to, const Exactly<Value>& value) {
  *to = value;
}

#endif

#if defined(PAPILIO_TARGET_CUDA)

template <class Value>
using WideChunk =
    Conditional<alignof(Value) == 16, uint4, Conditional<alignof(Value) == 8, uint2, Bits<Value>>>;

/// It may use the cache that stores do not update, and is for global memory alone.
template <class Value>
PAPILIO_KERNEL Value load_wide_read_only(const Value* from) {
  WideChunk<Value> chunks[sizeof(Value) / alignof(Value)];
  const auto* next = reinterpret_cast<const WideChunk<Value>*>(from);
  PAPILIO_UNROLL
  for (auto& chunk : chunks) chunk = __ldg(next++);
  return bit_cast<Value>(chunks);
}

#endif

/// These two move a value of one access in global memory that is not needed again, so that caches evict it
/// first.
template <class Value>
PAPILIO_KERNEL Value load_wide_once(const Value* from) {
#if defined(PAPILIO_TARGET_CUDA)
  return bit_cast<Value>(__ldcs(reinterpret_cast<const WideChunk<Value>*>(from)));
#else
  return load_wide(from);
#endif
}
template <class Value>
PAPILIO_KERNEL void store_wide_once(Value* to, const Exactly<Value>& value) {
#if defined(PAPILIO_TARGET_CUDA)
  __stcs(reinterpret_cast<WideChunk<Value>*>(to), bit_cast<WideChunk<Value>>(value));
#else
  store_wide(to, value);
#endif
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
