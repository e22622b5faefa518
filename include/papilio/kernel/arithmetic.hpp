// Arithmetic<Rounding, Subnormals>: floating point whose rounding and subnormals are fixed at compile time.
#pragma once

#include "papilio/kernel/packet.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/rounding.hpp"
// nvcc lets no static member live on the device. It accepts a constant reference to an object that does, but
// warns at each use, in the user's code, that a host member is read.
#pragma nv_diag_suppress 20094
#elif defined(PAPILIO_TARGET_CPU) && defined(__AVX512F__)
#include "papilio/kernel/cpu/rounding.hpp"
#else
#include "papilio/kernel/residual.hpp"
#endif

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

template <Operator Code, Rounding Mode, class Value>
PAPILIO_KERNEL Value rounded(Value a, Value b, Value c) {
  if constexpr (Code == Operator::subtract) {
    return rounded<Operator::add, Mode>(a, -b, c);
  } else if constexpr (same<Value, Half> && Code == Operator::fma && Mode == Rounding::nearest) {
    return fma(a, b, c);
  } else if constexpr (same<Value, Half>) {
    // Two roundings in one direction are one.
    return Half::from_bits(narrow<Mode>(rounded<Code, Mode>(float(a), float(b), float(c))));
  } else {
#if defined(PAPILIO_TARGET_CUDA) || (defined(PAPILIO_TARGET_CPU) && defined(__AVX512F__))
    return rounded_by_instruction<Code, Mode>(a, b, c);
#else
    return rounded_by_residual<Code, Mode>(a, b, c);
#endif
  }
}

/// Saturates, and takes NaN to zero.
template <Integer To, Rounding Mode, Real From>
PAPILIO_KERNEL To to_integer(From x) {
  constexpr int digits = 8 * sizeof(To) - Signed<To>;
  constexpr To greatest = To(~Bits<To>{0} >> int{Signed<To>});
  const From whole = integral<Mode>(x);
  const From limit = power_of_two<From>(digits);
  if (whole >= limit) return greatest;
  if (whole <= (Signed<To> ? -limit : From{0})) return ~greatest;
  return whole < limit ? To(whole) : To{0};
}

template <Number To, Rounding Mode, Number From>
PAPILIO_KERNEL To convert_number(From x) {
  static_assert(Floating<To> || Floating<From>, "convert needs a floating-point type on one side");
  if constexpr (same<To, From>) {
    return x;
  } else if constexpr (same<From, Half>) {
    return convert_number<To, Mode>(float(x));
  } else if constexpr (Integer<To>) {
    return to_integer<To, Mode>(x);
  } else if constexpr (Real<To>) {
    return converted<To, Mode>(x);
  } else if constexpr (Real<From>) {
    return Half::from_bits(narrow<Mode>(x));
  } else {
    // An integer that a float cannot hold overflows a half, however it was rounded.
    return Half::from_bits(narrow<Mode>(float(x)));
  }
}

/// Flushing is done here and never by the hardware, whose flush modes differ at the least normal number.
template <Rounding Mode, Subnormals ForHalf, Subnormals ForFloat, Subnormals ForDouble>
struct Policy {
  template <class Value>
  PAPILIO_KERNEL static Value flush(Value x) {
    using T = Lane<Value>;
    constexpr Subnormals subnormals = same<T, Half> ? ForHalf : same<T, float> ? ForFloat : ForDouble;
    if constexpr (Integer<T> || subnormals == Subnormals::keep) {
      return x;
    } else if constexpr (IsPacket<Value>) {
      const Value min_normal = splat<Value>(power_of_two<T>(1 - Format<T>::bias));
      return blend(abs(x) < min_normal, x & splat<Value>(-T{0}), x);
    } else {
      const auto bits = bit_cast<Bits<T>>(x);
      return (bits & Format<T>::infinity) == 0 ? bit_cast<T>(Bits<T>(bits & Format<T>::sign)) : x;
    }
  }

  template <Operator Code, class Value>
  PAPILIO_KERNEL static Value apply(Value a, Value b, Value c) {
    static_assert(Floating<Lane<Value>>, "Arithmetic takes Half, float, double, and packets of them");
    if constexpr (requires { requires !Value::in_one_register; }) {
      return Value::generate([&](int i)
                                 PAPILIO_INLINE { return apply<Code>(a.lane(i), b.lane(i), c.lane(i)); });
    } else {
      return flush(rounded<Code, Mode>(flush(a), flush(b), flush(c)));
    }
  }
};

template <class Policy, Operator Code>
struct Rounded {
  template <class Value>
  PAPILIO_KERNEL Value operator()(Value a, Value b) const {
    return Policy::template apply<Code>(a, b, b);
  }
};
template <class Policy, Operator Code>
struct RoundedCommutative : Rounded<Policy, Code> {
  static constexpr Operator papilio_operator = Code;
};

template <class T>
PAPILIO_DETAIL_CONSTANT T instance{};

/// The type of a static member that kernels may call. SYCL allows no reference there, and nvcc nothing else.
template <class T>
#if defined(PAPILIO_TARGET_CUDA)
using Callable = const T&;
#else
using Callable = T;
#endif

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

/// Each operation rounds once, and takes numbers or packets. One Subnormals covers all three formats.
template <Rounding Mode = Rounding::nearest, Subnormals ForHalf = Subnormals::keep,
          Subnormals ForFloat = ForHalf, Subnormals ForDouble = ForFloat>
class Arithmetic {
  using Policy = detail::Policy<Mode, ForHalf, ForFloat, ForDouble>;
  using Add = detail::RoundedCommutative<Policy, detail::Operator::add>;
  using Subtract = detail::Rounded<Policy, detail::Operator::subtract>;
  using Multiply = detail::RoundedCommutative<Policy, detail::Operator::multiply>;
  using Divide = detail::Rounded<Policy, detail::Operator::divide>;

 public:
  // These are objects, so that they can be passed to reduce and atomic_update as well as called.
  static constexpr detail::Callable<Add> add = detail::instance<Add>;
  static constexpr detail::Callable<Subtract> subtract = detail::instance<Subtract>;
  static constexpr detail::Callable<Multiply> multiply = detail::instance<Multiply>;
  static constexpr detail::Callable<Divide> divide = detail::instance<Divide>;

  template <class Value>
  PAPILIO_KERNEL static Value fma(Value a, Value b, Value c) {
    return Policy::template apply<detail::Operator::fma>(a, b, c);
  }
  template <class Value>
  PAPILIO_KERNEL static Value sqrt(Value a) {
    return Policy::template apply<detail::Operator::sqrt>(a, a, a);
  }

  /// To an integer, it saturates and takes NaN to zero.
  template <detail::Number To, detail::Number From>
  PAPILIO_KERNEL static To convert(From x) {
    return Policy::flush(detail::convert_number<To, Mode>(Policy::flush(x)));
  }
  template <detail::Number To, class From, int N>
  PAPILIO_KERNEL static Packet<To, N> convert(Packet<From, N> x) {
    return Packet<To, N>::generate([&](int i) PAPILIO_INLINE { return convert<To>(x.lane(i)); });
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
