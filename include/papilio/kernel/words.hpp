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

/// Whether one instruction multiplies two 64-bit words.
#if defined(PAPILIO_TARGET_CPU)
inline constexpr bool has_wide_multiplier = true;
#else
inline constexpr bool has_wide_multiplier = false;
#endif

PAPILIO_KERNEL u64 join(u32 low, u32 high) { return u64{high} << 32 | low; }
PAPILIO_KERNEL Triple widen(u64 low, i32 high = 0) { return {u32(low), u32(low >> 32), high}; }

#if defined(PAPILIO_DETAIL_PTX)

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

/// The high word of a b + c. Left to itself, NVRTC takes a time that is exponential in the length of a chain
/// of these.
PAPILIO_KERNEL u32 multiply_add_high(u32 a, u32 b, u64 c) {
  u32 high;
  asm("mad.lo.cc.u32 %0, %1, %2, %3; madc.hi.u32 %0, %1, %2, %4;"
      : "=&r"(high)
      : "r"(a), "r"(b), "r"(u32(c)), "r"(u32(c >> 32)));
  return high;
}

// A row is a number of eight words, least significant first. Each of these returns its carry or borrow.

#define PAPILIO_DETAIL_ROW(mode, x) \
  mode(x[0]), mode(x[1]), mode(x[2]), mode(x[3]), mode(x[4]), mode(x[5]), mode(x[6]), mode(x[7])
// Ends a chain that its first instruction began. The assembler makes one wide multiply-add of each pair.
#define PAPILIO_DETAIL_PRODUCTS                                       \
  "madc.hi.cc.u32 %1, %10, %14, %1; madc.lo.cc.u32 %2, %11, %14, %2;" \
  "madc.hi.cc.u32 %3, %11, %14, %3; madc.lo.cc.u32 %4, %12, %14, %4;" \
  "madc.hi.cc.u32 %5, %12, %14, %5; madc.lo.cc.u32 %6, %13, %14, %6;" \
  "madc.hi.cc.u32 %7, %13, %14, %7;"

PAPILIO_KERNEL u32 add_row(u32 (&sum)[8], const u32 (&x)[8]) {
  u32 carry;
  asm("add.cc.u32 %0, %0, %9; addc.cc.u32 %1, %1, %10; addc.cc.u32 %2, %2, %11; addc.cc.u32 %3, %3, %12;"
      "addc.cc.u32 %4, %4, %13; addc.cc.u32 %5, %5, %14; addc.cc.u32 %6, %6, %15; addc.cc.u32 %7, %7, %16;"
      "addc.u32 %8, 0, 0;"
      : PAPILIO_DETAIL_ROW("+&r", sum), "=r"(carry)
      : PAPILIO_DETAIL_ROW("r", x));
  return carry;
}

PAPILIO_KERNEL u32 subtract_row(u32 (&sum)[8], const u32 (&x)[8]) {
  u32 borrow;
  asm("sub.cc.u32 %0, %0, %9; subc.cc.u32 %1, %1, %10; subc.cc.u32 %2, %2, %11; subc.cc.u32 %3, %3, %12;"
      "subc.cc.u32 %4, %4, %13; subc.cc.u32 %5, %5, %14; subc.cc.u32 %6, %6, %15; subc.cc.u32 %7, %7, %16;"
      "subc.u32 %8, 0, 0;"
      : PAPILIO_DETAIL_ROW("+&r", sum), "=r"(borrow)
      : PAPILIO_DETAIL_ROW("r", x));
  return borrow;
}

/// Adds b times a[0], a[2], a[4] and a[6] to the four pairs of words, and the carry to `above`.
PAPILIO_KERNEL void multiply_add_row(u32 (&sum)[8], const u32* a, u32 b, u32& above) {
  u32 unused = 0;
  asm("mad.lo.cc.u32 %0, %10, %14, %0;" PAPILIO_DETAIL_PRODUCTS "addc.u32 %8, %8, 0;"
      : PAPILIO_DETAIL_ROW("+&r", sum), "+&r"(above), "+&r"(unused)
      : "r"(a[0]), "r"(a[2]), "r"(a[4]), "r"(a[6]), "r"(b));
}

/// The same for a row that cannot overflow. First it adds `addend` to `below`, and takes that carry in.
PAPILIO_KERNEL void multiply_add_row(u32& below, u32 addend, u32 (&sum)[8], const u32* a, u32 b) {
  asm("add.cc.u32 %8, %8, %9; madc.lo.cc.u32 %0, %10, %14, %0;" PAPILIO_DETAIL_PRODUCTS
      : PAPILIO_DETAIL_ROW("+&r", sum), "+&r"(below)
      : "r"(addend), "r"(a[0]), "r"(a[2]), "r"(a[4]), "r"(a[6]), "r"(b));
}

#undef PAPILIO_DETAIL_ROW
#undef PAPILIO_DETAIL_PRODUCTS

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

PAPILIO_KERNEL u32 multiply_add_high(u32 a, u32 b, u64 c) { return u32((u64{a} * b + c) >> 32); }

PAPILIO_KERNEL u32 add_row(u32 (&sum)[8], const u32 (&x)[8]) {
  u64 total = 0;
  for (int i = 0; i < 8; ++i, total >>= 32) sum[i] = u32(total += u64{sum[i]} + x[i]);
  return u32(total);
}

PAPILIO_KERNEL u32 subtract_row(u32 (&sum)[8], const u32 (&x)[8]) {
  i64 total = 0;
  for (int i = 0; i < 8; ++i, total >>= 32) sum[i] = u32(total += i64{sum[i]} - x[i]);
  return u32(total);
}

PAPILIO_KERNEL u32 multiply_add_pairs(u32 (&sum)[8], const u32* a, u32 b, u64 carry) {
  for (int i = 0; i < 8; i += 2, carry >>= 32) {
    sum[i] = u32(carry += u64{a[i]} * b + sum[i]);
    sum[i + 1] = u32(carry = (carry >> 32) + sum[i + 1]);
  }
  return u32(carry);
}

PAPILIO_KERNEL void multiply_add_row(u32 (&sum)[8], const u32* a, u32 b, u32& above) {
  above += multiply_add_pairs(sum, a, b, 0);
}

PAPILIO_KERNEL void multiply_add_row(u32& below, u32 addend, u32 (&sum)[8], const u32* a, u32 b) {
  below += addend;
  multiply_add_pairs(sum, a, b, below < addend ? 1 : 0);
}

#endif

#if defined(PAPILIO_TARGET_CUDA)

PAPILIO_KERNEL u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
/// The high word of (high : low) << shift, for a shift below 32.
PAPILIO_KERNEL u32 funnel_left(u32 low, u32 high, int shift) { return __funnelshift_l(low, high, shift); }
PAPILIO_KERNEL u32 reverse_word(u32 x) { return __brev(x); }

#else

PAPILIO_KERNEL u32 multiply_high(u32 a, u32 b) { return u32(u64{a} * b >> 32); }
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
/// The same, for `bits` from 0 to 63.
PAPILIO_KERNEL i64 reverse_index(i64 x, int bits) {
  return i64(join(reverse_word(u32(x >> 32)), reverse_word(u32(x))) >> 1 >> (63 - bits));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
