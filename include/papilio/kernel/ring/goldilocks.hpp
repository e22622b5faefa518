// The Goldilocks field, of p = 2^64 - 2^32 + 1. Write f = 2^32. Modulo p, f^2 = f - 1 and f^3 = -1, so 2 has
// order 192. The fixed root of order n is 2^(192 / n), and the butterflies inside a radix of up to 16 need
// only shifts. A Value is any 64-bit word, and stands for its residue.
#pragma once

#include "papilio/kernel/integers.hpp"
#include "papilio/kernel/ring/ring.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::math {

inline constexpr u64 goldilocks_prime = 0xffffffff00000001;

struct GoldilocksConstants {
  WordModulus modulus{};
  /// 2^64 mod p. It reaches a GPU kernel at run time, so it goes through the multiplier, which is otherwise
  /// idle. The compiler would turn a constant into shifts and subtractions.
  u32 wrap = 0xffffffff;
};

inline namespace PAPILIO_TARGET {

/// Goldilocks for machines with carry chains. A lazy value is a 96-bit signed integer.
///
/// Words, products and shifted values all lie in (-3, 3) f^2. An output of a radix of 16 is a signed sum of
/// at most 16 of them, so it lies in (-48, 48) f^2. `lead` adds 64 p to input 0, and so to every output,
/// which then lies in (15, 112) f^2: positive, as `reduce` needs.
struct GoldilocksWords {
  using Value = u64;
  using Twiddle = u64;
  using Lazy = kernel::detail::Triple;
  static constexpr bool is_field = true;
  /// Its butterflies have one root built in, so any other permutes their outputs: see `place`.
  static constexpr bool has_fixed_root = true;
  using Constants = GoldilocksConstants;

  u32 wrap;

  PAPILIO_KERNEL explicit GoldilocksWords(const Constants& constants) : wrap(constants.wrap) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (& /*x*/)[R]) const {}
  PAPILIO_KERNEL Value combine(Value a, Value b) const { return product(a, b); }
  PAPILIO_KERNEL Value twiddle_of(Value x) const { return x; }
  PAPILIO_KERNEL Value as_twiddle(Value x) const { return x; }

  PAPILIO_KERNEL Lazy lift(Value x) const { return kernel::detail::widen(x); }
  PAPILIO_KERNEL Lazy lead(Lazy x) const { return x + Lazy{64, 0U - 64, 63}; }

  /// With x w = low + h0 f^2 + h1 f^3, this is low + h0 (f - 1) - h1. As low < f^2 and h0, h1 < f, it lies in
  /// (-f, 2 f^2 - 2 f].
  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    const auto [low, high] = kernel::detail::multiply_wide(x, w);
    return kernel::detail::multiply_add_carry(u32(high), wrap, low) - Lazy{u32(high >> 32), 0, 0};
  }

  /// `multiply` gives L + t f^2, with a word L and t from -1 to 1, and this is L + t (f - 1). That cannot
  /// wrap: by the range of `multiply`, L <= f^2 - 2 f if t is 1, and L > f^2 - f if t is -1.
  PAPILIO_KERNEL Value product(Value x, Twiddle w) const {
    const Lazy lazy = multiply(x, w);
    return kernel::detail::join(lazy.low, lazy.middle) - u64(i64{lazy.high}) + (u64(u32(lazy.high)) << 32);
  }

  /// Takes x = L + t f^2, for t >= 0, to L + t (f - 1). If that carries, it leaves a word below t f, so
  /// adding f - 1 for the carry cannot wrap again.
  PAPILIO_KERNEL Value reduce(Lazy x) const {
    const Lazy folded =
        kernel::detail::multiply_add_carry(u32(x.high), wrap, kernel::detail::join(x.low, x.middle));
    return kernel::detail::join(folded.low, folded.middle) + u64{u32(folded.high)} * wrap;
  }

  PAPILIO_KERNEL Value canonical(Value x) const { return x >= goldilocks_prime ? x - goldilocks_prime : x; }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    static_assert(N <= 16, "the ranges are derived for a radix of up to 16");
    const Lazy rotated = shifted<192 / N * K>(b);
    b = a - rotated;
    a = a + rotated;
  }

 private:
  /// x 2^Bits modulo p, for Bits below 96 and |x| below 2^7 f^2. Here x is a sum of at most 8 terms, and so
  /// below 24 f^2, since the value that `lead` raised is never shifted. The result is low + high f, where
  /// each is a sum of digits that is at most 2 f + 8 in magnitude, so it lies in (-3, 3) f^2.
  template <int Bits>
  PAPILIO_KERNEL static Lazy shifted(Lazy x) {
    constexpr int rest = Bits % 32;
    // x 2^rest = d0 + d1 f + d2 f^2 + d3 f^3 = (d0 - d2 - d3) + (d1 + d2) f. Up to a shift of 24 bits, a
    // signed d2 holds all of the top. Each further factor f takes (low, high) to (-high, low + high).
    const i64 d0 = x.low << rest;
    const i64 d1 = kernel::detail::funnel_left(x.low, x.middle, rest);
    const u32 top = kernel::detail::funnel_left(x.middle, u32(x.high), rest);
    const i64 d2 = rest > 24 ? i64{top} : i64{i32(top)};
    const i64 d3 = rest > 24 ? x.high >> (32 - rest) % 32 : 0;
    if constexpr (Bits == 0) {
      return x;
    } else if constexpr (Bits < 32) {
      return from_digits(d0 - d2 - d3, d1 + d2);
    } else if constexpr (Bits < 64) {
      return from_digits(-d1 - d2, d0 + d1 - d3);
    } else {
      return from_digits(d3 - d0 - d1, d0 - d2 - d3);
    }
  }

  PAPILIO_KERNEL static Lazy from_digits(i64 low, i64 high) {
    high += low >> 32;
    return {u32(low), u32(high), i32(high >> 32)};
  }
};

/// Goldilocks for vectors, which have no carries. A lazy value is low + high f, in two signed 64-bit limbs.
/// Limbs enter a radix below 2^LimbBits in magnitude, `limb_bound` follows them through it, and each
/// butterfly asserts that they stay below `limb_limit`.
template <class Lane, int LimbBits = 34>
struct GoldilocksLimbs {
  using Value = Lane;
  /// A vector multiplier reads the low half of each word, so a twiddle keeps its high half ready.
  struct Twiddle {
    Twiddle() = default;
    PAPILIO_KERNEL Twiddle(Lane w) : low(w), high(top(w)) {}
    Lane low;
    Lane high;
  };
  struct Lazy {
    Lane low;
    Lane high;
  };
  static constexpr bool is_field = true;
  using Constants = GoldilocksConstants;

  PAPILIO_KERNEL explicit GoldilocksLimbs(const Constants& /*constants*/) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (& /*x*/)[R]) const {}
  PAPILIO_KERNEL Value combine(Value a, Value b) const { return product(a, b); }
  PAPILIO_KERNEL Value twiddle_of(Value x) const { return x; }
  PAPILIO_KERNEL Value as_twiddle(Value x) const { return x; }

  PAPILIO_KERNEL Lazy lift(Value x) const { return {bottom(x), top(x)}; }
  PAPILIO_KERNEL Lazy add(Lazy a, Lazy b) const { return {a.low + b.low, a.high + b.high}; }
  PAPILIO_KERNEL Lazy subtract(Lazy a, Lazy b) const { return {a.low - b.low, a.high - b.high}; }

  /// Adds 2^29 p = (2^61 + 2^29) + (2^61 - 2^30) f. Limbs below 2^61 - 2^31 in magnitude then lie in
  /// (0, 2^62), as `reduce` needs.
  PAPILIO_KERNEL Lazy lead(Lazy x) const {
    constexpr u64 count = u64{1} << 29;
    return add(x, {splat<Lane>(count + (count << 32)), splat<Lane>((count << 32) - 2 * count)});
  }

  PAPILIO_KERNEL Lazy multiply(Value x, Twiddle w) const {
    // The schoolbook product has digits d0 to d3, and is (d0 - d2 - d3) + (d1 + d2) f: limbs below 2^33.
    using kernel::detail::multiply_low_halves;
    const Lane x_top = top(x);
    const Lane first = multiply_low_halves(x, w.low);
    const Lane second = multiply_low_halves(x_top, w.low) + top(first);
    const Lane third = multiply_low_halves(x, w.high) + bottom(second);
    const Lane high = multiply_low_halves(x_top, w.high) + top(second) + top(third);
    return {bottom(first) - bottom(high) - top(high), bottom(third) + bottom(high)};
  }

  PAPILIO_KERNEL Value product(Value x, Twiddle w) const { return reduce(lead(multiply(x, w))); }

  /// For limbs in [0, 2^62). With high = h0 + h1 f, the value is h0 f + rest, where rest = h1 (f - 1) + low
  /// is below 2^63. So the sum wraps at most once, to a word below `rest`, which has room for the f - 1 that
  /// the wrap is worth.
  PAPILIO_KERNEL Value reduce(Lazy x) const {
    const Lane rest = kernel::detail::multiply_low_halves(top(x.high), wrap()) + x.low;
    const Lane sum = kernel::shift_left<32>(x.high) + rest;
    return kernel::blend(sum < rest, sum + wrap(), sum);
  }

  /// x + f - 1 is x - p modulo 2^64, which is the smaller word just where x >= p.
  PAPILIO_KERNEL Value canonical(Value x) const { return kernel::min(x, x + wrap()); }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    static_assert(limb_bound(N, K) < limb_limit);
    constexpr int bits = 192 / N * K;
    constexpr int rest = bits % 32;
    Lazy x = b;
    Lane both;
    if constexpr (needs_carry(N, K)) {
      // Each limb times 2^rest is cut at bit 32, and the part above moves up one power of f.
      const Lane above = kernel::detail::shift_right_signed<32 - rest>(b.high);
      const Lane low = kernel::detail::shift_left_low_half<rest>(b.low);
      const Lane high = kernel::detail::shift_left_low_half<rest>(b.high) +
                        kernel::detail::shift_right_signed<32 - rest>(b.low);
      x = {low - above, high + above};
      both = low + high;
    } else {
      if constexpr (rest > 0) x = {kernel::shift_left<rest>(b.low), kernel::shift_left<rest>(b.high)};
      both = x.low + x.high;
    }
    if constexpr (bits < 32) {
      b = subtract(a, x);
      a = add(a, x);
    } else if constexpr (bits < 64) {  // x f = -high + (low + high) f
      b = {a.low + x.high, a.high - both};
      a = {a.low - x.high, a.high + both};
    } else {  // x f^2 = -(low + high) + low f
      b = {a.low + both, a.high - x.low};
      a = {a.low - both, a.high + x.low};
    }
  }

 private:
  static constexpr double limb_limit = 0x1p61 - 0x1p31;

  /// Bounds the limbs, before `lead`, of outputs k and k + n / 2 of a transform of length n. A shift with its
  /// carries leaves in a limb 32 bits of its own and at most two carries, each below shifted / f + 1. A
  /// factor f or f^2 adds the two limbs together, which doubles the bound.
  PAPILIO_DETAIL_ANYWHERE static constexpr double limb_bound(int n, int k, bool carry) {
    const int bits = 192 / n * k;
    const double input = n == 2 ? double(u64{1} << LimbBits) : limb_bound(n / 2, k % (n / 4));
    const double shifted = input * double(u64{1} << bits % 32);
    const double rotated = carry ? 0x1p32 + 2 * (shifted * 0x1p-32 + 1) : shifted;
    return input + (bits < 32 ? rotated : 2 * rotated);
  }
  PAPILIO_DETAIL_ANYWHERE static constexpr double limb_bound(int n, int k) {
    return limb_bound(n, k, needs_carry(n, k));
  }
  /// A shift skips its carries where the limbs have room, and leave some to the levels that follow.
  PAPILIO_DETAIL_ANYWHERE static constexpr bool needs_carry(int n, int k) {
    return k > 0 && limb_bound(n, k, false) >= (n == 16 ? limb_limit : 0x1p56);
  }

  PAPILIO_KERNEL static Lane wrap() { return splat<Lane>(0xffffffff); }
  PAPILIO_KERNEL static Lane bottom(Lane x) { return x & wrap(); }
  PAPILIO_KERNEL static Lane top(Lane x) { return kernel::shift_right<32>(x); }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
