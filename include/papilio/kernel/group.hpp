// Groups of threads on a GPU or SYCL device: barriers, votes, broadcasts and shuffles. Every member of a
// group must make the same calls on it, in the same order.
#pragma once

#include "papilio/kernel/shape.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/group.hpp"
#elif defined(PAPILIO_TARGET_SYCL)
#include "papilio/kernel/sycl/group.hpp"
#endif

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

#if !defined(PAPILIO_TARGET_CPU)

/// What a kernel is called with. Without an axis, indices and sizes run over all axes, with x fastest.
template <class Shape>
class WorkGroup : public Member<WorkGroup<Shape>> {
 public:
  static constexpr auto kind = GroupKind::work_group;
  static constexpr int max_members = Shape::threads > 0 ? Shape::threads : 1024;

  PAPILIO_KERNEL explicit WorkGroup(const Block<Shape::rank>& block) : block_(block) {}

  /// This work-group among those of the launch.
  PAPILIO_KERNEL i64 index() const { return index(0) + count(0) * (index(1) + count(1) * index(2)); }
  PAPILIO_KERNEL i64 count() const { return count(0) * count(1) * count(2); }
  PAPILIO_KERNEL i64 index(int axis) const { return axis < Shape::rank ? block_.index(axis) : 0; }
  PAPILIO_KERNEL i64 count(int axis) const { return axis < Shape::rank ? block_.count(axis) : 1; }

  /// This thread in the work-group.
  PAPILIO_KERNEL int size() const { return Shape::threads > 0 ? Shape::threads : block_.threads(); }
  PAPILIO_KERNEL int local_index() const { return block_.thread(); }
  PAPILIO_KERNEL int size(int axis) const { return axis == 0 ? Shape::x : axis == 1 ? Shape::y : Shape::z; }
  PAPILIO_KERNEL int local_index(int axis) const {
    const u32 thread = local_index();
    return int(axis == 0   ? thread % Shape::x
               : axis == 1 ? thread / Shape::x % Shape::y
                           : thread / (Shape::x * Shape::y));
  }

  /// This thread in the launch.
  PAPILIO_KERNEL i64 global_index() const { return index() * size() + local_index(); }
  PAPILIO_KERNEL i64 global_index(int axis) const { return index(axis) * size(axis) + local_index(axis); }

  /// The 32 threads with consecutive local indices that this one is among.
  PAPILIO_KERNEL SubGroup sub_group() const { return block_.sub_group(); }
  /// The kernel's `shared_bytes`, aligned to 16.
  template <class T>
  PAPILIO_KERNEL T* shared() const {
    return static_cast<T*>(block_.shared());
  }

  PAPILIO_KERNEL const auto& block() const { return block_; }
  PAPILIO_KERNEL void barrier() const { block_.barrier(); }
  PAPILIO_KERNEL bool any(bool predicate) const { return block_.any(predicate); }
  PAPILIO_KERNEL u32 shuffle_word(u32 word, int source) const {
    u32* words = block_.template scratch<u32, max_members>();
    words[local_index()] = word;
    barrier();
    word = words[source];
    barrier();
    return word;
  }
  // SYCL's own broadcast is wrong on the CPU device with sub-groups of 32.
  template <class T>
  PAPILIO_KERNEL T broadcast(T value, i64 source) const {
    auto* words = block_.template scratch<WordsOf<T>, 1>();
    if (local_index() == source) *words = to_words(value);
    barrier();
    value = from_words(*words, value);
    barrier();
    return value;
  }

 private:
  Block<Shape::rank> block_;
};

#endif

template <Route Way, class Group>
PAPILIO_KERNEL u32 route_word(const Group& group, u32 word, int amount) {
  static_assert(Group::kind != GroupKind::root, "a root group has no shuffles");
  if constexpr (requires { group.template route_word<Way>(word, amount); }) {
    return group.template route_word<Way>(word, amount);
  } else if constexpr (Way == Route::index) {
    return group.shuffle_word(word, amount);
  } else {
    const u32 own = group.local_index();
    const u32 source = routed<Way>(own, amount);
    return group.shuffle_word(word, int(source < u32(group.size()) ? source : own));
  }
}

template <Route Way, class Group, class T>
PAPILIO_KERNEL T route(const Group& group, T value, int amount) {
  WordsOf<T> words = to_words(value);
  PAPILIO_UNROLL
  for (u32& word : words.word) word = route_word<Way>(group, word, amount);
  return from_words(words, value);
}

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

#if !defined(PAPILIO_TARGET_CPU)

/// The run of N threads that this one is in.
template <int N>
PAPILIO_KERNEL auto fixed_size_group(detail::SubGroup parent) {
  static_assert(N > 0 && N <= 32 && (N & (N - 1)) == 0,
                "a fixed-size group has 1, 2, 4, 8, 16 or 32 members");
  return detail::make_fixed<N>(parent);
}
/// The threads that give the same `predicate` as this one. The whole sub-group must call it.
PAPILIO_KERNEL auto ballot_group(detail::SubGroup parent, bool predicate) {
  return detail::make_ballot(parent, predicate);
}
/// The threads that took the same branches as this one. CUDA does not promise to keep them together, and may
/// give several groups.
PAPILIO_KERNEL auto tangle_group(detail::SubGroup parent) { return detail::make_tangle(parent); }
/// This thread, and any others that happen to be here with it.
PAPILIO_KERNEL auto opportunistic_group(detail::SubGroup parent) {
  return detail::make_opportunistic(parent);
}

#endif

/// Waits for every member. What each wrote before it, all can read after it.
template <class Group>
PAPILIO_KERNEL void barrier(const Group& group) {
  group.barrier();
}

template <detail::AnyGroup Group>
PAPILIO_KERNEL bool any(const Group& group, bool predicate) {
  return group.any(predicate);
}
template <detail::AnyGroup Group>
PAPILIO_KERNEL bool none(const Group& group, bool predicate) {
  return !group.any(predicate);
}
template <detail::AnyGroup Group>
PAPILIO_KERNEL bool all(const Group& group, bool predicate) {
  return !group.any(!predicate);
}

/// The `value` of the member whose local index is `source`.
template <class Group, class T>
PAPILIO_KERNEL T shuffle(const Group& group, T value, int source) {
  return detail::route<detail::Route::index>(group, value, source);
}
/// These read the member at local_index ^ mask, local_index - distance and local_index + distance. Where
/// there is none, they give the caller's own value. The last argument is not negative.
template <detail::AnyGroup Group, class T>
PAPILIO_KERNEL T shuffle_xor(const Group& group, T value, int mask) {
  return detail::route<detail::Route::butterfly>(group, value, mask);
}
template <detail::AnyGroup Group, class T>
PAPILIO_KERNEL T shuffle_up(const Group& group, T value, int distance) {
  return detail::route<detail::Route::up>(group, value, distance);
}
template <detail::AnyGroup Group, class T>
PAPILIO_KERNEL T shuffle_down(const Group& group, T value, int distance) {
  return detail::route<detail::Route::down>(group, value, distance);
}

/// A shuffle whose `source` is the same for all members.
template <detail::AnyGroup Group, class T>
PAPILIO_KERNEL T broadcast(const Group& group, T value, i64 source = 0) {
  if constexpr (Group::kind >= detail::GroupKind::work_group) {
    return group.broadcast(value, source);
  } else {
    return shuffle(group, value, int(source));
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
