// Field elements on the host, for inputs and checks. The arithmetic is that of the tests' oracles.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/known_field.hpp"

namespace papilio::bench {

/// A named field; "50-bit" or "60-bit", the greatest such prime with roots of order 2^27; "60-bit list", of
/// `lines` primes; "ML-DSA", the prime 8380417; or "60-bit modulus", a number with no roots of unity to speak
/// of.
test::KnownField field_called(const std::string& name, std::int64_t lines = 1);

/// `shape` counts elements.
test::Array random_elements(const test::KnownField& field, const Extents& shape, std::uint64_t seed);
test::Array downloaded(const Buffer<void>& buffer, Stream stream);

/// The sum of the elements of each prime, or nothing unless they are all canonical.
std::optional<std::vector<Uint256>> canonical_sums(const test::KnownField& field, const test::Array& x);

/// The elements first + j step of an array, for j below `length`.
struct Line {
  const test::KnownField* field;
  const test::Array* cells;
  std::int64_t length;
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::size_t prime = 0;

  Uint256 operator[](std::int64_t j) const { return field->read(*cells, first + (j * step), prime); }
  /// The value at `point` of the polynomial with these coefficients.
  [[nodiscard]] Uint256 evaluate(const Uint256& point) const;
  /// The same of the one with these values at the powers of the default root. `point` is not one of those.
  [[nodiscard]] Uint256 interpolate(const Uint256& point) const;
};

}  // namespace papilio::bench
