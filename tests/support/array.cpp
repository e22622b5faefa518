// Dense host arrays of any type.
#include "support/array.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>

namespace papilio::test {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);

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
    case Type::float32: return function(float{});
    case Type::float64: return function(double{});
    default: throw std::invalid_argument("test arrays have no values of type " + std::string(name_of(type)));
  }
}

}  // namespace

Array::Array(Type type, const Extents& shape) : layout_(type, shape), bytes_(size() * size_of(type)) {}

Array::Array(Type type, const Extents& shape, const std::vector<Real>& values) : Array(type, shape) {
  for (std::int64_t index = 0; index < size(); ++index) set(index, values.at(index));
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

bool is_float(Type type) { return type == Type::float32 || type == Type::float64; }

Real lowest(Type type) {
  return with_type(type, []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::lowest()); });
}

Real highest(Type type) {
  return with_type(type, []<class T>(T) { return static_cast<Real>(std::numeric_limits<T>::max()); });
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
