// Traits of element types, and reading elements whose type is a value and not a template argument.
#pragma once

#include "papilio/kernel/ring/lane.hpp"
#include "papilio/type.hpp"

namespace papilio::math {

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL constexpr bool is_signed(Type type) { return type >= Type::int8 && type <= Type::int64; }
PAPILIO_KERNEL constexpr bool is_integer(Type type) { return type <= Type::uint64; }
PAPILIO_KERNEL constexpr bool is_complex(Type type) {
  return type == Type::complex64 || type == Type::complex128;
}
PAPILIO_KERNEL constexpr bool is_short_float(Type type) {
  return type == Type::float16 || type == Type::bfloat16;
}

/// The type of a complex number's parts, or the type itself.
PAPILIO_KERNEL constexpr Type part_of(Type type) {
  return type == Type::complex64 ? Type::float32 : type == Type::complex128 ? Type::float64 : type;
}

/// Bytes from a complex number to its imaginary part.
PAPILIO_KERNEL constexpr int part_bytes(Type type) { return type == Type::complex64 ? 4 : 8; }

template <class Real>
inline constexpr Type real_type = sizeof(Real) == 4 ? Type::float32 : Type::float64;
template <class Real>
inline constexpr Type complex_type = sizeof(Real) == 4 ? Type::complex64 : Type::complex128;

/// The bits of an integer type, apart from a sign.
PAPILIO_KERNEL constexpr int value_bits(Type type) {
  return is_signed(type) ? (8 << (int(type) - int(Type::int8))) - 1 : 8 << (int(type) - int(Type::uint8));
}

/// Returns `choose(Constant<type>{})`, for a type up to `Last`, or for bfloat16 if those include float16. A
/// loop inside `choose` then has no branch on the type.
template <Type Last = Type::float64, class Choose>
PAPILIO_KERNEL auto for_type(Type type, Choose choose) {
  if constexpr (Last == Type::float16) {
    if (type == Type::bfloat16) return choose(Constant<int(Type::bfloat16)>{});
  }
  if constexpr (Last > Type::boolean) {
    if (type != Last) return for_type<static_cast<Type>(int(Last) - 1)>(type, choose);
  }
  return choose(Constant<int(Last)>{});
}

/// Reads a Boolean, integer, float32 or float64 element. Any non-zero byte is a true Boolean. A kernel that
/// names an earlier `Last` type has no code for doubles.
template <class T, Type Last = Type::float64>
PAPILIO_KERNEL T read_as(const void* data, Type type, i64 index) {
  switch (type) {
    case Type::boolean: return T(static_cast<const unsigned char*>(data)[index] != 0);
    case Type::int8: return T(i32{static_cast<const signed char*>(data)[index]});
    case Type::int16: return T(static_cast<const short*>(data)[index]);
    case Type::int32: return T(static_cast<const i32*>(data)[index]);
    case Type::int64: return T(static_cast<const i64*>(data)[index]);
    case Type::uint8: return T(static_cast<const unsigned char*>(data)[index]);
    case Type::uint16: return T(static_cast<const unsigned short*>(data)[index]);
    case Type::uint32: return T(static_cast<const u32*>(data)[index]);
    case Type::uint64: return T(static_cast<const u64*>(data)[index]);
    case Type::float32: return T(static_cast<const float*>(data)[index]);
    default:
      return T(
          static_cast<const kernel::detail::Conditional<Last == Type::float64, double, float>*>(data)[index]);
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
