// The few compile-time tools that kernels need, with no standard header.
#pragma once

#include "papilio/kernel/target.hpp"

namespace papilio::kernel::detail {

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <class T>
concept Real = same<T, float> || same<T, double>;

/// An int that stays a constant expression when it is passed to a lambda.
template <int N>
struct Constant {
  static constexpr int value = N;
  PAPILIO_KERNEL constexpr operator int() const { return N; }
};

/// Calls `body(Constant<i>)` for each i from Begin up to End.
template <int End, int Begin = 0, class Body>
PAPILIO_KERNEL void static_for(Body&& body) {
  if constexpr (Begin < End) {
    body(Constant<Begin>{});
    static_for<End, Begin + 1>(body);
  }
}

}  // namespace papilio::kernel::detail
