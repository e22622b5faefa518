// Exact sums of integer products, and their one conversion to a result type.
#pragma once

#include "math/direct.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::math {
inline namespace PAPILIO_TARGET {

/// 192 bits in two's complement, which hold 2^63 products of 64-bit integers.
struct IntegerSum {
  u64 words[3] = {0, 0, 0};

  PAPILIO_KERNEL static IntegerSum of(i64 value) {
    return {{u64(value), u64(value >> 63), u64(value >> 63)}};
  }

  PAPILIO_KERNEL void add(kernel::detail::Wide magnitude, bool negative) {
    const u64 flip = negative ? ~u64{0} : 0;
    const u64 addend[3] = {magnitude.low ^ flip, magnitude.high ^ flip, flip};
    u64 carry = negative ? 1 : 0;
    PAPILIO_UNROLL
    for (int i = 0; i < 3; ++i) {
      const u64 partial = addend[i] + carry;
      words[i] += partial;
      carry = u64{partial < carry} + u64{words[i] < partial};
    }
  }

  /// Rounded once, to the nearest T.
  template <class T>
  PAPILIO_KERNEL T rounded() const {
    IntegerSum size = *this;
    T scale = 1;
    if (i64(words[2]) < 0) {
      size = {{~words[0], ~words[1], ~words[2]}};
      size.add({1, 0}, false);
      scale = -1;
    }
    // Bytes that are shifted out leave a sticky bit, under the 57 or more bits that stay.
    u64* const word = size.words;
    while ((word[1] | word[2]) != 0) {
      word[0] = word[0] >> 8 | word[1] << 56 | u64{(word[0] & 0xff) != 0};
      word[1] = word[1] >> 8 | word[2] << 56;
      word[2] >>= 8;
      scale *= 256;
    }
    return T(word[0]) * scale;
  }

  /// Returns false where an integer type does not hold the sum.
  PAPILIO_KERNEL bool write(char* cell, Type type) const {
    switch (type) {
      case Type::int8: return write_integer<signed char>(cell);
      case Type::int16: return write_integer<short>(cell);
      case Type::int32: return write_integer<i32>(cell);
      case Type::int64: return write_integer<i64>(cell);
      case Type::uint8: return write_integer<unsigned char>(cell);
      case Type::uint16: return write_integer<unsigned short>(cell);
      case Type::uint32: return write_integer<u32>(cell);
      case Type::uint64: return write_integer<u64>(cell);
      default:
        // A sum that a double must round is beyond the range of float16.
        write_cell(cell, type, {part_of(type) == Type::float32 ? rounded<float>() : rounded<double>(), 0},
                   false);
        return true;
    }
  }

 private:
  template <class T>
  PAPILIO_KERNEL bool write_integer(char* cell) const {
    const T value = T(words[0]);
    *reinterpret_cast<T*>(cell) = value;
    const u64 sign = T(-1) < T(1) && i64(words[0]) < 0 ? ~u64{0} : 0;
    return u64(value) == words[0] && words[1] == sign && words[2] == sign;
  }
};

PAPILIO_KERNEL Whole read_whole(const char* cell, Type type) {
  const u64 word = read_as<u64>(cell, type, 0);
  const bool negative = is_signed(type) && i64(word) < 0;
  return {negative ? 0 - word : word, negative};
}

/// Writes one cell of the convolution of two integer arrays. Returns false if it does not fit.
PAPILIO_KERNEL bool write_integer_cell(const Convolution& job, const Index& at) {
  IntegerSum sum;
  for_each_term(job, at, [&](const char* signal, const char* filter) PAPILIO_INLINE {
    const Whole a = signal == nullptr ? job.whole_fill : read_whole(signal, job.signal.type);
    const Whole b = read_whole(filter, job.filter.type);
    sum.add(kernel::detail::multiply_wide(a.magnitude, b.magnitude), a.negative != b.negative);
    return true;
  });
  return sum.write(result_cell(job, at), job.result.type);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
