// The root group: every thread of a cooperative launch. On CUDA this header needs the toolkit's.
#pragma once

#include "papilio/kernel/reduce.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include <cooperative_groups.h>
#endif

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

/// Work-groups pass values through one `Slot` each, in global memory. With void, there is only the barrier.
template <class Shape, class Slot>
class RootGroup : public Member<RootGroup<Shape, Slot>> {
  static_assert(Shape::cooperative,
                "a kernel with a root group declares `static constexpr bool cooperative = true`");

 public:
  static constexpr auto kind = GroupKind::root;

  PAPILIO_KERNEL RootGroup(const WorkGroup<Shape>& group, Slot* slots) : group_(group), slots_(slots) {}
  PAPILIO_KERNEL i64 size() const { return group_.count() * group_.size(); }
  PAPILIO_KERNEL i64 local_index() const { return group_.global_index(); }

  PAPILIO_KERNEL void barrier() const {
#if defined(PAPILIO_TARGET_CUDA)
    cooperative_groups::this_grid().sync();
#elif defined(PAPILIO_TARGET_SYCL)
    sycl::group_barrier(group_.block().item.ext_oneapi_get_root_group());
#endif
  }
  PAPILIO_KERNEL bool any(bool predicate) const { return reduce(predicate, logical_or); }

  template <class T>
  PAPILIO_KERNEL T broadcast(T value, i64 source) const {
    if (local_index() == source) write(0, value);
    barrier();
    value = read(0, value);
    barrier();
    return value;
  }
  template <class T, class Operation>
  PAPILIO_KERNEL T reduce(T value, Operation operation) const {
    return combine_totals(kernel::reduce(group_, value, operation), group_.count(), operation);
  }
  template <bool Inclusive, class T, class Operation>
  PAPILIO_KERNEL T scan(T value, Operation operation) const {
    const i64 earlier = group_.index();
    const T own = detail::scan<Inclusive>(group_, value, operation);
    const T total = Inclusive || group_.is_leader() ? own : T(operation(own, value));
    const T before = combine_totals(total, earlier > 0 ? earlier : 1, operation);
    return join_parts(earlier > 0, before, Inclusive || !group_.is_leader(), own, operation);
  }

 private:
  template <class T>
  PAPILIO_KERNEL void write(i64 slot, const T& value) const {
    static_assert(
        sizeof(Conditional<same<Slot, void>, char, Slot>) >= sizeof(T) && !same<Slot, void>,
        "give root_group an array with an element for each work-group, at least as large as the value");
    copy_bytes<sizeof(T)>(slots_ + slot, &value);
  }
  template <class T>
  PAPILIO_KERNEL T read(i64 slot, T value) const {
    copy_bytes<sizeof(T)>(&value, slots_ + slot);
    return value;
  }

  /// What the totals of the first `count` work-groups come to. The last thread of each gives its total.
  template <class T, class Operation>
  PAPILIO_KERNEL T combine_totals(T total, i64 count, Operation operation) const {
    if (group_.local_index() == group_.size() - 1) write(group_.index(), total);
    barrier();
    const i64 share = (count + group_.size() - 1) / group_.size();
    const i64 first = group_.local_index() * share;
    T part = read(first < count ? first : 0, total);
    for (i64 i = first + 1; i < first + share && i < count; ++i) part = operation(part, read(i, total));
    part = group_.broadcast(detail::scan<true>(group_, part, operation), (count - 1) / share);
    barrier();
    return part;
  }

  WorkGroup<Shape> group_;
  Slot* slots_;
};

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

template <class Shape>
PAPILIO_KERNEL detail::RootGroup<Shape, void> root_group(const detail::WorkGroup<Shape>& group) {
  return {group, nullptr};
}
/// `slots` is an array of `group.count()` elements in global memory, for the collectives' use.
template <class Shape, class Slot>
PAPILIO_KERNEL detail::RootGroup<Shape, Slot> root_group(const detail::WorkGroup<Shape>& group, Slot* slots) {
  return {group, slots};
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
