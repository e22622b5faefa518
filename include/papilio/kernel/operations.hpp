// The operations that reductions, scans and atomic updates take: add, multiply, minimum, and the rest.
#pragma once

#include "papilio/kernel/packet.hpp"

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

/// The value that `Code` leaves the other operand unchanged with.
template <Operator Code, class T>
PAPILIO_KERNEL T identity() {
  if constexpr (IsPacket<T>) {
    return T::broadcast(identity<Code, Lane<T>>());
  } else if constexpr (Code == Operator::multiply || Code == Operator::logical_and) {
    return T(1);
  } else if constexpr (Code == Operator::bit_and) {
    return T(-1);
  } else if constexpr (Code == Operator::minimum || Code == Operator::maximum) {
    static_assert(Number<T>, "give exclusive_scan an initial value for this type");
    constexpr Bits<T> sign = Bits<T>{1} << (8 * sizeof(T) - 1);
    if constexpr (Floating<T>) {
      return bit_cast<T>(Bits<T>(Format<T>::infinity | (Code == Operator::maximum ? sign : 0)));
    } else {
      constexpr Bits<T> least = Signed<T> ? sign : 0;
      return T(Code == Operator::maximum ? least : ~least);
    }
  } else {
    return T{};
  }
}

/// The lesser or the greater. So that no order of combining changes a result, a NaN loses to any number, and
/// -0 is below +0.
template <bool Greater, class T>
PAPILIO_KERNEL T extreme(T a, T b) {
  if constexpr (Floating<T>) {
    const Bits<T> x = bit_cast<Bits<T>>(a);
    const Bits<T> y = bit_cast<Bits<T>>(b);
    if (a == b) return bit_cast<T>(Bits<T>(Greater ? x & y : x | y));
    return (Greater ? a < b : b < a) || (x & ~Format<T>::sign) > Format<T>::infinity ? b : a;
  } else if constexpr (IsPacket<T> && Integer<Lane<T>>) {
    return Greater ? max(a, b) : min(a, b);
  } else if constexpr (IsPacket<T>) {
    if constexpr (T::in_one_register) {
      const T tie = Greater ? a & b : a | b;
      // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
      return blend(a == b, tie, blend(a != a, b, Greater ? max(a, b) : min(a, b)));
    } else {
      return T::generate([&](int i) PAPILIO_INLINE { return extreme<Greater>(a.lane(i), b.lane(i)); });
    }
  } else {
    return (Greater ? a < b : b < a) ? b : a;
  }
}

/// CUDA's compilers would fuse a product into a plain sum. In a reduction each member would then use its own
/// product unrounded and the others' rounded, and the members would disagree.
template <class T>
PAPILIO_KERNEL T unfused_sum(T a, T b) {
#if defined(PAPILIO_TARGET_CUDA)
  if constexpr (same<T, float>) {
    return __fadd_rn(a, b);
  } else if constexpr (same<T, double>) {
    return __dadd_rn(a, b);
  } else if constexpr (IsPacket<T>) {
    return T::generate([&](int i) { return unfused_sum(a.lane(i), b.lane(i)); });
  } else
#endif
    return T(Wrapping<T>(a) + b);
}

template <Operator Code>
struct Plain {
  static constexpr Operator papilio_operator = Code;

  template <class T>
  PAPILIO_KERNEL T operator()(T a, T b) const {
    if constexpr (Code == Operator::add) {
      return unfused_sum(a, b);
    } else if constexpr (Code == Operator::multiply) {
      return T(Wrapping<T>(a) * b);
    } else if constexpr (Code == Operator::minimum || Code == Operator::maximum) {
      return extreme<(Code == Operator::maximum)>(a, b);
    } else if constexpr (Code == Operator::bit_and) {
      return T(a & b);
    } else if constexpr (Code == Operator::bit_or) {
      return T(a | b);
    } else if constexpr (Code == Operator::bit_xor) {
      return T(a ^ b);
    } else {
      static_assert(same<T, bool>, "the logical operations take bool");
      return Code == Operator::logical_and ? a && b : a || b;
    }
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::add> add{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::multiply> multiply{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::minimum> minimum{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::maximum> maximum{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::bit_and> bit_and{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::bit_or> bit_or{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::bit_xor> bit_xor{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::logical_and> logical_and{};
PAPILIO_DETAIL_CONSTANT detail::Plain<detail::Operator::logical_or> logical_or{};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
