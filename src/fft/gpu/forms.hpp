// The two ways in which a Fourier kernel gets its shape: as constants under NVRTC, and as data on SYCL.
#pragma once

#include "fft/gpu/shape.hpp"
#include "ring/butterfly.hpp"

namespace papilio::gpu {

template <int R, class Ring>
PAPILIO_KERNEL void transform_in_place(const Ring& ring, typename Ring::Value* x) {
  math::transform<R>(
      ring, [&](int i) PAPILIO_INLINE { return x[i]; },
      [&](int k, const typename Ring::Value& value) PAPILIO_INLINE { x[k] = value; });
}

template <int... Members>
struct FixedFourier {
  static constexpr FourierShape shape{Members...};

  template <int Index>
  struct Now {
    static constexpr FourierPhase phase = phase_of(shape, Index);
    /// The code that the phase holds.
    static constexpr FourierPhase may = phase;

    template <class Body>
    PAPILIO_KERNEL static void for_each_input(Body body) {
      PAPILIO_UNROLL
      for (int i = 0; i < phase.radix; ++i) body(i);
    }
    template <class Ring>
    PAPILIO_KERNEL static void transform(const Ring& ring, typename Ring::Value* x) {
      transform_in_place<phase.radix>(ring, x);
    }
  };

  template <class Body>
  PAPILIO_KERNEL static void for_each_phase(Body body) {
    math::static_for<phase_count(shape)>([&](auto index) PAPILIO_INLINE { body(Now<index>{}); });
  }

  /// Calls `body(condition)`, whose own tests of it then cost nothing.
  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    if (condition) {
      body(true);
    } else {
      body(false);
    }
  }
};

struct VariableFourier {
  template <int... Members>
  using Specialised = FixedFourier<Members...>;

  static constexpr int max_radix = 16;
  FourierShape shape;

  struct Now {
    FourierPhase phase;
    static constexpr FourierPhase may{0, max_radix, 0, 0, true, true, true, true, true, true, true};

    template <class Body>
    PAPILIO_KERNEL void for_each_input(Body body) const {
      for (int i = 0; i < phase.radix; ++i) body(i);
    }
    template <class Ring>
    PAPILIO_KERNEL void transform(const Ring& ring, typename Ring::Value* x) const {
      math::static_for<max_radix + 1, 2>([&](auto radix) PAPILIO_INLINE {
        if (phase.radix == radix) transform_in_place<radix>(ring, x);
      });
    }
  };

  template <class Body>
  PAPILIO_KERNEL void for_each_phase(Body body) const {
    for (int index = 0; index < phase_count(shape); ++index) body(Now{phase_of(shape, index)});
  }

  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    body(condition);
  }
};

}  // namespace papilio::gpu
