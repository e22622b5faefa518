// Directed rounding where no instruction has it: round to nearest, find the sign of the error exactly, and
// step one unit. `Value` is a float, a double, or a packet of them that fills a register.
#pragma once

#include "papilio/kernel/packet.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

template <class Value>
struct BitsOfLanes {
  using Type = Bits<Value>;
};
template <class T, int N>
struct BitsOfLanes<Packet<T, N>> {
  using Type = Packet<Bits<T>, N>;
};

template <class Value>
PAPILIO_KERNEL Value splat_power(int exponent) {
  return splat<Value>(power_of_two<Lane<Value>>(exponent));
}

/// Below 2^tiny, the error of a product may underflow. Times 2^lift, which is a square, it cannot.
template <class Value>
inline constexpr int tiny = sizeof(Lane<Value>) == 8 ? -960 : -96;
template <class Value>
inline constexpr int lift = sizeof(Lane<Value>) == 8 ? 120 : 60;

/// A product that the compiler cannot fuse with a later sum, as GCC would by default.
template <class Value>
PAPILIO_KERNEL Value unfused(Value product) {
#if defined(PAPILIO_TARGET_CPU) && (defined(__FMA__) || defined(__aarch64__))
#if defined(__aarch64__)
#define PAPILIO_DETAIL_VECTOR "+w"
#else
#define PAPILIO_DETAIL_VECTOR "+v"
#endif
  if constexpr (IsPacket<Value>) {
    asm("" : PAPILIO_DETAIL_VECTOR(product.lanes.raw));
  } else {
    asm("" : PAPILIO_DETAIL_VECTOR(product));
  }
#undef PAPILIO_DETAIL_VECTOR
#endif
  return product;
}

/// x, negated where the sign bit of `sign` is set.
template <class Value>
PAPILIO_KERNEL Value times_sign(Value x, Value sign) {
  using Word = typename BitsOfLanes<Value>::Type;
  return bit_cast<Value>(bit_cast<Word>(x) ^ (bit_cast<Word>(sign) & splat<Word>(Format<Lane<Value>>::sign)));
}

/// Corrects `nearest`, given a value with the sign of (exact - nearest). A NaN there means no error. The
/// numbers next to each other in magnitude, from zero to infinity, are next to each other as integers.
template <Rounding Mode, class Value>
PAPILIO_KERNEL Value step(Value nearest, Value error) {
  using Word = typename BitsOfLanes<Value>::Type;
  const Value zero = splat<Value>(0);
  const Value inner = bit_cast<Value>(bit_cast<Word>(nearest) - splat<Word>(1));
  const Value outer = bit_cast<Value>(bit_cast<Word>(nearest) + splat<Word>(1));
  const auto too_large = times_sign(error, nearest) < zero;
  if constexpr (Mode == Rounding::zero) return blend(too_large, inner, nearest);
  return blend(Mode == Rounding::up ? zero < error : error < zero, blend(too_large, inner, outer), nearest);
}

/// a + b - sum, exactly (Fast2Sum). After an overflow it is the opposite infinity.
template <class Value>
PAPILIO_KERNEL Value sum_error(Value a, Value b, Value sum) {
  const auto swap = abs(a) < abs(b);
  return blend(swap, a, b) - (sum - blend(swap, b, a));
}

template <class Value>
PAPILIO_KERNEL Value product_error(Value a, Value b, Value product) {
  const Value zero = splat<Value>(0);
  const Value scale =
      blend(abs(product) < splat_power<Value>(tiny<Value>), splat_power<Value>(lift<Value>), splat<Value>(1));
  const auto swap = abs(a) < abs(b);
  const Value lesser = blend(swap, a, b);
  const Value error = fma(blend(swap, b, a), lesser * scale, -product * scale);
  return blend(product == zero, times_sign(abs(lesser), product), error);
}

template <class Value>
PAPILIO_KERNEL Value quotient_error(Value a, Value b, Value quotient) {
  const Value scale =
      blend(abs(a) < splat_power<Value>(tiny<Value>), splat_power<Value>(lift<Value>), splat<Value>(1));
  return times_sign(fma(-quotient * scale, b, a * scale), b);
}

template <class Value>
PAPILIO_KERNEL Value root_error(Value a, Value root) {
  const Value scale =
      blend(a < splat_power<Value>(tiny<Value>), splat_power<Value>(lift<Value> / 2), splat<Value>(1));
  return fma(-root * scale, root * scale, a * scale * scale);
}

/// Boldo and Muller's error of a fused multiply-add. The product's error must not underflow, nor any sum
/// overflow.
template <class Value>
PAPILIO_KERNEL Value moderate_fma_error(Value a, Value b, Value c, Value nearest) {
  const Value high = unfused(a * b);
  const Value low = fma(a, b, -high);
  const Value small = c + low;
  const Value large = high + small;
  return ((large - nearest) + sum_error(high, small, large)) + sum_error(c, low, small);
}

/// floor(log2 |x|) of a finite x other than zero.
template <Real T>
PAPILIO_KERNEL int exponent_of(T x) {
  const int shift = abs(x) < 1 ? lift<T> : 0;
  return int(bit_cast<Bits<T>>(abs(x) * power_of_two<T>(shift)) >> Format<T>::fraction) - Format<T>::bias -
         shift;
}

/// x * 2^exponent, for up to three times the exponent range.
template <Real T>
PAPILIO_KERNEL T scaled(T x, int exponent) {
  const T third = power_of_two<T>(exponent / 3);
  return x * third * third * power_of_two<T>(exponent - exponent / 3 * 2);
}

/// Moves the product to [1, 4) and c with it. The exact value lies on the same side of `nearest` as its
/// rounding there does, unless those two are equal.
template <Real T>
__attribute__((noinline)) T extreme_fma_error(T a, T b, T c, T nearest) {
  const T infinity = bit_cast<T>(Bits<T>{Format<T>::infinity});
  if (!(abs(a) < infinity && abs(b) < infinity && abs(c) < infinity) || a == 0 || b == 0) return 0;
  const int shift = -exponent_of(a) - exponent_of(b);
  constexpr int reach = 2 * Format<T>::fraction + 8;
  const int gap = c == 0 ? 0 : exponent_of(c) + shift;
  // Further apart than `reach`, only the sign of the smaller term matters.
  if (gap > reach) return times_sign(times_sign(T{1}, a), b);
  const T x = scaled(a, -exponent_of(a));
  const T y = scaled(b, -exponent_of(b));
  const T z = gap < -reach ? times_sign(power_of_two<T>(-reach), c) : scaled(c, shift);
  const T rounded = fma(x, y, z);
  const T difference = rounded - scaled(nearest, shift);
  return difference != 0 ? difference : moderate_fma_error(x, y, z, rounded);
}

template <class Value>
PAPILIO_KERNEL Value fma_error(Value a, Value b, Value c, Value nearest) {
  const Value zero = splat<Value>(0);
  const Value product = abs(a * b);
  const auto no_underflow = (splat_power<Value>(tiny<Value>) < product) | (a == zero) | (b == zero);
  const auto moderate = no_underflow & (product + abs(c) < splat_power<Value>(-tiny<Value>));
  if constexpr (IsPacket<Value>) {
    if (all(moderate)) return moderate_fma_error(a, b, c, nearest);
    return Value::generate(
        [&](int i) { return extreme_fma_error(a.lane(i), b.lane(i), c.lane(i), nearest.lane(i)); });
  } else {
    return moderate ? moderate_fma_error(a, b, c, nearest) : extreme_fma_error(a, b, c, nearest);
  }
}

/// Add, multiply, fma, divide or square root, of as many operands as it takes.
template <Operator Code, Rounding Mode, class Value>
PAPILIO_KERNEL Value rounded_by_residual(Value a, Value b, Value c) {
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
  static_assert(sizeof(Value) == 0,
                "Arithmetic needs IEEE arithmetic: compile this file without -ffast-math");
#elif defined(__INTEL_LLVM_COMPILER) && defined(__NO_MATH_ERRNO__) && !defined(PAPILIO_DETAIL_GPU)
  // That macro is the only sign of icpx's default model, which reassociates. A GPU always has it, and
  // the host's pass over the same file then tells.
  static_assert(sizeof(Value) == 0, "Arithmetic needs -fp-model=precise, and no -fno-math-errno after it");
#endif
  constexpr bool directed = Mode != Rounding::nearest;
  // Rounding down, a sum that cancels is -0.
  if constexpr (Mode == Rounding::down && Code == Operator::add) {
    return -rounded_by_residual<Code, Rounding::up>(-a, -b, c);
  } else if constexpr (Mode == Rounding::down && Code == Operator::fma) {
    // Through the bits, or the negation would be folded into the fma, and lose that sign.
    return times_sign(rounded_by_residual<Code, Rounding::up>(-a, b, -c), splat<Value>(-1));
  } else if constexpr (Code == Operator::add) {
    const Value sum = a + b;
    return directed ? step<Mode>(sum, sum_error(a, b, sum)) : sum;
  } else if constexpr (Code == Operator::multiply) {
    const Value product = unfused(a * b);
    return directed ? step<Mode>(product, product_error(a, b, product)) : product;
  } else if constexpr (Code == Operator::fma) {
    const Value sum = fma(a, b, c);
    return directed ? step<Mode>(sum, fma_error(a, b, c, sum)) : sum;
  } else if constexpr (Code == Operator::divide) {
    const Value quotient = a / b;
    return directed ? step<Mode>(quotient, quotient_error(a, b, quotient)) : quotient;
  } else {
    const Value root = sqrt(a);
    return directed ? step<Mode>(root, root_error(a, root)) : root;
  }
}

/// From the other of float and double, or from an integer.
template <Real To, Rounding Mode, class From>
PAPILIO_KERNEL To converted(From x) {
  const To nearest = To(x);
  if constexpr (Mode == Rounding::nearest || sizeof(From) < sizeof(To)) {
    return nearest;
  } else if constexpr (Real<From>) {
    return step<Mode>(nearest, To(int{x > nearest} - int{x < nearest}));
  } else {
    if (nearest == power_of_two<To>(8 * sizeof(From) - Signed<From>)) return step<Mode>(nearest, To{-1});
    return step<Mode>(nearest, To(int{x > From(nearest)} - int{x < From(nearest)}));
  }
}

/// x rounded to a whole number. Adding 2^fraction leaves no bit below the point.
template <Rounding Mode, Real T>
PAPILIO_KERNEL T integral(T x) {
  const T shift = power_of_two<T>(Format<T>::fraction);
  if (!(abs(x) < shift)) return x;
  const T nearest = times_sign((abs(x) + shift) - shift, x);
  if (nearest < x && (Mode == Rounding::up || (Mode == Rounding::zero && x < 0))) return nearest + 1;
  if (nearest > x && (Mode == Rounding::down || (Mode == Rounding::zero && x > 0))) return nearest - 1;
  return nearest;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
