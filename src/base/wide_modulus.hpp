// Plain arithmetic on canonical residues, modulo an odd number from 2^62 to 2^255.
#pragma once

#include "base/modulus.hpp"

namespace papilio::math {

/// A 256-bit number, with its least significant part first.
struct alignas(16) WideWord {
  u32 parts[8];
};

struct WideModulus {
  WideWord value;
  /// value 2^shift, which has the top bit set.
  WideWord raised;
  /// 2^512 modulo the value.
  WideWord square;
  /// -1 / value, modulo 2^64.
  u64 inverse;
  int shift;
};

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL bool is_zero(const WideWord& x) {
  u32 all = 0;
  static_for<8>([&](int i) PAPILIO_INLINE { all |= x.parts[i]; });
  return all == 0;
}

PAPILIO_KERNEL WideWord subtract_unless_less(WideWord x, const WideWord& m) {
  WideWord difference = x;
  const bool less = kernel::detail::subtract_row(difference.parts, m.parts) != 0;
  static_for<8>([&](int i) PAPILIO_INLINE { x.parts[i] = less ? x.parts[i] : difference.parts[i]; });
  return x;
}

PAPILIO_KERNEL WideWord add(const WideModulus& m, WideWord a, const WideWord& b) {
  kernel::detail::add_row(a.parts, b.parts);
  return subtract_unless_less(a, m.value);
}

PAPILIO_KERNEL WideWord subtract(const WideModulus& m, WideWord a, const WideWord& b) {
  const u32 mask = kernel::detail::subtract_row(a.parts, b.parts);
  WideWord correction;
  static_for<8>([&](int i) PAPILIO_INLINE { correction.parts[i] = m.value.parts[i] & mask; });
  kernel::detail::add_row(a.parts, correction.parts);
  return a;
}

/// Reduces any 256-bit numbers, by binary long division. That is slow, but its code is small, and inputs are
/// seldom out of range.
template <int Count>
PAPILIO_DETAIL_LONG void reduce_all(const WideModulus& m, WideWord (&x)[Count]) {
  bool canonical = true;
  static_for<Count>([&](int i) PAPILIO_INLINE {
    WideWord difference = x[i];
    canonical &= kernel::detail::subtract_row(difference.parts, m.value.parts) != 0;
  });
  WideWord multiple = m.raised;
  for (int left = canonical ? -1 : m.shift; left >= 0; --left) {
    static_for<Count>([&](int i) PAPILIO_INLINE { x[i] = subtract_unless_less(x[i], multiple); });
    static_for<8>([&](int i) PAPILIO_INLINE {
      multiple.parts[i] =
          kernel::detail::funnel_left(multiple.parts[i], i < 7 ? multiple.parts[(i + 1) % 8] : 0, 31);
    });
  }
}

PAPILIO_KERNEL WideWord residue(const WideModulus& m, const WideWord& x) {
  WideWord one[1] = {x};
  reduce_all(m, one);
  return one[0];
}

// Montgomery's product, operand by operand (CIOS). In base B, each round adds a word of x times w, then the
// multiple of m that clears the lowest word, and divides by B. A sum below 2 m stays so, since (2 m + (B - 1)
// m + (B - 1) m) / B = 2 m. Within a round it takes one more word.

PAPILIO_KERNEL WideWord montgomery_rounds_64(const WideModulus& m, const WideWord& x, const WideWord& w) {
  struct Words {
    u64 of[4];
  };
  using kernel::detail::bit_cast;
  u64 sum[5] = {};
  const auto add_product = [&](const Words& a, u64 b) PAPILIO_INLINE {
    u64 carry = 0;
    static_for<4>([&](int j) PAPILIO_INLINE {
      const auto [low, high] = kernel::detail::multiply_wide(a.of[j], b);
      const u64 part = low + sum[j];
      sum[j] = part + carry;
      carry = high + u64{part < low} + u64{sum[j] < part};
    });
    sum[4] += carry;
  };
  static_for<4>([&](int i) PAPILIO_INLINE {
    add_product(bit_cast<Words>(w), bit_cast<Words>(x).of[i]);
    add_product(bit_cast<Words>(m.value), sum[0] * m.inverse);
    static_for<5>([&](int j) PAPILIO_INLINE { sum[j] = j < 4 ? sum[(j + 1) % 5] : 0; });
  });
  return bit_cast<WideWord>(Words{{sum[0], sum[1], sum[2], sum[3]}});
}

/// The rounds for a 32-bit multiplier. The sum is low + high 2^32, so that every 64-bit product is added to
/// an aligned pair of words in one of the two. After a round they swap roles, and the second word of `low` is
/// left over.
PAPILIO_KERNEL WideWord montgomery_rounds_32(const WideModulus& m, const WideWord& x, const WideWord& w) {
  using kernel::detail::multiply_add_row;
  u32 low[8] = {};
  u32 high[8] = {};
  u32 left_over = 0;
  PAPILIO_UNROLL
  for (int round = 0; round < 8; ++round) {
    const u32 part = x.parts[round];
    multiply_add_row(low[0], left_over, high, w.parts + 1, part);
    multiply_add_row(low, w.parts, part, high[7]);
    const u32 count = low[0] * u32(m.inverse);
    u32 never = 0;
    multiply_add_row(high, m.value.parts + 1, count, never);
    multiply_add_row(low, m.value.parts, count, high[7]);
    left_over = low[1];
    static_for<8>([&](int j) PAPILIO_INLINE {
      const u32 next = j < 6 ? low[(j + 2) % 8] : 0;
      low[j] = high[j];
      high[j] = next;
    });
  }
  WideWord sum{{left_over, high[0], high[1], high[2], high[3], high[4], high[5], 0}};
  kernel::detail::add_row(sum.parts, low);
  return sum;
}

/// The canonical residue of x w / 2^256, for any x and for w below m.
PAPILIO_DETAIL_LONG WideWord montgomery_product(const WideModulus& m, const WideWord& x, const WideWord& w) {
  if constexpr (kernel::detail::has_wide_multiplier) {
    return subtract_unless_less(montgomery_rounds_64(m, x, w), m.value);
  } else {
    return subtract_unless_less(montgomery_rounds_32(m, x, w), m.value);
  }
}

PAPILIO_KERNEL WideWord multiply(const WideModulus& m, const WideWord& a, const WideWord& b) {
  return montgomery_product(m, a, montgomery_product(m, b, m.square));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
