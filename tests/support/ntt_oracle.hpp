// The right results of number-theoretic transforms, by ways that share nothing with the library.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "papilio/ntt.hpp"
#include "support/array.hpp"

namespace papilio::test {

/// A one-word prime, with a root of unity of order 2^two_adicity.
struct PrimeField {
  std::string_view name;
  std::uint64_t modulus;
  std::uint64_t root;
  int two_adicity;

  [[nodiscard]] std::uint64_t add(std::uint64_t a, std::uint64_t b) const;
  [[nodiscard]] std::uint64_t multiply(std::uint64_t a, std::uint64_t b) const;
  [[nodiscard]] std::uint64_t power(std::uint64_t base, std::uint64_t exponent) const;
  [[nodiscard]] std::uint64_t root_of_order(std::int64_t length) const;
};

inline constexpr PrimeField goldilocks{
    .name = "goldilocks", .modulus = 0xffffffff00000001, .root = 1753635133440165772, .two_adicity = 32};
inline constexpr PrimeField goldilocks_plonky2{.name = "goldilocks-plonky2",
                                               .modulus = 0xffffffff00000001,
                                               .root = 7277203076849721926,
                                               .two_adicity = 32};

/// `index` with its log2(length) bits reversed.
std::int64_t bit_reversed(std::int64_t index, std::int64_t length);

/// The value at `point` of the polynomial with these coefficients, by Horner's rule.
std::uint64_t evaluate(const PrimeField& field, std::span<const std::uint64_t> coefficients,
                       std::uint64_t point);

/// The canonical residues of an array of any integer type.
Array residues(const PrimeField& field, const Array& x);

/// A uint64 array in natural order put into `order` along `axis`, or back again.
Array reordered(const Array& x, Order order, int axis = -1);

/// Textbook radix-2 transforms along `axis`, in natural order, of an array of any integer type.
Array textbook_ntt(const PrimeField& field, const Array& x, int axis = -1);
Array textbook_intt(const PrimeField& field, const Array& x, int axis = -1);

}  // namespace papilio::test
