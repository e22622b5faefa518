// The two ways in which a kernel gets its shape: as constants under NVRTC, and as data on SYCL. Kernels
// name `shape` and `phase` through these types, so that NVRTC drops unused code before it inlines any.
#pragma once

#include "network/gpu/shape.hpp"

namespace papilio::gpu {

using math::Constant;
using math::static_for;

/// The large parts of a phase. A kernel holds the code of those that it `may` do, and runs those it `does`.
struct Duties {
  bool load;
  bool split;
  bool merge;
  bool store;
};

PAPILIO_KERNEL constexpr Duties duties_of(const PassShape& shape, int index) {
  const int action = shape.phases[index].action;
  return {.load = index == 0,
          .split = action != Action::move && action != Action::merge,
          .merge = action == Action::merge || action == Action::filter,
          .store = index + 1 == shape.phase_count && action != Action::spectrum};
}

template <int... Members>
struct Fixed {
  static constexpr PassShape shape{Members...};
  static constexpr int max_rank = shape.image.rank > 0 ? shape.image.rank : 1;

  template <int Index>
  struct Now {
    static constexpr int index = Index;
    static constexpr Phase phase = shape.phases[Index];
    static constexpr Duties does = duties_of(shape, Index);
    static constexpr Duties may = does;

    /// Calls `body(Constant<phase.bits>)`.
    template <int Most, class Body>
    PAPILIO_KERNEL static void with_bits(Body body) {
      body(Constant<phase.bits>{});
    }
  };

  /// NVRTC optimises the whole kernel again in each function that it passes through, so this is the only one.
  using Phases = kernel::detail::Counting<0, shape.phase_count>;
  template <int... Each, class Body>
  PAPILIO_KERNEL static void for_each_phase(kernel::detail::Indices<Each...> /*phases*/, Body body) {
    (body(Now<Each>{}), ...);
  }

  template <class Body>
  PAPILIO_KERNEL static void for_each_axis(Body body) {
    repeat<max_rank>(body);
  }
  template <int Sink, int Bit>
  PAPILIO_KERNEL static int bit_axis() {
    return Constant<shape.image.bit_axes[Sink][Bit]>::value;
  }

  /// A loop that indexes registers.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    PAPILIO_UNROLL
    for (int i = 0; i < Count; ++i) body(i);
  }
};

struct Variable {
  template <int... Members>
  using Specialised = Fixed<Members...>;

  PassShape shape;
  static constexpr int max_rank = max_image_rank;

  struct Now {
    int index;
    const Phase& phase;
    Duties does;
    static constexpr Duties may{true, true, true, true};

    template <int Most, class Body>
    PAPILIO_KERNEL void with_bits(Body body) const {
      static_for<Most + 1, 1>([&](auto bits) PAPILIO_INLINE {
        if (phase.bits == bits) body(bits);
      });
    }
  };

  struct Phases {};
  template <class Body>
  PAPILIO_KERNEL void for_each_phase(Phases /*phases*/, Body body) const {
    for (int index = 0; index < shape.phase_count; ++index) {
      body(Now{index, shape.phases[index], duties_of(shape, index)});
    }
  }

  template <class Body>
  PAPILIO_KERNEL void for_each_axis(Body body) const {
    for (int axis = 0; axis < shape.image.rank; ++axis) body(axis);
  }
  template <int Sink, int Bit>
  [[nodiscard]] PAPILIO_KERNEL int bit_axis() const {
    return shape.image.bit_axes[Sink][Bit];
  }

  /// Hiding the count keeps the loop rolled, and the kernel small enough to compile in seconds.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    const volatile int count = Count;
    for (int i = 0, end = count; i < end; ++i) body(i);
  }
};

}  // namespace papilio::gpu
