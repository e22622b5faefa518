// Rounding on CUDA, as PTX: unlike the intrinsics, it keeps subnormals whatever the compiler's flags.
#pragma once

#include "papilio/kernel/format.hpp"

// NOLINTBEGIN(bugprone-branch-clone): the check does not compare the text of instructions.
namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

// One instruction, with the suffix of `Mode` between its two parts.
#define PAPILIO_DETAIL_ROUNDED(name, rest, ...)                                \
  {                                                                            \
    if constexpr (Mode == Rounding::nearest) asm(name ".rn" rest __VA_ARGS__); \
    if constexpr (Mode == Rounding::up) asm(name ".rp" rest __VA_ARGS__);      \
    if constexpr (Mode == Rounding::down) asm(name ".rm" rest __VA_ARGS__);    \
    if constexpr (Mode == Rounding::zero) asm(name ".rz" rest __VA_ARGS__);    \
  }

#define PAPILIO_DETAIL_FORMAT(T, type, in, out)                                                   \
  template <Operator Code, Rounding Mode>                                                         \
  PAPILIO_KERNEL T rounded_by_instruction(T a, T b, T c) {                                        \
    T result;                                                                                     \
    if constexpr (Code == Operator::add)                                                          \
      PAPILIO_DETAIL_ROUNDED("add", type " %0, %1, %2;", : out(result) : in(a), in(b))            \
    if constexpr (Code == Operator::multiply)                                                     \
      PAPILIO_DETAIL_ROUNDED("mul", type " %0, %1, %2;", : out(result) : in(a), in(b))            \
    if constexpr (Code == Operator::fma)                                                          \
      PAPILIO_DETAIL_ROUNDED("fma", type " %0, %1, %2, %3;", : out(result) : in(a), in(b), in(c)) \
    if constexpr (Code == Operator::divide)                                                       \
      PAPILIO_DETAIL_ROUNDED("div", type " %0, %1, %2;", : out(result) : in(a), in(b))            \
    if constexpr (Code == Operator::sqrt)                                                         \
      PAPILIO_DETAIL_ROUNDED("sqrt", type " %0, %1;", : out(result) : in(a))                      \
    return result;                                                                                \
  }                                                                                               \
  template <Rounding Mode>                                                                        \
  PAPILIO_KERNEL T integral(T x) {                                                                \
    PAPILIO_DETAIL_ROUNDED("cvt", "i" type type " %0, %1;", : out(x) : in(x))                     \
    return x;                                                                                     \
  }                                                                                               \
  template <Rounding Mode, Integer From>                                                          \
  PAPILIO_KERNEL void convert_into(Exactly<T>& result, From x) {                                  \
    if constexpr (same<From, i32>) {                                                              \
      PAPILIO_DETAIL_ROUNDED("cvt", type ".s32 %0, %1;", : out(result) : "r"(x))                  \
    } else if constexpr (same<From, u32>) {                                                       \
      PAPILIO_DETAIL_ROUNDED("cvt", type ".u32 %0, %1;", : out(result) : "r"(x))                  \
    } else if constexpr (Signed<From>) {                                                          \
      PAPILIO_DETAIL_ROUNDED("cvt", type ".s64 %0, %1;", : out(result) : "l"(x))                  \
    } else {                                                                                      \
      PAPILIO_DETAIL_ROUNDED("cvt", type ".u64 %0, %1;", : out(result) : "l"(x))                  \
    }                                                                                             \
  }
PAPILIO_DETAIL_FORMAT(float, ".f32", "f", "=f")
PAPILIO_DETAIL_FORMAT(double, ".f64", "d", "=d")

template <Rounding Mode>
PAPILIO_KERNEL void convert_into(float& result, double x) {
  PAPILIO_DETAIL_ROUNDED("cvt", ".f32.f64 %0, %1;", : "=f"(result) : "d"(x))
}
template <Rounding Mode>
PAPILIO_KERNEL void convert_into(double& result, float x) {
  asm("cvt.f64.f32 %0, %1;" : "=d"(result) : "f"(x));
}
#undef PAPILIO_DETAIL_FORMAT
#undef PAPILIO_DETAIL_ROUNDED

/// From the other of float and double, or from an integer.
template <Real To, Rounding Mode, class From>
PAPILIO_KERNEL To converted(From x) {
  To result;
  convert_into<Mode>(result, x);
  return result;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
// NOLINTEND(bugprone-branch-clone)
