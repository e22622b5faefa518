// Groups on CUDA, and the entry point that hands one to a kernel.
#pragma once

#include "papilio/kernel/shape.hpp"

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL u32 lane_index() { return threadIdx.x % 32; }

/// The threads of a warp that `Self::mask()` names.
template <class Self>
struct WarpPart : Member<Self> {
  PAPILIO_KERNEL u32 members() const { return static_cast<const Self*>(this)->mask(); }
  PAPILIO_KERNEL void barrier() const { __syncwarp(members()); }
  PAPILIO_KERNEL bool any(bool predicate) const { return __any_sync(members(), predicate); }

#if __CUDA_ARCH__ >= 800
  template <Operator Code, Integer T>
    requires(sizeof(T) == 4 && Code != Operator::multiply && Code < Operator::logical_and)
  PAPILIO_KERNEL T reduce_word(T value) const {
    if constexpr (Code == Operator::add) return __reduce_add_sync(members(), value);
    if constexpr (Code == Operator::minimum) return __reduce_min_sync(members(), value);
    if constexpr (Code == Operator::maximum) return __reduce_max_sync(members(), value);
    if constexpr (Code == Operator::bit_and) return __reduce_and_sync(members(), value);
    if constexpr (Code == Operator::bit_or) return __reduce_or_sync(members(), value);
    if constexpr (Code == Operator::bit_xor) return __reduce_xor_sync(members(), value);
  }
#endif
};

template <int N>
struct FixedSizeGroup : WarpPart<FixedSizeGroup<N>> {
  static constexpr auto kind = GroupKind::fixed;
  static constexpr int max_members = N;

  PAPILIO_KERNEL int index() const { return int(threadIdx.x / N); }
  PAPILIO_KERNEL int count() const { return int(blockDim.x / N); }
  PAPILIO_KERNEL int size() const { return N; }
  PAPILIO_KERNEL int local_index() const { return int(threadIdx.x % N); }

  PAPILIO_KERNEL u32 mask() const { return ~0U >> (32 - N) << (lane_index() / N * N); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const { return __shfl_sync(mask(), word, source, N); }
  template <Route Way>
  PAPILIO_KERNEL u32 route_word(u32 word, int amount) const {
    // The instruction reads only the low five bits.
    const int within = amount < N ? amount : 0;
    if constexpr (Way == Route::index) return shuffle_word(word, amount);
    if constexpr (Way == Route::butterfly) return __shfl_xor_sync(mask(), word, within, N);
    if constexpr (Way == Route::up) return __shfl_up_sync(mask(), word, within, N);
    if constexpr (Way == Route::down) return __shfl_down_sync(mask(), word, within, N);
  }
};

using SubGroup = FixedSizeGroup<32>;

class SubsetGroup : public WarpPart<SubsetGroup> {
 public:
  static constexpr auto kind = GroupKind::subset;

  PAPILIO_KERNEL explicit SubsetGroup(u32 mask) : mask_(mask) {}
  PAPILIO_KERNEL int size() const { return __popc(mask_); }
  PAPILIO_KERNEL int local_index() const { return members_below(mask_, lane_index()); }

  PAPILIO_KERNEL u32 mask() const { return mask_; }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return __shfl_sync(mask_, word, lane_of_member(mask_, source));
  }

 private:
  u32 mask_;
};

template <int N>
PAPILIO_KERNEL FixedSizeGroup<N> make_fixed(SubGroup /*parent*/) {
  return {};
}
PAPILIO_KERNEL SubsetGroup make_ballot(SubGroup /*parent*/, bool predicate) {
  const u32 yes = __ballot_sync(~0U, predicate);
  return SubsetGroup(predicate ? yes : ~yes);
}
PAPILIO_KERNEL SubsetGroup make_tangle(SubGroup /*parent*/) { return SubsetGroup(__activemask()); }
PAPILIO_KERNEL SubsetGroup make_opportunistic(SubGroup /*parent*/) { return SubsetGroup(__activemask()); }

/// A thread block. Its threads always lie along x.
template <int Rank>
struct Block {
  PAPILIO_KERNEL int thread() const { return int(threadIdx.x); }
  PAPILIO_KERNEL int threads() const { return int(blockDim.x); }
  PAPILIO_KERNEL i64 index(int axis) const {
    return axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : blockIdx.z;
  }
  PAPILIO_KERNEL i64 count(int axis) const {
    return axis == 0 ? gridDim.x : axis == 1 ? gridDim.y : gridDim.z;
  }
  PAPILIO_KERNEL SubGroup sub_group() const { return {}; }
  PAPILIO_KERNEL void barrier() const { __syncthreads(); }
  PAPILIO_KERNEL bool any(bool predicate) const { return __syncthreads_or(predicate); }
  PAPILIO_KERNEL void* shared() const {
    extern __shared__ __align__(16) unsigned char papilio_shared_memory[];
    return papilio_shared_memory;
  }
  /// Shared memory for collectives, which only a kernel that asks for it is given.
  template <class T, int Count>
  PAPILIO_KERNEL T* scratch() const {
    __shared__ __align__(16) T memory[Count];
    return memory;
  }
};

}  // namespace PAPILIO_TARGET

/// `Resident` groups of `Threads` must fit one multiprocessor together, which caps the registers.
template <class Kernel, int Threads, int Resident>
__global__ __launch_bounds__(Threads, Resident) void entry(const __grid_constant__ Kernel kernel) {
  kernel(WorkGroup<Conditional<true, RunTimeShape, Kernel>>({}));
}

}  // namespace detail

inline namespace PAPILIO_TARGET {

/// The body of a __global__ function, for those who launch a kernel themselves, as under NVRTC.
template <class Kernel>
PAPILIO_KERNEL void run(const Kernel& kernel) {
  kernel(detail::WorkGroup<detail::ShapeOf<Kernel>>({}));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
