// The forms in which a kernel gets its shape, which is all that it is specialised on.
//
// Under NVRTC the form is Fixed: the shape is a constant, and each shape is a kernel of its own. SYCL
// compiles ahead of time, so there the shape is data, and one kernel serves all shapes. Its CPU device takes
// the Variable form, which is short, and a GPU takes the Unrolled one, which keeps its points in registers.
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
  /// All that lies between the load and the store.
  bool middle = true;
};

/// A Case is a family of shapes that is worth code of its own. `pin(shape)` sets the members that they share,
/// each through this function, and tells whether all had those values already.
PAPILIO_KERNEL bool pinned(int& member, auto value) {
  const bool is_same = member == int(value);
  member = int(value);
  return is_same;
}

/// Joins the results of `pinned`. With `&&`, a member would be set on some paths only, and so be no constant.
PAPILIO_KERNEL bool all_of(auto... each) { return (each && ...); }

/// The Case of all shapes.
struct AnyShape {
  PAPILIO_KERNEL static bool pin(auto& /*shape*/) { return true; }
};

template <class Shape, int... Members>
struct Fixed {
  static constexpr bool is_fixed = true;
  static constexpr bool is_rolled = false;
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
    /// Calls `body(now)`. The unrolled form has a copy of it in which the radix is the constant `Usual`.
    template <int Usual, class Body>
    PAPILIO_KERNEL static void with_usual_radix(Body body) {
      body(Now{});
    }
    /// The same, with a copy for each radix.
    template <class Body>
    PAPILIO_KERNEL static void with_any_radix(Body body) {
      body(Now{});
    }
  };

  /// Calls `body(i)` for each i below the radix.
  template <class Phase, class Body>
  PAPILIO_KERNEL static void for_each_input(Phase /*now*/, Body body) {
    PAPILIO_UNROLL
    for (int i = 0; i < Phase::does.radix; ++i) body(i);
  }

  /// Calls `body(now)` for each phase. NVRTC optimises the whole kernel again in each function that it is
  /// inlined through, so the caller passes `Phases{}`, and no helper is needed to expand the indices.
  using Phases = kernel::detail::Counting<0, phase_count(shape)>;
  template <int... Each, class Body>
  PAPILIO_KERNEL static void for_each_phase(kernel::detail::Indices<Each...> /*phases*/, Body body) {
    (body(Now<Each>{}), ...);
  }
  /// The same, for a kernel whose points can stay in registers from one call to the next. The unrolled form
  /// then makes calls of their own for the load and for the store.
  template <int... Each, class Body>
  PAPILIO_KERNEL static void for_each_part(kernel::detail::Indices<Each...> /*phases*/, Body body) {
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

  /// Calls `body(form)`. In the unrolled form, that is a copy in which the first Case that holds has made its
  /// members constants. If none holds, it is the variable form.
  template <class... Cases, class Body>
  PAPILIO_KERNEL void narrowed(Body body) const {
    body(*this);
  }
  /// Calls `body(form, x)`. For the variable form, that is a copy of x, so that x can stay in registers.
  template <class... Cases, class Value, int Count, class Body>
  PAPILIO_KERNEL void narrowed(Value (&x)[Count], Body body) const {
    body(*this, x);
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
  static constexpr bool is_rolled = true;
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
    template <int Usual, class Body>
    PAPILIO_KERNEL void with_usual_radix(Body body) const {
      body(*this);
    }
    template <class Body>
    PAPILIO_KERNEL void with_any_radix(Body body) const {
      body(*this);
    }
  };

  template <class Body>
  PAPILIO_KERNEL static void for_each_input(const Now& now, Body body) {
    PAPILIO_DETAIL_ROLLED
    for (int i = 0; i < now.does.radix; ++i) body(i);
  }

  struct Phases {};
  template <class Body>
  PAPILIO_KERNEL void for_each_phase(Phases /*phases*/, Body body) const {
    PAPILIO_DETAIL_ROLLED
    for (int index = 0; index < phase_count(shape); ++index) {
      body(Now{index, phase_of(shape, index), duties_of(shape, index)});
    }
  }
  template <class Body>
  PAPILIO_KERNEL void for_each_part(Phases phases, Body body) const {
    for_each_phase(phases, body);
  }

  /// The loop stays rolled, so that the kernel compiles in seconds.
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    PAPILIO_DETAIL_ROLLED
    for (int i = 0; i < Count; ++i) body(i);
  }

  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    body(condition);
  }

  template <class... Cases, class Body>
  PAPILIO_KERNEL void narrowed(Body body) const {
    body(*this);
  }
  template <class... Cases, class Value, int Count, class Body>
  PAPILIO_KERNEL void narrowed(Value (&x)[Count], Body body) const {
    body(*this, x);
  }

  /// Calls `body(number)`, for an odd number below `End`. The unrolled form compiles it for each.
  template <int End, class Body>
  PAPILIO_KERNEL static void with_odd(int number, Body body) {
    body(number);
  }

  /// The time that a kernel takes to compile grows far faster than its length.
  template <class Body>
  __attribute__((noinline)) static auto apart(Body body) {
    return body();
  }
};

/// The variable form with the loops of the fixed one. Its shape is one of the Case.
template <class Shape, class Case = AnyShape>
struct Unrolled : Variable<Shape> {
  using Known = Case;
  using Rolled = Variable<Shape>;
  using Rolled::shape;
  static constexpr bool is_rolled = false;

  template <int Radix>
  struct OfRadix : Rolled::Now {
    static constexpr Duties may{Radix, true, true, true, true, true};

    template <int Max, bool Binary, class Body>
    PAPILIO_KERNEL static void with_radix(Body body) {
      body(Constant<Radix>{});
    }
    template <class Body>
    PAPILIO_KERNEL void with_any_radix(Body body) const {
      body(*this);
    }
  };

  struct Now : Rolled::Now {
    template <int Usual, class Body>
    PAPILIO_KERNEL void with_usual_radix(Body body) const {
      Now copy = *this;
      // The caller's loop would else hold all multiples of the strides.
      copy.phase.count.value = kernel::detail::opaque(copy.phase.count.value);
      copy.phase.span.value = kernel::detail::opaque(copy.phase.span.value);
      copy.phase.pitch = kernel::detail::opaque(copy.phase.pitch);
      if (copy.does.radix != Usual) return body(copy);
      body(OfRadix<Usual>{copy});
    }
    template <class Body>
    PAPILIO_KERNEL void with_any_radix(Body body) const {
      static_for<Now::may.radix + 1, 1>([&](auto radix) PAPILIO_INLINE {
        if (this->does.radix == radix) body(OfRadix<radix.value>{*this});
      });
    }
  };

  template <class Phase, class Body>
  PAPILIO_KERNEL static void for_each_input(const Phase& now, Body body) {
    repeat<Phase::may.radix>([&](int i) PAPILIO_INLINE {
      if (kernel::detail::same<Phase, typename Unrolled<Shape>::template OfRadix<Phase::may.radix>> ||
          i < now.does.radix)
        body(i);
    });
  }

  template <class Body>
  PAPILIO_KERNEL void for_each_phase(typename Rolled::Phases phases, Body body) const {
    Rolled::for_each_phase(phases, [&](const auto& now) PAPILIO_INLINE { body(Now{now}); });
  }

  /// The load and the store stand outside the loop, so that it holds nothing of theirs in registers.
  template <class Body>
  PAPILIO_KERNEL void for_each_part(typename Rolled::Phases phases, Body body) const {
    const int last = phase_count(shape) - 1;
    body(Part<true, false, false>{{{0, phase_of(shape, 0), duties_of(shape, 0)}}});
    for_each_phase(phases, [&](const Now& now) PAPILIO_INLINE { body(Part<false, true, false>{now}); });
    body(Part<false, false, true>{{{last, phase_of(shape, last), duties_of(shape, last)}}});
  }

  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    Fixed<Shape>::template repeat<Count>(body);
  }
  template <class Body>
  PAPILIO_KERNEL static void branch(bool condition, Body body) {
    Fixed<Shape>::branch(condition, body);
  }
  template <int End, class Body>
  PAPILIO_KERNEL static void with_odd(int number, Body body) {
    if constexpr (End > 2) {
      if (number != End - 1) return with_odd<End - 2>(number, body);
    }
    body(End - 1);
  }
  template <class Body>
  PAPILIO_KERNEL static auto apart(Body body) {
    return body();
  }

  template <class... Cases, class Body>
  PAPILIO_KERNEL void narrowed(Body body) const {
    const bool is_done = (run_if<Cases>(body) || ...);
    if constexpr (!(kernel::detail::same<Cases, AnyShape> || ...)) {
      if (!is_done) body(static_cast<const Rolled&>(*this));
    }
  }
  template <class... Cases, class Value, int Count, class Body>
  PAPILIO_KERNEL void narrowed(Value (&x)[Count], Body body) const {
    narrowed<Cases...>([&]<class Narrow>(const Narrow& form) PAPILIO_INLINE {
      if constexpr (kernel::detail::same<Narrow, Rolled>) {
        Value copy[Count];
        repeat<Count>([&](int i) PAPILIO_INLINE { copy[i] = x[i]; });
        body(form, copy);
        repeat<Count>([&](int i) PAPILIO_INLINE { x[i] = copy[i]; });
      } else {
        body(form, x);
      }
    });
  }

 private:
  template <bool Load, bool Middle, bool Store>
  struct Part : Now {
    static constexpr Duties may{16, Load, Middle, Middle, Middle, Store, Middle};
  };

  /// Of the copy, the compiler keeps only the members that are read.
  template <class Narrow, class Body>
  PAPILIO_KERNEL bool run_if(Body& body) const {
    Unrolled<Shape, Narrow> copy{{shape}};
    if (!Narrow::pin(copy.shape)) return false;
    body(copy);
    return true;
  }
};

}  // namespace papilio::gpu
