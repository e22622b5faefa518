// Plain arithmetic on canonical residues, modulo any number from 2 to 2^64.
#pragma once

#include "base/element.hpp"
#include "papilio/kernel/ring/ring.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::math {

inline namespace PAPILIO_TARGET {

/// high 2^64 + low modulo m, for high below m. This is the Moller-Granlund division by an invariant integer:
/// the reciprocal gives a quotient that is off by at most 1 either way, and two corrections follow.
PAPILIO_KERNEL u64 remainder(const WordModulus& m, u64 high, u64 low) {
  if (m.value == 0) return low;
  const u64 divisor = m.value << m.shift;
  high = high << m.shift | low >> 1 >> (63 - m.shift);
  low <<= m.shift;
  const auto estimate = kernel::detail::multiply_wide(m.reciprocal, high);
  const u64 fraction = estimate.low + low;
  u64 rest = low - (estimate.high + high + (fraction < low ? 2 : 1)) * divisor;
  rest += divisor & (0 - u64{rest > fraction});
  return (rest >= divisor ? rest - divisor : rest) >> m.shift;
}

PAPILIO_KERNEL u64 residue(const WordModulus& m, u64 x) { return x < m.value ? x : remainder(m, 0, x); }

PAPILIO_KERNEL u64 subtract(const WordModulus& m, u64 a, u64 b) {
  return a - b + (m.value & (0 - u64{a < b}));
}
PAPILIO_KERNEL u64 add(const WordModulus& m, u64 a, u64 b) {
  const u64 sum = a + b;
  return sum - (m.value & (0 - (u64{sum < a} | u64{sum >= m.value})));
}
/// For m up to 2^31: Barrett's reduction of one word, by floor((2^64 - 1) / m). The rest is below 2 m.
PAPILIO_KERNEL u32 multiply_small(const WordModulus& m, u32 a, u32 b) {
  const u64 product = u64{a} * b;
  const u64 reciprocal = (m.reciprocal >> 1 | u64{1} << 63) >> (63 - m.shift);
  const u32 rest = u32(product) - u32(kernel::detail::multiply_wide(product, reciprocal).high) * u32(m.value);
  return min(rest, rest - u32(m.value));
}
PAPILIO_KERNEL u64 multiply(const WordModulus& m, u64 a, u64 b) {
  if (m.shift > 32) return multiply_small(m, u32(a), u32(b));
  const auto [low, high] = kernel::detail::multiply_wide(a, b);
  return remainder(m, high, low);
}

/// A Word that has the residue of an integer element. It need not be canonical.
template <class Word>
PAPILIO_KERNEL Word read_word(const WordModulus& m, const void* data, Type type, i64 index) {
  const u64 word = read_as<u64, Type::uint64>(data, type, index);
  if (is_signed(type) && i64(word) < 0) return Word(subtract(m, 0, residue(m, 0 - word)));
  return Word(word == Word(word) ? word : residue(m, word));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
