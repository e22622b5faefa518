// Dense host arrays of any type.
#include "support/array.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace papilio::test {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);

/// A float of 16 bits with this many in its fraction, from IEEE 754's definition.
template <int Fraction>
class ShortFloat {
 public:
  ShortFloat() = default;

  explicit ShortFloat(Real value) {
    const Real magnitude = std::abs(value);
    if (magnitude < std::ldexp(2 - std::ldexp(0.5L, -Fraction), bias)) {
      const int exponent = magnitude == 0 ? 1 - bias : std::max(std::ilogb(magnitude), 1 - bias);
      bits_ = ((exponent + bias - 1) << Fraction) + std::lrint(std::ldexp(magnitude, Fraction - exponent));
    } else {
      bits_ = (special << Fraction) | (std::isnan(value) ? 1 << (Fraction - 1) : 0);
    }
    if (std::signbit(value)) bits_ |= 0x8000;
  }

  explicit operator Real() const {
    const int exponent = (bits_ >> Fraction) & special;
    const int fraction = bits_ & ((1 << Fraction) - 1);
    Real magnitude =
        std::ldexp(fraction + (exponent == 0 ? 0 : 1 << Fraction), std::max(exponent, 1) - bias - Fraction);
    if (exponent == special) magnitude = fraction == 0 ? infinity : nan;
    return (bits_ & 0x8000) != 0 ? -magnitude : magnitude;
  }

 private:
  /// The exponent field of infinities and NaNs.
  static constexpr int special = (1 << (15 - Fraction)) - 1;
  static constexpr int bias = special / 2;

  std::uint16_t bits_;
};

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
auto with_type(Type type, Function function) {
  switch (type) {
    case Type::boolean: return function(bool{});
    case Type::int8: return function(std::int8_t{});
    case Type::int16: return function(std::int16_t{});
    case Type::int32: return function(std::int32_t{});
    case Type::int64: return function(std::int64_t{});
    case Type::uint8: return function(std::uint8_t{});
    case Type::uint16: return function(std::uint16_t{});
    case Type::uint32: return function(std::uint32_t{});
    case Type::uint64: return function(std::uint64_t{});
    case Type::float16: return function(ShortFloat<10>{});
    case Type::bfloat16: return function(ShortFloat<7>{});
    case Type::float32: return function(float{});
    case Type::float64: return function(double{});
    default: throw std::invalid_argument("test arrays have no values of type " + std::string(name_of(type)));
  }
}

}  // namespace

Array::Array(Type type, const Extents& shape) : layout_(type, shape), bytes_(size() * size_of(type)) {}

Array::Array(Type type, const Extents& shape, const std::vector<Real>& values) : Array(type, shape) {
  for (std::int64_t index = 0; index < size(); ++index) set_complex(index, values.at(index));
}

Array Array::of(Type type, const std::vector<Real>& values) { return {type, {std::ssize(values)}, values}; }

Real Array::at(std::int64_t index) const {
  return with_type(type(), [&](auto cell) {
    std::memcpy(&cell, &bytes_[index * sizeof cell], sizeof cell);
    return static_cast<Real>(cell);
  });
}

void Array::set(std::int64_t index, Real value) {
  with_type(type(), [&](auto cell) {
    cell = static_cast<decltype(cell)>(value);
    std::memcpy(&bytes_[index * sizeof cell], &cell, sizeof cell);
  });
}

Complex Array::complex_at(std::int64_t index) const {
  if (type() == Type::complex64) return reinterpret_cast<const std::complex<float>*>(bytes_.data())[index];
  if (type() == Type::complex128) return reinterpret_cast<const std::complex<double>*>(bytes_.data())[index];
  return at(index);
}

void Array::set_complex(std::int64_t index, Complex value) {
  if (type() == Type::complex64) {
    reinterpret_cast<std::complex<float>*>(bytes_.data())[index] = value;
  } else if (type() == Type::complex128) {
    reinterpret_cast<std::complex<double>*>(bytes_.data())[index] = value;
  } else {
    set(index, value.real());
  }
}

std::vector<Real> Array::values() const {
  std::vector<Real> result(size());
  for (std::int64_t index = 0; index < size(); ++index) result[index] = at(index);
  return result;
}

std::span<std::uint64_t> Array::words() {
  return {reinterpret_cast<std::uint64_t*>(bytes_.data()), bytes_.size() / sizeof(std::uint64_t)};
}

std::span<const std::uint64_t> Array::words() const {
  return {reinterpret_cast<const std::uint64_t*>(bytes_.data()), bytes_.size() / sizeof(std::uint64_t)};
}

Array Array::times(Real factor) const {
  Array result(type(), shape());
  for (std::int64_t index = 0; index < size(); ++index) result.set_complex(index, complex_at(index) * factor);
  return result;
}

Type part_of(Type type) {
  if (!is_complex(type)) return type;
  return type == Type::complex64 ? Type::float32 : Type::float64;
}

Real highest(Type type) {
  if (type == Type::float16) return 65504;
  if (type == Type::bfloat16) return 0x1.fep127L;
  return with_type(part_of(type),
                   []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::max()); });
}

Real lowest(Type type) {
  if (!is_integer(type)) return -highest(type);
  return with_type(type, []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::lowest()); });
}

Real epsilon(Type type) {
  if (type == Type::float16) return 0x1p-10L;
  if (type == Type::bfloat16) return 0x1p-7L;
  return part_of(type) == Type::float32 ? 0x1p-23L : 0x1p-52L;
}

Real min_normal(Type type) {
  if (type == Type::float16) return 0x1p-14L;
  return part_of(type) == Type::float64 ? 0x1p-1022L : 0x1p-126L;
}

Real rounded(Real value, Type type) {
  if (is_integer(type)) return value;
  return with_type(part_of(type), [&]<class T>(T) { return static_cast<Real>(static_cast<T>(value)); });
}

Extents position_of(std::int64_t index, const Extents& shape) {
  Extents position = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return position;
}

std::string to_string(const Extents& extents) {
  std::string text = "(";
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += std::to_string(extents[axis]);
  }
  return text + ")";
}

std::string to_string(const Layout& layout) {
  const std::string text = std::string(name_of(layout.type())) + " " + to_string(layout.shape());
  return layout.is_dense() ? text : text + " with strides " + to_string(layout.strides());
}

}  // namespace papilio::test
