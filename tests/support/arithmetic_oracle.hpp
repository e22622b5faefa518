// The right results of arithmetic on arrays of elements and of polynomials. Inputs broadcast as in NumPy.
#pragma once

#include <optional>

#include "papilio/polymul.hpp"
#include "support/array.hpp"
#include "support/known_field.hpp"

namespace papilio::test {

enum class Operation { add, sub, mul };

Array exact_arithmetic(const KnownField& field, Operation operation, const Array& a, const Array& b,
                       std::optional<Type> dtype = {});

Array exact_mul_add(const KnownField& field, const Array& a, const Array& b, const Array& c,
                    std::optional<Type> dtype = {});
Array exact_dot(const KnownField& field, const Array& a, const Array& b, int axis,
                std::optional<Type> dtype = {});
Array exact_powers(const KnownField& field, const Array& x, std::int64_t n, std::optional<Type> dtype = {});

/// A negative power of zero is given as zero.
Array exact_power(const KnownField& field, const Array& a, const Array& exponents);
Array exact_power(const KnownField& field, const Array& a, const Uint256& exponent);

/// Each line comes from one product of GMP integers.
Array exact_polymul(const KnownField& field, const Array& a, const Array& b,
                    const PolymulOptions& options = {});

}  // namespace papilio::test
