// The two ways in which a kernel gets its shape: as constants under NVRTC, and as data on SYCL. Kernels
// name `shape` and `phase` through these types, so that NVRTC drops unused code before it inlines any.
#pragma once

#include "backend/gpu/shape.hpp"

namespace papilio::gpu {

using math::Constant;
using math::static_for;

template <int... Members>
struct Fixed {
  static constexpr PassShape shape{Members...};

  template <int Index>
  struct Now {
    static constexpr int index = Index;
    static constexpr Phase phase = shape.phases[Index];

    /// Calls `body(Constant<phase.bits>)`.
    template <class Body>
    PAPILIO_KERNEL static void with_bits(Body body) {
      body(Constant<phase.bits>{});
    }
  };

  template <class Body>
  PAPILIO_KERNEL static void for_each_phase(Body body) {
    static_for<shape.phase_count>([&](auto index) PAPILIO_INLINE { body(Now<index>{}); });
  }

  /// A loop that indexes registers.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    PAPILIO_UNROLL
    for (int i = 0; i < Count; ++i) body(i);
  }
};

struct Variable {
  PassShape shape;

  struct Now {
    int index;
    const Phase& phase;

    template <class Body>
    PAPILIO_KERNEL void with_bits(Body body) const {
      static_for<thread_bits + 1, 1>([&](auto bits) PAPILIO_INLINE {
        if (phase.bits == bits) body(bits);
      });
    }
  };

  template <class Body>
  PAPILIO_KERNEL void for_each_phase(Body body) const {
    for (int index = 0; index < shape.phase_count; ++index) body(Now{index, shape.phases[index]});
  }

  /// Hiding the count keeps the loop rolled, and the kernel small enough to compile in seconds.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    const volatile int count = Count;
    for (int i = 0, end = count; i < end; ++i) body(i);
  }
};

}  // namespace papilio::gpu
