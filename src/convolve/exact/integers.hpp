// Exact integers: reading those that no double holds, and writing a sum to a cell if it fits.
#pragma once

#include "convolve/exact/rounding.hpp"
#include "convolve/job.hpp"

namespace papilio::math::exact {

/// A finite number: its magnitude times 2^exponent, with a sign.
struct Term {
  u64 magnitude;
  int exponent;
  bool negative;
};

/// The most 64-bit words in a cell of the result. Their 191 bits hold a sum of 2^63 products of 128 bits.
inline constexpr int max_limbs = 3;

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL Term term_of(double x) {
  const u64 bits = bits_of(x);
  const int biased = int(bits >> 52) & 0x7ff;
  return {(bits & ~(sign_bit | exponent_bits)) | u64{biased > 0} << 52, max(biased, 1) - 1075,
          (bits & sign_bit) != 0};
}

PAPILIO_KERNEL Term read_integer(const char* cell, Type type) {
  const u64 word = read_as<u64>(cell, type, 0);
  const bool negative = is_signed(type) && i64(word) < 0;
  return {negative ? 0 - word : word, 0, negative};
}

/// An integer less the double that is nearest to it: the error of adding its two halves, by TwoSum.
PAPILIO_KERNEL double rest_of(const Term& integer) {
  const double rest =
      two_sum(double(u32(integer.magnitude >> 32)) * 0x1p32, double(u32(integer.magnitude))).tail;
  return integer.negative ? -rest : rest;
}

PAPILIO_KERNEL Target target_of(const Convolution& job) {
  return job.rounds_to_integer ? integer_target(job.rounding)
                               : target_of(job.result.type, job.rounding, job.flushes);
}

/// A sum of doubles that are integers, in `max_limbs` words of two's complement.
class IntegerSum {
 public:
  PAPILIO_KERNEL void add(double x) {
    if (kernel::abs(x) < 0x1p63) {
      const i64 small = i64(x);
      return add({u64(small), u64(small >> 63), u64(small >> 63)}, 0);
    }
    const Term term = term_of(x);
    const u64 flip = term.negative ? ~u64{0} : 0;
    u64 addend[max_limbs];
    PAPILIO_UNROLL
    for (int i = 0; i < max_limbs; ++i) {
      const int shift = term.exponent - 64 * i;
      const u64 word = shift <= -64 || shift >= 64 ? 0
                       : shift < 0                 ? term.magnitude >> -shift
                                                   : term.magnitude << shift;
      addend[i] = word ^ flip;
    }
    add(addend, flip & 1);
  }

  /// Writes the sum as the result's integer type or as its limbs, and returns whether it fits.
  PAPILIO_KERNEL bool write(const Convolution& job, char* cell) const {
    if (job.limbs == 0) return write(job.result.type, cell);
    bool fits = true;
    PAPILIO_UNROLL
    for (int i = 0; i < max_limbs; ++i) {
      if (i < job.limbs) *reinterpret_cast<u64*>(cell + i * job.limb_stride) = words_[i];
      if (i >= job.limbs && i > 0) fits = fits && words_[i] == u64(i64(words_[i - 1]) >> 63);
    }
    return fits;
  }

  PAPILIO_KERNEL bool write(Type type, char* cell) const {
    switch (type) {
      case Type::int8: return write_as<signed char>(cell);
      case Type::int16: return write_as<short>(cell);
      case Type::int32: return write_as<i32>(cell);
      case Type::int64: return write_as<i64>(cell);
      case Type::uint8: return write_as<unsigned char>(cell);
      case Type::uint16: return write_as<unsigned short>(cell);
      case Type::uint32: return write_as<u32>(cell);
      default: return write_as<u64>(cell);
    }
  }

  /// Writes the nearer end of the type's range in place of a sum that lies outside it, and then returns
  /// false.
  PAPILIO_KERNEL bool write_saturated(Type type, char* cell) const {
    if (write(type, cell)) return true;
    const u64 max = ~u64{0} >> (64 - value_bits(type));
    const bool is_negative = i64(words_[max_limbs - 1]) < 0;
    of(i64(!is_negative ? max : is_signed(type) ? ~max : 0)).write(type, cell);
    return false;
  }

  PAPILIO_KERNEL static IntegerSum of(const u64* limbs) {
    IntegerSum sum;
    PAPILIO_UNROLL
    for (int i = 0; i < max_limbs; ++i) sum.words_[i] = limbs[i];
    return sum;
  }

  PAPILIO_KERNEL static IntegerSum of(i64 value) {
    IntegerSum sum;
    sum.words_[0] = u64(value);
    sum.words_[1] = sum.words_[2] = u64(value >> 63);
    return sum;
  }

 private:
  PAPILIO_KERNEL void add(const u64 (&addend)[max_limbs], u64 carry) {
    PAPILIO_UNROLL
    for (int i = 0; i < max_limbs; ++i) {
      const u64 partial = addend[i] + carry;
      words_[i] += partial;
      carry = u64{partial < carry} + u64{words_[i] < partial};
    }
  }

  template <class T>
  PAPILIO_KERNEL bool write_as(char* cell) const {
    const T value = T(words_[0]);
    *reinterpret_cast<T*>(cell) = value;
    const u64 sign = T(-1) < T(1) && i64(words_[0]) < 0 ? ~u64{0} : 0;
    return u64(value) == words_[0] && words_[1] == sign && words_[2] == sign;
  }

  u64 words_[max_limbs] = {0, 0, 0};
};

/// Writes one part of a cell from the sum of `limb(k)` 2^(k Bits + exponent), for k below `end - first`. The
/// limbs are as `rounded_limbs` needs them. `non_finite` is the sum of the terms that are not finite, and
/// takes the place of the others unless it is 0. Returns false if an integer does not fit.
template <int Bits, class Limb>
PAPILIO_KERNEL bool write_limbs(const Convolution& job, char* cell, int part, int first, int end, Limb limb,
                                int exponent, const double& non_finite) {
  if (is_integer(job.result.type)) {
    IntegerSum sum;
    PAPILIO_DETAIL_ROLLED
    for (int k = 0; k < end - first; ++k)
      sum.add(limb(k) * kernel::detail::power_of_two<double>(exponent + Bits * k));
    return sum.write(job, cell);
  }
  double value = non_finite;
  if (value == 0 && first < end)
    value = rounded_limbs<Bits, 0>(end - first, limb, exponent, 0, target_of(job));
  write_number(cell + part * part_bytes(job.result.type), part_of(job.result.type), value);
  return true;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
