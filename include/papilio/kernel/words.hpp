// Arithmetic across machine words: wide products, carry chains, funnel shifts and bit reversal.
#pragma once

#include "papilio/kernel/target.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

struct Wide {
  u64 low;
  u64 high;
};

/// A 96-bit integer in two's complement.
struct Triple {
  u32 low;
  u32 middle;
  i32 high;
};

PAPILIO_KERNEL u64 join(u32 low, u32 high) { return u64{high} << 32 | low; }
PAPILIO_KERNEL Triple widen(u64 low, i32 high = 0) { return {u32(low), u32(low >> 32), high}; }

#if defined(PAPILIO_TARGET_CUDA)

PAPILIO_KERNEL Wide multiply_wide(u64 a, u64 b) {
  // Side by side, and with their operands in one order, the two share their partial products.
  Wide product;
  asm("mul.lo.u64 %0, %2, %3; mul.hi.u64 %1, %2, %3;"
      : "=&l"(product.low), "=l"(product.high)
      : "l"(a), "l"(b));
  return product;
}

PAPILIO_KERNEL Triple operator+(Triple a, Triple b) {
  Triple sum;
  asm("add.cc.u32 %0, %3, %6; addc.cc.u32 %1, %4, %7; addc.u32 %2, %5, %8;"
      : "=&r"(sum.low), "=&r"(sum.middle), "=r"(sum.high)
      : "r"(a.low), "r"(a.middle), "r"(a.high), "r"(b.low), "r"(b.middle), "r"(b.high));
  return sum;
}

PAPILIO_KERNEL Triple operator-(Triple a, Triple b) {
  Triple difference;
  asm("sub.cc.u32 %0, %3, %6; subc.cc.u32 %1, %4, %7; subc.u32 %2, %5, %8;"
      : "=&r"(difference.low), "=&r"(difference.middle), "=r"(difference.high)
      : "r"(a.low), "r"(a.middle), "r"(a.high), "r"(b.low), "r"(b.middle), "r"(b.high));
  return difference;
}

/// a * b + c, with the carry in the high word.
PAPILIO_KERNEL Triple multiply_add_carry(u32 a, u32 b, u64 c) {
  Triple sum;
  asm("mad.lo.cc.u32 %0, %3, %4, %5; madc.hi.cc.u32 %1, %3, %4, %6; addc.u32 %2, 0, 0;"
      : "=&r"(sum.low), "=&r"(sum.middle), "=r"(sum.high)
      : "r"(a), "r"(b), "r"(u32(c)), "r"(u32(c >> 32)));
  return sum;
}

/// The high word of (high : low) << shift, for a shift below 32.
PAPILIO_KERNEL u32 funnel_left(u32 low, u32 high, int shift) { return __funnelshift_l(low, high, shift); }

PAPILIO_KERNEL u32 reverse_word(u32 x) { return __brev(x); }

#else

PAPILIO_KERNEL Wide multiply_wide(u64 a, u64 b) {
#if defined(PAPILIO_TARGET_CPU)
  __extension__ const auto product = static_cast<unsigned __int128>(a) * b;
  return {u64(product), u64(product >> 64)};
#else
  const u64 first = (a >> 32) * u32(b) + (u64{u32(a)} * u32(b) >> 32);
  const u64 second = (b >> 32) * u32(a) + u32(first);
  return {a * b, (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)};
#endif
}

PAPILIO_KERNEL Triple operator+(Triple a, Triple b) {
  const u64 low = join(a.low, a.middle) + join(b.low, b.middle);
  return widen(low, a.high + b.high + i32{low < join(a.low, a.middle)});
}

PAPILIO_KERNEL Triple operator-(Triple a, Triple b) {
  const u64 low = join(a.low, a.middle) - join(b.low, b.middle);
  return widen(low, a.high - b.high - i32{low > join(a.low, a.middle)});
}

PAPILIO_KERNEL Triple multiply_add_carry(u32 a, u32 b, u64 c) { return widen(u64{a} * b) + widen(c); }

PAPILIO_KERNEL u32 funnel_left(u32 low, u32 high, int shift) { return u32(join(low, high) << shift >> 32); }

PAPILIO_KERNEL u32 reverse_word(u32 x) {
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
  x = (x & 0x00ff00ffU) << 8 | (x >> 8 & 0x00ff00ffU);
  return x << 16 | x >> 16;
}

#endif

/// The low `bits` bits of x in reverse order, for `bits` from 0 to 32. Higher bits are dropped.
PAPILIO_KERNEL u32 reverse_bits(u32 x, int bits) { return u32(u64{reverse_word(x)} << bits >> 32); }

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
