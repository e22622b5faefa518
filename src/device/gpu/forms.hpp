// The two forms in which a kernel gets its shape, which is all that it is specialised on.
//
// Under NVRTC the form is Fixed: the shape is a constant, and each shape is a kernel of its own. SYCL
// compiles ahead of time, so there the form is Variable: the shape is data, and one kernel serves all shapes.
// A kernel is written once, and names `form.shape` and `now.phase` directly. In the fixed form NVRTC then
// drops the unused code before it inlines any, which keeps it fast.
//
// A Shape holds only ints, so that it can be spelt as template arguments. It describes a list of phases,
// which barriers separate, by three functions: phase_count(shape), phase_of(shape, index) and
// duties_of(shape, index).
#pragma once

#include "device/gpu/threads.hpp"

namespace papilio::gpu {

using math::Constant;
using math::static_for;

/// The large parts of a phase. A kernel holds the code of those that it `may` do, and runs those it `does`.
struct Duties {
  /// The radix of its butterflies. In `may`, this is the largest, which sizes arrays of registers.
  int radix;
  /// Reads global memory.
  bool load;
  /// Cooley-Tukey butterflies, whose twiddles come first.
  bool split;
  /// Gentleman-Sande butterflies, whose twiddles come last.
  bool merge;
  /// Real-FFT post-processing.
  bool postprocess;
  /// Writes global memory.
  bool store;
};

template <class Shape, int... Members>
struct Fixed {
  static constexpr bool is_fixed = true;
  static constexpr Shape shape{Members...};

  /// The phase that is running.
  template <int Index>
  struct Now {
    static constexpr int index = Index;
    static constexpr auto phase = phase_of(shape, Index);
    static constexpr Duties does = duties_of(shape, Index);
    static constexpr Duties may = does;

    /// Calls `body(Constant<does.radix>)`. The variable form compiles it for each radix from 2 to `Max`, or
    /// only for the powers of two if `Binary`.
    template <int Max, bool Binary, class Body>
    PAPILIO_KERNEL static void with_radix(Body body) {
      body(Constant<does.radix>{});
    }
    /// Calls `body(i)` for each i below the radix.
    template <class Body>
    PAPILIO_KERNEL static void for_each_input(Body body) {
      PAPILIO_UNROLL
      for (int i = 0; i < does.radix; ++i) body(i);
    }
  };

  /// Calls `body(now)` for each phase. NVRTC optimises the whole kernel again in each function that it is
  /// inlined through, so the caller passes `Phases{}`, and no helper is needed to expand the indices.
  using Phases = kernel::detail::Counting<0, phase_count(shape)>;
  template <int... Each, class Body>
  PAPILIO_KERNEL static void for_each_phase(kernel::detail::Indices<Each...> /*phases*/, Body body) {
    (body(Now<Each>{}), ...);
  }

  /// Calls `body(i)` for each i below `Count`. The loop is unrolled, so that i can index registers.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    PAPILIO_UNROLL
    for (int i = 0; i < Count; ++i) body(i);
  }

  /// Calls `body(condition)`. The body is compiled for both values, so its own tests of it cost nothing.
  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    if (condition) {
      body(true);
    } else {
      body(false);
    }
  }

  /// Gives `body()`. The variable form compiles it as a function of its own.
  template <class Body>
  PAPILIO_KERNEL static auto apart(Body body) {
    return body();
  }
};

/// Has the members of Fixed, but compiles each body as few times as it can.
template <class Shape>
struct Variable {
  static constexpr bool is_fixed = false;
  Shape shape;

  struct Now {
    int index;
    decltype(phase_of(shape, 0)) phase;
    Duties does;
    static constexpr Duties may{16, true, true, true, true, true};

    template <int Max, bool Binary, class Body>
    PAPILIO_KERNEL void with_radix(Body body) const {
      static_for<Max + 1, 2>([&](auto radix) PAPILIO_INLINE {
        if constexpr (!Binary || (radix & (radix - 1)) == 0) {
          if (does.radix == radix) body(radix);
        }
      });
    }
    template <class Body>
    PAPILIO_KERNEL void for_each_input(Body body) const {
      for (int i = 0; i < does.radix; ++i) body(i);
    }
  };

  struct Phases {};
  template <class Body>
  PAPILIO_KERNEL void for_each_phase(Phases /*phases*/, Body body) const {
    for (int index = 0; index < phase_count(shape); ++index) {
      body(Now{index, phase_of(shape, index), duties_of(shape, index)});
    }
  }

  /// Hiding the count keeps the loop rolled, and the kernel small enough to compile in seconds.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    const volatile int count = Count;
    for (int i = 0, end = count; i < end; ++i) body(i);
  }

  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    body(condition);
  }

  /// The time that a kernel takes to compile grows far faster than its length.
  template <class Body>
  __attribute__((noinline)) static auto apart(Body body) {
    return body();
  }
};

}  // namespace papilio::gpu
