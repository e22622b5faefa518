// A warp's instructions where DPC++ compiles for NVIDIA or AMD, with the members of cuda/warp.hpp. DPC++'s
// own groups have no tangles on NVIDIA, and on AMD nothing smaller than a wavefront, which may have 64 lanes.
#pragma once

#include "papilio/kernel/shape.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

#if defined(PAPILIO_DETAIL_PTX)

struct Warp {
  PAPILIO_KERNEL static u32 thread() { return __nvvm_read_ptx_sreg_tid_x(); }
  PAPILIO_KERNEL static u32 threads() { return __nvvm_read_ptx_sreg_ntid_x(); }

  PAPILIO_KERNEL static u32 active() { return __nvvm_activemask(); }
  PAPILIO_KERNEL static void barrier(u32 mask) { __nvvm_bar_warp_sync(mask); }
  PAPILIO_KERNEL static bool any(u32 mask, bool predicate) { return __nvvm_vote_any_sync(mask, predicate); }
  PAPILIO_KERNEL static u32 ballot(u32 mask, bool predicate) {
    return __nvvm_vote_ballot_sync(mask, predicate);
  }

  template <Route Way, int N>
  PAPILIO_KERNEL static u32 shuffle(u32 mask, u32 word, int amount) {
    // PTX's last operand: the bits of a lane that number its run, and below them the lane at which to clamp.
    constexpr int runs = (32 - N) << 8;
    if constexpr (Way == Route::index) return __nvvm_shfl_sync_idx_i32(mask, word, amount, runs | 31);
    if constexpr (Way == Route::butterfly) return __nvvm_shfl_sync_bfly_i32(mask, word, amount, runs | 31);
    if constexpr (Way == Route::up) return __nvvm_shfl_sync_up_i32(mask, word, amount, runs);
    if constexpr (Way == Route::down) return __nvvm_shfl_sync_down_i32(mask, word, amount, runs | 31);
  }

  static constexpr bool reduces = __SYCL_CUDA_ARCH__ >= 800;
  template <Operator Code, class T>
  PAPILIO_KERNEL static T reduce(u32 mask, T value) {
    if constexpr (Code == Operator::add) return __nvvm_redux_sync_add(value, mask);
    if constexpr (Code == Operator::minimum)
      return Signed<T> ? T(__nvvm_redux_sync_min(value, mask)) : T(__nvvm_redux_sync_umin(value, mask));
    if constexpr (Code == Operator::maximum)
      return Signed<T> ? T(__nvvm_redux_sync_max(value, mask)) : T(__nvvm_redux_sync_umax(value, mask));
    if constexpr (Code == Operator::bit_and) return __nvvm_redux_sync_and(value, mask);
    if constexpr (Code == Operator::bit_or) return __nvvm_redux_sync_or(value, mask);
    if constexpr (Code == Operator::bit_xor) return __nvvm_redux_sync_xor(value, mask);
  }
};

#elif defined(PAPILIO_DETAIL_GPU)

/// A wavefront of 64 lanes is two warps. Its lanes run in lockstep, so a barrier only orders memory.
struct Warp {
  PAPILIO_KERNEL static u32 thread() { return __builtin_amdgcn_workitem_id_x(); }
  PAPILIO_KERNEL static u32 threads() { return __builtin_amdgcn_workgroup_size_x(); }

  PAPILIO_KERNEL static u32 active() { return ballot(~0U, true); }
  PAPILIO_KERNEL static void barrier(u32 /*mask*/) {
    __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_WVFRNT);
    __builtin_amdgcn_wave_barrier();
    __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_WVFRNT);
  }
  PAPILIO_KERNEL static bool any(u32 mask, bool predicate) { return ballot(mask, predicate) != 0; }
  PAPILIO_KERNEL static u32 ballot(u32 mask, bool predicate) {
    return u32(__builtin_amdgcn_ballot_w64(predicate) >> (wavefront_lane() & 32)) & mask;
  }

  template <Route Way, int N>
  PAPILIO_KERNEL static u32 shuffle(u32 /*mask*/, u32 word, int amount) {
    const u32 own = wavefront_lane() % N;
    const u32 source = routed<Way>(own, amount);
    return __builtin_amdgcn_ds_bpermute(4 * (wavefront_lane() - own + (source < N ? source : own)), word);
  }

  static constexpr bool reduces = false;
  template <Operator Code, class T>
  static T reduce(u32 mask, T value);

 private:
  PAPILIO_KERNEL static u32 wavefront_lane() { return thread() % __builtin_amdgcn_wavefrontsize(); }
};

#endif

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
