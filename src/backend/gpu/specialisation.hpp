// The two ways in which a kernel gets its shape: as constants under NVRTC, and as data on SYCL.
#pragma once

#include "backend/gpu/shape.hpp"

namespace papilio::gpu {

using math::Constant;
using math::static_for;

template <int... Members>
struct Fixed {
  PAPILIO_KERNEL static constexpr PassShape shape() { return {Members...}; }

  /// Calls `body(index, action, bits)` for each phase. The last two are Constants.
  template <bool Filters, class Body>
  PAPILIO_KERNEL void for_each_phase(Body body) const {
    static_for<shape().phase_count>([&](auto index) PAPILIO_INLINE {
      constexpr Phase phase = shape().phases[index];
      body(index, Constant<phase.action>{}, Constant<phase.bits>{});
    });
  }

  /// A loop that indexes registers.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    PAPILIO_UNROLL
    for (int i = 0; i < Count; ++i) body(i);
  }
};

struct Variable {
  PassShape members;

  [[nodiscard]] PAPILIO_KERNEL const PassShape& shape() const { return members; }

  template <bool Filters, class Body>
  PAPILIO_KERNEL void for_each_phase(Body body) const {
    for (int index = 0; index < members.phase_count; ++index) {
      const Phase& phase = members.phases[index];
      if (phase.action == Action::move) body(index, Constant<Action::move>{}, Constant<thread_bits>{});
      static_for<(Filters ? Action::spectrum : Action::merge) + 1, Action::split>(
          [&](auto action) PAPILIO_INLINE {
            static_for<thread_bits + 1, 1>([&](auto bits) PAPILIO_INLINE {
              if (phase.action == action && phase.bits == bits) body(index, action, bits);
            });
          });
    }
  }

  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    for (int i = 0; i < Count; ++i) body(i);
  }
};

}  // namespace papilio::gpu
