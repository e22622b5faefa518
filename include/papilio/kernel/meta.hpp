// The few compile-time tools that kernels need, with no standard header.
#pragma once

#include "papilio/kernel/target.hpp"

namespace papilio::kernel {
class Half;
}

namespace papilio::kernel::detail {

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <class T>
concept Real = same<T, float> || same<T, double>;
template <class T>
concept Floating = Real<T> || same<T, Half>;
template <class T>
concept Signed = same<T, int> || same<T, long> || same<T, long long>;
template <class T>
concept Integer = Signed<T> || same<T, unsigned> || same<T, unsigned long> || same<T, unsigned long long>;
template <class T>
concept Number = Floating<T> || Integer<T>;

template <bool Condition, class Yes, class No>
struct Choice {
  using Type = Yes;
};
template <class Yes, class No>
struct Choice<false, Yes, No> {
  using Type = No;
};
template <bool Condition, class Yes, class No>
using Conditional = typename Choice<Condition, Yes, No>::Type;

/// T, as a parameter that converts its argument and takes no part in deduction.
template <class T>
using Exactly = Conditional<true, T, T>;

/// The unsigned integer of a number's size.
template <class T>
using Bits = Conditional<sizeof(T) == 8, u64, Conditional<sizeof(T) == 4, u32, unsigned short>>;

// NVRTC has none of GCC's built-in functions.
template <int Count>
PAPILIO_DETAIL_ANYWHERE void copy_bytes(void* to, const void* from) {
#if defined(PAPILIO_TARGET_CUDA)
  memcpy(to, from, Count);
#else
  __builtin_memcpy(to, from, Count);
#endif
}

template <class To, class From>
PAPILIO_DETAIL_ANYWHERE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  copy_bytes<sizeof(To)>(&to, &from);
  return to;
}

#if defined(PAPILIO_DETAIL_SPIRV)
inline constexpr bool is_spirv = true;
#else
inline constexpr bool is_spirv = false;
#endif

/// Gives x, but hides that from a GPU's compiler. What depends on it then stays inside a loop, where it takes
/// no registers from the rest.
PAPILIO_KERNEL int opaque(int x) {
#if defined(PAPILIO_DETAIL_PTX)
  asm volatile("" : "+r"(x));
#elif defined(PAPILIO_DETAIL_GPU) && defined(PAPILIO_TARGET_SYCL)
  asm volatile("" : "+v"(x));
#endif
  return x;
}

/// Names an operation to code that may have one instruction for it.
enum class Operator {
  add,
  subtract,
  multiply,
  fma,
  divide,
  sqrt,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  logical_and,
  logical_or,
};

/// One of the layer's own operations, which commute on numbers and also take whole packets.
template <class Operation>
concept Builtin = requires { Operation::papilio_operator; };

/// An int that stays a constant expression when it is passed to a lambda.
template <int N>
struct Constant {
  static constexpr int value = N;
  PAPILIO_KERNEL constexpr operator int() const { return N; }
};

template <int... Each>
struct Indices {};

template <int Begin, int End, int... Each>
struct Counting : Counting<Begin, End - 1, End - 1, Each...> {};
template <int Begin, int End, int... Each>
  requires(End <= Begin)
struct Counting<Begin, End, Each...> : Indices<Each...> {};

// One fold and no recursion: an optimiser goes over the bodies again at each level that it inlines.
template <int... Each, class Body>
PAPILIO_KERNEL void call_each(Indices<Each...> /*indices*/, [[maybe_unused]] Body& body) {
  (body(Constant<Each>{}), ...);
}

/// Calls `body(Constant<i>)` for each i from Begin up to End.
template <int End, int Begin = 0, class Body>
PAPILIO_KERNEL void static_for(Body&& body) {
  call_each(Counting<Begin, End>{}, body);
}

}  // namespace papilio::kernel::detail
