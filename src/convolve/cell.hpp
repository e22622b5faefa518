// Reading and writing the cells of a convolution's arrays, as real or complex numbers.
#pragma once

#include "base/element.hpp"
#include "papilio/kernel/half.hpp"
#include "ring/complex.hpp"

namespace papilio::math {

inline constexpr double greatest_double = 0x1.fffffffffffffp1023;

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL double infinity() { return kernel::detail::bit_cast<double>(u64{0x7ff} << 52); }
PAPILIO_KERNEL double not_a_number() { return kernel::detail::bit_cast<double>(u64{0xfff} << 51); }

/// The limits of a floating-point type's range. All are 0 for an integer type.
struct Range {
  double min_normal;
  /// A number of a wider type rounds to a normal one from `floor` on, and to infinity from `ceiling` on.
  double floor;
  double greatest;
  double ceiling;
};

PAPILIO_KERNEL Range range_of(Type type) {
  switch (part_of(type)) {
    case Type::float16: return {0x1p-14, 0x1p-14 - 0x1p-25, 65504, 65520};
    case Type::bfloat16: return {0x1p-126, 0x1p-126 - 0x1p-134, 0x1p128 - 0x1p120, 0x1p128 - 0x1p119};
    case Type::float32: return {0x1p-126, 0x1p-126 - 0x1p-150, 0x1p128 - 0x1p104, 0x1p128 - 0x1p103};
    case Type::float64: return {0x1p-1022, 0x1p-1022, greatest_double, infinity()};
    default: return {};
  }
}

/// Gives x, or a zero of its sign where |x| is under `floor`.
template <class Lane>
PAPILIO_KERNEL Lane flushed(Lane x, Lane floor) {
  return kernel::blend(kernel::abs(x) < floor, x * splat<Lane>(0), x);
}

/// Whether a type's numbers reach as low as those of the type in which sums are taken.
PAPILIO_KERNEL constexpr bool shares_range(Type type, Type working) {
  return (type == Type::bfloat16 ? Type::float32 : part_of(type)) == working;
}

PAPILIO_KERNEL float read_short_float(const char* cell, Type type) {
  const unsigned short bits = *reinterpret_cast<const unsigned short*>(cell);
  return type == Type::bfloat16 ? kernel::detail::bfloat_to_float(bits) : kernel::detail::half_to_float(bits);
}

/// Reads a cell of any type that is not complex.
template <class Real>
PAPILIO_KERNEL Real read_real(const char* cell, Type type) {
  if (!is_short_float(type)) return read_as<Real>(cell, type, 0);
  return read_short_float(cell, type);
}

/// Writes a cell of a float type, rounded to nearest.
template <class Real>
PAPILIO_KERNEL void write_real(char* cell, Type type, Real value) {
  if (type == Type::float16) {
    *reinterpret_cast<unsigned short*>(cell) = kernel::detail::narrow<kernel::Rounding::nearest>(value);
  } else if (type == Type::bfloat16) {
    *reinterpret_cast<unsigned short*>(cell) = kernel::detail::nearest_bfloat(value);
  } else if (type == Type::float32) {
    *reinterpret_cast<float*>(cell) = float(value);
  } else {
    *reinterpret_cast<double*>(cell) = double(value);
  }
}

/// Reads a cell of a float or a complex type.
PAPILIO_KERNEL Complex<double> read_float_cell(const char* cell, Type type) {
  const auto* const floats = reinterpret_cast<const float*>(cell);
  const auto* const doubles = reinterpret_cast<const double*>(cell);
  if (part_of(type) == Type::float32) return {floats[0], is_complex(type) ? floats[1] : 0};
  if (part_of(type) == Type::float64) return {doubles[0], is_complex(type) ? doubles[1] : 0};
  return {read_short_float(cell, type), 0};
}

PAPILIO_DETAIL_ONCE Complex<double> read_cell(const char* cell, Type type, bool flushes) {
  if (is_integer(type)) return {read_as<double>(cell, type, 0), 0};
  const Complex<double> x = read_float_cell(cell, type);
  if (!flushes) return x;
  const double floor = range_of(type).min_normal;
  return {flushed(x.re, floor), flushed(x.im, floor)};
}

PAPILIO_DETAIL_ONCE void write_cell(char* cell, Type type, Complex<double> x, bool flushes) {
  if (flushes) x = {flushed(x.re, range_of(type).floor), flushed(x.im, range_of(type).floor)};
  write_real(cell, part_of(type), x.re);
  if (is_complex(type)) write_real(cell + part_bytes(type), part_of(type), x.im);
}

PAPILIO_KERNEL bool is_finite_cell(const char* cell, Type type) {
  const Complex<double> x = read_float_cell(cell, type);
  return is_finite(x.re) && is_finite(x.im);
}

/// The factor by which a transform scales an input, called its lift. An input with the working type's range
/// is scaled by 1 / epsilon, which makes every subnormal a normal number, whose rounding errors are relative.
PAPILIO_KERNEL constexpr double lift_of(Type input, Type working) {
  if (!shares_range(input, working)) return 1;
  return working == Type::float32 ? 0x1p23 : 0x1p52;
}

/// Direct sums multiply their weights by L = 1 / epsilon^2 and divide the total by L, so that a sum of
/// subnormal products is rounded only once.
///
/// Let d be the least subnormal. A lifted product that still underflows is off by at most d / 2, so n of them
/// put at most n d / (2 L) into the total. While n < 1 / epsilon that is under epsilon d / 2: a relative
/// error of epsilon in any sum of d / 2 or more. Smaller sums round to zero.
PAPILIO_KERNEL constexpr double product_lift(Type working) {
  return lift_of(working, working) * lift_of(working, working);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
