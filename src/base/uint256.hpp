// Arithmetic on Uint256, modulo 2^256.
#pragma once

#include <compare>
#include <ostream>

#include "base/numbers.hpp"
#include "papilio/field.hpp"

namespace papilio {

std::strong_ordering operator<=>(const Uint256& a, const Uint256& b);
Uint256 operator+(const Uint256& a, const Uint256& b);
Uint256 operator-(const Uint256& a, const Uint256& b);
/// Both shifts take counts below 256.
Uint256 operator<<(const Uint256& a, int bits);
Uint256 operator>>(const Uint256& a, int bits);

int bit_width(const Uint256& a);
/// The number must not be 0.
int trailing_zeros(const Uint256& a);
/// Divides `a` in place, and returns the remainder.
u64 divide(Uint256& a, u64 divisor);

inline std::ostream& operator<<(std::ostream& stream, const Uint256& a) { return stream << a.to_string(); }

}  // namespace papilio
