// Half: the 16-bit IEEE format, the same type on every target and on the host; and the bits of bfloat16.
#pragma once

#include "papilio/kernel/format.hpp"
#include "papilio/kernel/scalar.hpp"

#if defined(PAPILIO_TARGET_CPU) && defined(__F16C__)
#include <immintrin.h>
#endif

namespace papilio::kernel {
namespace detail {
inline namespace PAPILIO_TARGET {

/// With no branch, so that loops over it vectorise.
template <Rounding Mode, Real T>
PAPILIO_DETAIL_ANYWHERE unsigned short narrow_with_integers(T x) {
  using Word = Bits<T>;
  using From = Format<T>;
  const Word magnitude = bit_cast<Word>(x) & ~From::sign;
  const u32 sign = u32(bit_cast<Word>(x) >> (From::width - 16)) & 0x8000;
  const bool outward = (Mode == Rounding::up && sign == 0) || (Mode == Rounding::down && sign != 0);

  // Every magnitude under 2^-25 rounds alike, and so does every one from 2^16 up.
  int exponent = int(magnitude >> From::fraction) - From::bias;
  exponent = exponent < -26 ? -26 : exponent;
  exponent = exponent > 16 ? 16 : exponent;
  const int scale = exponent < -14 ? -14 : exponent;
  const int dropped = From::fraction - 10 + scale - exponent;
  const Word significand = (magnitude & (From::min_normal - 1)) | Word{magnitude != 0} << From::fraction;
  const Word unit = Word{1} << dropped;
  Word increment = (unit - 1) * outward;
  if constexpr (Mode == Rounding::nearest) increment = unit / 2 - 1 + (significand >> dropped & 1);

  // The leading bit lands in the exponent field, and so does a carry out of the fraction.
  const u32 bits = u32((scale + 14) << 10) + u32((significand + increment) >> dropped);
  const u32 greatest = 0x7bff + u32{Mode == Rounding::nearest || outward || magnitude >= From::infinity};
  return sign | (bits < greatest ? bits : greatest) | u32{magnitude > From::infinity} << 9;
}

/// The bits of x rounded to half precision.
template <Rounding Mode, Real T>
PAPILIO_DETAIL_ANYWHERE unsigned short narrow(T x) {
#if defined(PAPILIO_DETAIL_PTX)
  if constexpr (same<T, float>) {
    unsigned short bits;
    if constexpr (Mode == Rounding::nearest) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    if constexpr (Mode == Rounding::up) asm("cvt.rp.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    if constexpr (Mode == Rounding::down) asm("cvt.rm.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    if constexpr (Mode == Rounding::zero) asm("cvt.rz.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
  } else {
    return narrow_with_integers<Mode>(x);
  }
#elif defined(PAPILIO_TARGET_CPU) && defined(__F16C__)
  if constexpr (same<T, float>) {
    constexpr int mode = Mode == Rounding::nearest ? _MM_FROUND_TO_NEAREST_INT
                         : Mode == Rounding::up    ? _MM_FROUND_TO_POS_INF
                         : Mode == Rounding::down  ? _MM_FROUND_TO_NEG_INF
                                                   : _MM_FROUND_TO_ZERO;
    return _mm_extract_epi16(_mm_cvtps_ph(_mm_set_ss(x), mode), 0);
  } else {
    return narrow_with_integers<Mode>(x);
  }
#else
  return narrow_with_integers<Mode>(x);
#endif
}

PAPILIO_DETAIL_ANYWHERE float half_to_float(unsigned short bits) {
#if defined(PAPILIO_DETAIL_PTX)
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
#elif defined(PAPILIO_TARGET_CPU) && defined(__F16C__)
  return _cvtsh_ss(bits);
#else
  const u32 magnitude = bits & 0x7fffU;
  const u32 rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  const u32 subnormal = bit_cast<u32>(float(int(magnitude)) * 0x1p-24F);
  const u32 normal = (magnitude << 13) + (rebias << 23);
  const u32 wide = magnitude < 0x400 ? subnormal : normal;
  return bit_cast<float>(wide | (bits & 0x8000U) << 16);
#endif
}

PAPILIO_DETAIL_ANYWHERE float bfloat_to_float(unsigned short bits) {
  return bit_cast<float>(u32{bits} << 16);
}

/// The bits of the nearest bfloat16.
PAPILIO_DETAIL_ANYWHERE unsigned short nearest_bfloat(float x) {
#if defined(PAPILIO_DETAIL_PTX) && __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const u32 bits = bit_cast<u32>(x);
  return (bits << 1 > Format<float>::infinity << 1 ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

/// The way goes through a float that is rounded to odd, which makes the two roundings one.
PAPILIO_DETAIL_ANYWHERE unsigned short nearest_bfloat(double x) {
  const auto near = float(x);
  const u64 size = bit_cast<u64>(x) << 1;
  const u64 near_size = bit_cast<u64>(double{near}) << 1;
  const u32 toward_zero =
      bit_cast<u32>(near) - u32{near_size > size && size <= Format<double>::infinity << 1};
  return nearest_bfloat(bit_cast<float>(toward_zero | u32{near_size != size}));
}

}  // namespace PAPILIO_TARGET
}  // namespace detail

/// Its operators round to nearest. A float has more than twice its digits, so going through one rounds as
/// a single step would.
class Half {
 public:
  Half() = default;
  template <detail::Real T>
  PAPILIO_DETAIL_ANYWHERE explicit Half(T x) : bits_(detail::narrow<Rounding::nearest>(x)) {}
  template <detail::Integer T>
  PAPILIO_DETAIL_ANYWHERE explicit Half(T x) : Half(float(x)) {}
  PAPILIO_DETAIL_ANYWHERE explicit operator float() const { return detail::half_to_float(bits_); }

  PAPILIO_DETAIL_ANYWHERE static Half from_bits(unsigned short bits) {
    Half result;
    result.bits_ = bits;
    return result;
  }
  [[nodiscard]] PAPILIO_DETAIL_ANYWHERE unsigned short bits() const { return bits_; }

  PAPILIO_DETAIL_ANYWHERE friend Half operator-(Half a) { return from_bits(a.bits_ ^ 0x8000); }
  PAPILIO_DETAIL_ANYWHERE friend Half operator+(Half a, Half b) { return Half(float(a) + float(b)); }
  PAPILIO_DETAIL_ANYWHERE friend Half operator-(Half a, Half b) { return Half(float(a) - float(b)); }
  PAPILIO_DETAIL_ANYWHERE friend Half operator*(Half a, Half b) { return Half(float(a) * float(b)); }
  PAPILIO_DETAIL_ANYWHERE friend Half operator/(Half a, Half b) { return Half(float(a) / float(b)); }
  PAPILIO_DETAIL_ANYWHERE friend bool operator==(Half a, Half b) { return float(a) == float(b); }
  PAPILIO_DETAIL_ANYWHERE friend bool operator<(Half a, Half b) { return float(a) < float(b); }
  PAPILIO_DETAIL_ANYWHERE friend bool operator<=(Half a, Half b) { return float(a) <= float(b); }
  PAPILIO_DETAIL_ANYWHERE friend bool operator>(Half a, Half b) { return b < a; }
  PAPILIO_DETAIL_ANYWHERE friend bool operator>=(Half a, Half b) { return b <= a; }

 private:
  unsigned short bits_;
};

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL Half fma(Half a, Half b, Half c) {
#if defined(PAPILIO_TARGET_CUDA)
  unsigned short bits;
  asm("fma.rn.f16 %0, %1, %2, %3;" : "=h"(bits) : "h"(a.bits()), "h"(b.bits()), "h"(c.bits()));
  return Half::from_bits(bits);
#else
  // The double sum is inexact only if it overflows a half, or if the product is too small to move c.
  return Half(double{float(a) * float(b)} + double{float(c)});
#endif
}
PAPILIO_KERNEL Half mul_add(Half a, Half b, Half c) {
#if defined(PAPILIO_TARGET_CUDA)
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}
PAPILIO_KERNEL Half neg_mul_add(Half a, Half b, Half c) { return mul_add(-a, b, c); }
PAPILIO_KERNEL Half sqrt(Half a) { return Half(sqrt(float(a))); }

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
