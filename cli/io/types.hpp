// Goes from an element type known at run time to its kind and its C++ type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "papilio/kernel/half.hpp"
#include "papilio/layout.hpp"

namespace papilio::io {

/// NumPy's letter: b, i, u, f or c.
constexpr char kind_of(Type type) {
  if (type == Type::boolean) return 'b';
  if (type <= Type::int64) return 'i';
  if (type <= Type::uint64) return 'u';
  return type <= Type::float64 ? 'f' : 'c';
}

constexpr bool is_integer(Type type) { return kind_of(type) == 'i' || kind_of(type) == 'u'; }

/// The type of a complex number's parts, and any other type itself.
constexpr Type real_part_of(Type type) {
  if (kind_of(type) != 'c') return type;
  return type == Type::complex64 ? Type::float32 : Type::float64;
}

/// The value in a type that the standard library knows.
template <class T>
auto widen(T value) {
  return static_cast<std::conditional_t<std::is_same_v<T, kernel::Half>, float, T>>(value);
}

/// The first type that passes the test.
template <class Test>
std::optional<Type> find_type(const Test& test) {
  for (int code = static_cast<int>(Type::boolean); code <= static_cast<int>(Type::complex128); ++code) {
    if (const auto type = static_cast<Type>(code); test(type)) return type;
  }
  return std::nullopt;
}

/// Calls `function` with a zero of the type.
template <class Function>
void visit_integer(Type type, const Function& function) {
  switch (type) {
    case Type::int8: return function(std::int8_t{});
    case Type::int16: return function(std::int16_t{});
    case Type::int32: return function(std::int32_t{});
    case Type::int64: return function(std::int64_t{});
    case Type::uint8: return function(std::uint8_t{});
    case Type::uint16: return function(std::uint16_t{});
    case Type::uint32: return function(std::uint32_t{});
    case Type::uint64: return function(std::uint64_t{});
    default: throw Error(ErrorCode::invalid_type, std::string(name_of(type)) + " is not an integer type");
  }
}

/// The same for real floats too. A Boolean is a byte.
template <class Function>
void visit_real(Type type, const Function& function) {
  if (type == Type::float16) return function(kernel::Half{});
  if (type == Type::float32) return function(float{});
  if (type == Type::float64) return function(double{});
  visit_integer(type == Type::boolean ? Type::uint8 : type, function);
}

}  // namespace papilio::io
