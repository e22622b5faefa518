// What AVX-512 IFMA offers and Highway lacks. On other targets these work lane by lane, and are slow.
#pragma once

#include "papilio/kernel/integers.hpp"

namespace papilio::kernel::detail {

inline constexpr u64 mask52 = (u64{1} << 52) - 1;

inline namespace PAPILIO_TARGET {

/// It is a call, or a product of wide numbers would take minutes to compile.
PAPILIO_DETAIL_LONG u64 product_part52(u64 a, u64 b, bool high) {
  const Wide product = multiply_wide(a & mask52, b & mask52);
  return high ? product.high << 12 | product.low >> 52 : product.low & mask52;
}

/// `sum` plus the low 52 bits, or the high 52, of the product of the low 52 bits of a and of b.
template <bool High, int N>
PAPILIO_KERNEL Packet<u64, N> multiply_add52(Packet<u64, N> sum, Packet<u64, N> a, Packet<u64, N> b) {
#if defined(PAPILIO_TARGET_CPU) && defined(__AVX512IFMA__)
  if constexpr (N == 8 && High) return {{_mm512_madd52hi_epu64(sum.lanes.raw, a.lanes.raw, b.lanes.raw)}};
  if constexpr (N == 8 && !High) return {{_mm512_madd52lo_epu64(sum.lanes.raw, a.lanes.raw, b.lanes.raw)}};
#endif
  return sum + Packet<u64, N>::generate(
                   [&](int i) PAPILIO_INLINE { return product_part52(a.lane(i), b.lane(i), High); });
}

template <int N>
PAPILIO_KERNEL Packet<u64, N> add_low52(Packet<u64, N> sum, Packet<u64, N> a, Packet<u64, N> b) {
  return multiply_add52<false>(sum, a, b);
}
template <int N>
PAPILIO_KERNEL Packet<u64, N> add_high52(Packet<u64, N> sum, Packet<u64, N> a, Packet<u64, N> b) {
  return multiply_add52<true>(sum, a, b);
}

/// For each lane of x, the entry that its three bits from bit `shift` on number.
template <int N>
PAPILIO_KERNEL Packet<u64, N> look_up(const u64 (&table)[8], Packet<u64, N> x, u64 shift) {
#if defined(PAPILIO_TARGET_CPU) && defined(__AVX512IFMA__)
  if constexpr (N == 8) {
    return {{_mm512_maskz_permutexvar_epi64(0xff, shift_right_by(x, shift).lanes.raw,
                                            _mm512_loadu_si512(table))}};
  }
#endif
  return Packet<u64, N>::generate([&](int i) PAPILIO_INLINE { return table[x.lane(i) >> shift & 7]; });
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
