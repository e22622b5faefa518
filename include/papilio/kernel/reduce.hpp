// Reductions and scans over a group. Operands are combined in the order of their local indices, so an
// operation need only be associative.
#pragma once

#include "papilio/kernel/group.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

/// What the members before this one come to, joined to its own part. Either may be missing.
template <class T, class Operation>
PAPILIO_KERNEL T join_parts(bool has_before, T before, bool has_own, T own, Operation operation) {
  if (!has_before) return own;
  return has_own ? T(operation(before, own)) : before;
}

/// An inclusive scan of the first `reach` members of a group within a sub-group.
template <class Group, class T, class Operation>
PAPILIO_KERNEL T scan_lanes(const Group& group, T value, Operation operation, int reach) {
  for (int distance = 1; distance < reach; distance *= 2) {
    const T before = shuffle_up(group, value, distance);
    if (group.local_index() >= distance) value = operation(before, value);
  }
  return value;
}

/// Gives `read` the totals that the last thread of each sub-group holds, and returns what it makes of them.
template <class Group, class T, class Read>
PAPILIO_KERNEL T with_totals(const Group& group, T total, Read read) {
  auto* totals = group.block().template scratch<WordsOf<T>, Group::max_members / 32>();
  if (group.sub_group().local_index() == 31) totals[u32(group.local_index()) / 32] = to_words(total);
  barrier(group);
  const T result = read([&](int i) PAPILIO_INLINE { return from_words(totals[i], total); });
  barrier(group);
  return result;
}

/// What the totals of sub-groups 0 to `last` come to.
template <class Group, class T, class Operation>
PAPILIO_KERNEL T combine_totals(const Group& group, T total, int last, Operation operation) {
  const int count = group.size() / 32;
  return with_totals(group, total, [&](auto total_of) PAPILIO_INLINE {
    // A few are cheaper to read one by one than to shuffle.
    if (count <= 8) {
      T result = total_of(0);
      for (int i = 1; i < count; ++i) {
        if (i <= last) result = operation(result, total_of(i));
      }
      return result;
    }
    const auto lanes = group.sub_group();
    const T own = total_of(lanes.local_index() < count ? lanes.local_index() : 0);
    return shuffle(lanes, scan_lanes(lanes, own, operation, count), last);
  });
}

/// Without `Inclusive`, the leader's result means nothing.
template <bool Inclusive, class Group, class T, class Operation>
PAPILIO_KERNEL T scan(const Group& group, T value, Operation operation) {
  if constexpr (Group::kind == GroupKind::root) {
    return group.template scan<Inclusive>(value, operation);
  } else if constexpr (Group::kind == GroupKind::work_group) {
    const auto lanes = group.sub_group();
    const int earlier = lanes.index();
    const T within = scan_lanes(lanes, value, operation, 32);
    const T before = combine_totals(group, within, earlier > 0 ? earlier - 1 : 0, operation);
    const T own = Inclusive ? within : shuffle_up(lanes, within, 1);
    return join_parts(earlier > 0, before, Inclusive || !lanes.is_leader(), own, operation);
  } else {
    const T within = scan_lanes(group, value, operation, group.size());
    return Inclusive ? within : shuffle_up(group, within, 1);
  }
}

template <class Group, class T, class Operation>
concept HasReduceInstruction =
    requires(Group group, T value) { group.template reduce_word<Operation::papilio_operator>(value); };

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

/// Every member gets the same result.
template <detail::AnyGroup Group, class T, class Operation>
PAPILIO_KERNEL T reduce(const Group& group, T value, Operation operation) {
  using detail::GroupKind;
  if constexpr (detail::HasReduceInstruction<Group, T, Operation>) {
    return group.template reduce_word<Operation::papilio_operator>(value);
  } else if constexpr (Group::kind == GroupKind::fixed) {
    PAPILIO_UNROLL
    for (int mask = 1; mask < Group::max_members; mask *= 2) {
      const T other = shuffle_xor(group, value, mask);
      constexpr bool commutes = detail::Builtin<Operation> && detail::Number<detail::Lane<T>>;
      const bool first = commutes || (group.local_index() & mask) == 0;
      value = operation(first ? value : other, first ? other : value);
    }
    return value;
  } else if constexpr (Group::kind == GroupKind::subset) {
    return shuffle(group, detail::scan<true>(group, value, operation), group.size() - 1);
  } else if constexpr (Group::kind == GroupKind::work_group) {
    const T total = reduce(group.sub_group(), value, operation);
    return detail::combine_totals(group, total, group.size() / 32 - 1, operation);
  } else {
    return group.reduce(value, operation);
  }
}

/// The values of the members up to and including this one, combined.
template <detail::AnyGroup Group, class T, class Operation>
PAPILIO_KERNEL T inclusive_scan(const Group& group, T value, Operation operation) {
  return detail::scan<true>(group, value, operation);
}

/// `initial` and the values of the members before this one, combined.
template <detail::AnyGroup Group, class T, class Operation>
PAPILIO_KERNEL T exclusive_scan(const Group& group, T value, detail::Exactly<T> initial,
                                Operation operation) {
  const T before = detail::scan<false>(group, value, operation);
  return group.is_leader() ? initial : T(operation(initial, before));
}

/// For the layer's own operations: the leader gets the operation's identity.
template <detail::AnyGroup Group, class T, detail::Builtin Operation>
PAPILIO_KERNEL T exclusive_scan(const Group& group, T value, Operation operation) {
  const T before = detail::scan<false>(group, value, operation);
  return group.is_leader() ? detail::identity<Operation::papilio_operator, T>() : before;
}

}  // namespace PAPILIO_TARGET

namespace detail {
inline namespace PAPILIO_TARGET {

/// Bit i is the predicate of lane i of a whole sub-group.
template <class Group>
PAPILIO_KERNEL u32 ballot_bits(const Group& sub_group, bool predicate) {
#if defined(PAPILIO_DETAIL_GPU)
  return sub_group.ballot(predicate);
#else
  return reduce(sub_group, u32{predicate} << sub_group.local_index(), bit_or);
#endif
}

}  // namespace PAPILIO_TARGET
}  // namespace detail
}  // namespace papilio::kernel
