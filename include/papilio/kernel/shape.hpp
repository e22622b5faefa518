// What a kernel declares about its launch, and the terms in which targets describe their groups.
#pragma once

#include "papilio/kernel/meta.hpp"

namespace papilio::kernel {

/// Threads or work-groups along up to three axes. x is axis 0, and varies fastest.
struct Extent {
  i64 x = 1;
  i64 y = 1;
  i64 z = 1;
};

namespace detail {

template <class Kernel>
struct ShapeOf {
  static constexpr int rank = same<decltype(Kernel::threads), const Extent> ? 3 : 1;
  static constexpr int x = int(Extent{Kernel::threads}.x);
  static constexpr int y = int(Extent{Kernel::threads}.y);
  static constexpr int z = int(Extent{Kernel::threads}.z);
  static constexpr int threads = x * y * z;
  static constexpr bool cooperative = requires { requires Kernel::cooperative; };

  static_assert(x > 0 && y > 0 && z > 0 && threads % 32 == 0 && threads <= 1024,
                "a kernel's threads must come to a multiple of 32, up to 1024");
};

/// The shape of a launch whose thread count is known only at run time.
struct RunTimeShape {
  static constexpr int rank = 1;
  static constexpr int threads = 0;
  static constexpr bool cooperative = false;
};

template <class Kernel>
inline constexpr int shared_bytes_of = 0;
template <class Kernel>
  requires requires { Kernel::shared_bytes; }
inline constexpr int shared_bytes_of<Kernel> = Kernel::shared_bytes;

/// `fixed` and `subset` lie within one sub-group.
enum class GroupKind { fixed, subset, work_group, root };

template <class Group>
concept AnyGroup = requires { Group::kind; };

/// How a shuffle's argument picks the member that is read.
enum class Route { index, butterfly, up, down };

/// The member that `own` reads. It may lie outside the group.
template <Route Way>
PAPILIO_KERNEL u32 routed(u32 own, int amount) {
  return Way == Route::index       ? amount
         : Way == Route::butterfly ? own ^ amount
         : Way == Route::up        ? own - amount
                                   : own + amount;
}

template <class Self>
struct Member {
  PAPILIO_KERNEL bool is_leader() const { return static_cast<const Self*>(this)->local_index() == 0; }
};

PAPILIO_KERNEL int ones_in(u32 word) {
#if defined(PAPILIO_TARGET_CUDA)
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}
/// How many of the lanes in `mask` come before `lane`.
PAPILIO_KERNEL int members_below(u32 mask, u32 lane) { return ones_in(mask & ((1U << lane) - 1)); }
/// The last lane that has at most `member` of `mask` before it.
PAPILIO_KERNEL int lane_of_member(u32 mask, int member) {
  u32 lane = 0;
  PAPILIO_UNROLL
  for (u32 stride = 16; stride > 0; stride /= 2)
    lane += members_below(mask, lane + stride) <= member ? stride : 0;
  return int(lane);
}

/// Any trivially copyable value, as the words that shuffles move.
template <int Count>
struct Words {
  u32 word[Count];
};
template <class T>
using WordsOf = Words<(sizeof(T) + 3) / 4>;

template <class T>
PAPILIO_KERNEL WordsOf<T> to_words(const T& value) {
  static_assert(__is_trivially_copyable(T), "groups exchange trivially copyable types only");
  WordsOf<T> words{};
  copy_bytes<sizeof(T)>(&words, &value);
#if defined(PAPILIO_DETAIL_PTX) && defined(PAPILIO_TARGET_SYCL)
  // DPC++ would store the low word of a double straight from its register, and ptxas takes that for a
  // conversion.
  for (u32& word : words.word) asm("" : "+r"(word));
#endif
  return words;
}
/// T may have no default constructor, so this overwrites the copy that it is given.
template <class T>
PAPILIO_KERNEL T from_words(const WordsOf<T>& words, T value) {
  copy_bytes<sizeof(T)>(&value, &words);
  return value;
}

inline namespace PAPILIO_TARGET {
template <class Shape>
class WorkGroup;
}

}  // namespace detail
}  // namespace papilio::kernel
