// A warp's instructions on CUDA. Each names the lanes that take part in a mask.
#pragma once

#include "papilio/kernel/shape.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

struct Warp {
  /// This thread in its block, and the block's size.
  PAPILIO_KERNEL static u32 thread() { return threadIdx.x; }
  PAPILIO_KERNEL static u32 threads() { return blockDim.x; }

  PAPILIO_KERNEL static u32 active() { return __activemask(); }
  PAPILIO_KERNEL static void barrier(u32 mask) { __syncwarp(mask); }
  PAPILIO_KERNEL static bool any(u32 mask, bool predicate) { return __any_sync(mask, predicate); }
  PAPILIO_KERNEL static u32 ballot(u32 mask, bool predicate) { return __ballot_sync(mask, predicate); }

  /// A shuffle within each run of N lanes.
  template <Route Way, int N>
  PAPILIO_KERNEL static u32 shuffle(u32 mask, u32 word, int amount) {
    if constexpr (Way == Route::index) return __shfl_sync(mask, word, amount, N);
    if constexpr (Way == Route::butterfly) return __shfl_xor_sync(mask, word, amount, N);
    if constexpr (Way == Route::up) return __shfl_up_sync(mask, word, amount, N);
    if constexpr (Way == Route::down) return __shfl_down_sync(mask, word, amount, N);
  }

#if __CUDA_ARCH__ >= 800
  static constexpr bool reduces = true;
  template <Operator Code, class T>
  PAPILIO_KERNEL static T reduce(u32 mask, T value) {
    if constexpr (Code == Operator::add) return __reduce_add_sync(mask, value);
    if constexpr (Code == Operator::minimum) return __reduce_min_sync(mask, value);
    if constexpr (Code == Operator::maximum) return __reduce_max_sync(mask, value);
    if constexpr (Code == Operator::bit_and) return __reduce_and_sync(mask, value);
    if constexpr (Code == Operator::bit_or) return __reduce_or_sync(mask, value);
    if constexpr (Code == Operator::bit_xor) return __reduce_xor_sync(mask, value);
  }
#else
  static constexpr bool reduces = false;
  template <Operator Code, class T>
  static T reduce(u32 mask, T value);
#endif
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
