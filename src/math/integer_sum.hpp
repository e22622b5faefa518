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

  /// Writes the sum as `type`, an integer or float type. Returns false where an integer does not fit.
  PAPILIO_KERNEL bool write(void* data, Type type, i64 index) const {
    switch (type) {
      case Type::int8: return write_integer<signed char>(data, index);
      case Type::int16: return write_integer<short>(data, index);
      case Type::int32: return write_integer<i32>(data, index);
      case Type::int64: return write_integer<i64>(data, index);
      case Type::uint8: return write_integer<unsigned char>(data, index);
      case Type::uint16: return write_integer<unsigned short>(data, index);
      case Type::uint32: return write_integer<u32>(data, index);
      case Type::uint64: return write_integer<u64>(data, index);
      case Type::float32: static_cast<float*>(data)[index] = rounded<float>(); return true;
      default: static_cast<double*>(data)[index] = rounded<double>(); return true;
    }
  }

 private:
  template <class T>
  PAPILIO_KERNEL bool write_integer(void* data, i64 index) const {
    const T value = T(words[0]);
    static_cast<T*>(data)[index] = value;
    const u64 sign = T(-1) < T(1) && i64(words[0]) < 0 ? ~u64{0} : 0;
    return u64(value) == words[0] && words[1] == sign && words[2] == sign;
  }
};

/// Writes one cell of the convolution of two integer arrays. Returns false if it does not fit.
PAPILIO_KERNEL bool write_integer_cell(const Convolution& job, i64 y, i64 x) {
  IntegerSum sum;
  for_each_term(job, y, x, [&](i64 in_signal, i64 in_filter) PAPILIO_INLINE {
    const u64 a = read_as<u64>(job.signal.data, job.signal.type, in_signal);
    const u64 b = read_as<u64>(job.filter.data, job.filter.type, in_filter);
    const bool a_negative = is_signed(job.signal.type) && i64(a) < 0;
    const bool b_negative = is_signed(job.filter.type) && i64(b) < 0;
    sum.add(kernel::detail::multiply_wide(a_negative ? 0 - a : a, b_negative ? 0 - b : b),
            a_negative != b_negative);
    return true;
  });
  return sum.write(job.result.data, job.result.type, y * job.result.stride[0] + x * job.result.stride[1]);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
