// Groups of threads on a GPU or SYCL device, and what their members do together.
#pragma once

#include "papilio/kernel/target.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/group.hpp"
#elif defined(PAPILIO_TARGET_SYCL)
#include "papilio/kernel/sycl/group.hpp"
#endif

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

template <class Group>
PAPILIO_KERNEL void barrier(const Group& group) {
  group.barrier();
}

/// The `value` of the member whose local index is `source`.
template <class Group, class T>
PAPILIO_KERNEL T shuffle(const Group& group, T value, int source) {
  static_assert(sizeof(T) % 4 == 0);
  u32 words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof(T));
  PAPILIO_UNROLL
  for (u32& word : words) word = group.shuffle_word(word, source);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
