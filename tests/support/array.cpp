// Dense host arrays of any type.
#include "support/array.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace papilio::test {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);

/// IEEE binary16, from its definition.
class Half {
 public:
  Half() = default;

  explicit Half(Real value) {
    const Real magnitude = std::abs(value);
    if (magnitude < 65520) {
      const int exponent = magnitude < 0x1p-14L ? -14 : std::ilogb(magnitude);
      bits_ = ((exponent + 14) << 10) + std::lrint(std::ldexp(magnitude, 10 - exponent));
    } else {
      bits_ = std::isnan(value) ? 0x7e00 : 0x7c00;
    }
    if (std::signbit(value)) bits_ |= 0x8000;
  }

  explicit operator Real() const {
    const int exponent = (bits_ >> 10) & 31;
    const int fraction = bits_ & 1023;
    Real magnitude = exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (1U << exponent);
    if (exponent == 31) magnitude = fraction == 0 ? infinity : nan;
    return (bits_ & 0x8000) != 0 ? -magnitude : magnitude;
  }

 private:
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
    case Type::float16: return function(Half{});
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
  return with_type(part_of(type),
                   []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::max()); });
}

Real lowest(Type type) {
  if (!is_integer(type)) return -highest(type);
  return with_type(type, []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::lowest()); });
}

Real epsilon(Type type) {
  if (type == Type::float16) return 0x1p-10L;
  return part_of(type) == Type::float32 ? 0x1p-23L : 0x1p-52L;
}

Real min_normal(Type type) {
  if (type == Type::float16) return 0x1p-14L;
  return part_of(type) == Type::float32 ? 0x1p-126L : 0x1p-1022L;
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
