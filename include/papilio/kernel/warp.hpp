// The groups within a warp, on a GPU whose instructions take a mask of lanes. A target supplies them in Warp.
#pragma once

#include "papilio/kernel/shape.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/warp.hpp"
#elif defined(PAPILIO_DETAIL_GPU)
#include "papilio/kernel/sycl/warp.hpp"
#endif

#if defined(PAPILIO_DETAIL_GPU)
namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL u32 lane_index() { return Warp::thread() % 32; }

/// The threads of a warp that `Self::mask()` names.
template <class Self>
struct WarpPart : Member<Self> {
  PAPILIO_KERNEL u32 members() const { return static_cast<const Self*>(this)->mask(); }
  PAPILIO_KERNEL void barrier() const { Warp::barrier(members()); }
  PAPILIO_KERNEL bool any(bool predicate) const { return Warp::any(members(), predicate); }
  PAPILIO_KERNEL u32 ballot(bool predicate) const { return Warp::ballot(members(), predicate); }

  template <Operator Code, Integer T>
    requires(Warp::reduces && sizeof(T) == 4 && Code != Operator::multiply && Code < Operator::logical_and)
  PAPILIO_KERNEL T reduce_word(T value) const {
    return Warp::reduce<Code>(members(), value);
  }
};

template <int N>
struct FixedSizeGroup : WarpPart<FixedSizeGroup<N>> {
  static constexpr auto kind = GroupKind::fixed;
  static constexpr int max_members = N;

  PAPILIO_KERNEL int index() const { return int(Warp::thread() / N); }
  PAPILIO_KERNEL int count() const { return int(Warp::threads() / N); }
  PAPILIO_KERNEL int size() const { return N; }
  PAPILIO_KERNEL int local_index() const { return int(Warp::thread() % N); }

  PAPILIO_KERNEL u32 mask() const { return ~0U >> (32 - N) << (lane_index() / N * N); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return Warp::shuffle<Route::index, N>(mask(), word, source);
  }
  template <Route Way>
  PAPILIO_KERNEL u32 route_word(u32 word, int amount) const {
    // The instruction reads only the low five bits.
    return Warp::shuffle<Way, N>(mask(), word, Way == Route::index || amount < N ? amount : 0);
  }
};

using SubGroup = FixedSizeGroup<32>;

class SubsetGroup : public WarpPart<SubsetGroup> {
 public:
  static constexpr auto kind = GroupKind::subset;

  PAPILIO_KERNEL explicit SubsetGroup(u32 mask) : mask_(mask) {}
  PAPILIO_KERNEL int size() const { return ones_in(mask_); }
  PAPILIO_KERNEL int local_index() const { return members_below(mask_, lane_index()); }

  PAPILIO_KERNEL u32 mask() const { return mask_; }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    return Warp::shuffle<Route::index, 32>(mask_, word, lane_of_member(mask_, source));
  }

 private:
  u32 mask_;
};

template <int N>
PAPILIO_KERNEL FixedSizeGroup<N> make_fixed(SubGroup /*parent*/) {
  return {};
}
PAPILIO_KERNEL SubsetGroup make_ballot(SubGroup parent, bool predicate) {
  const u32 yes = parent.ballot(predicate);
  return SubsetGroup(predicate ? yes : ~yes);
}
PAPILIO_KERNEL SubsetGroup make_tangle(SubGroup /*parent*/) { return SubsetGroup(Warp::active()); }
PAPILIO_KERNEL SubsetGroup make_opportunistic(SubGroup /*parent*/) { return SubsetGroup(Warp::active()); }

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
#endif
