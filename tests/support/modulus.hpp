// Arithmetic modulo a number, by plain division: in 128 bits for one word, and else by GMP.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "papilio/field.hpp"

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

/// The value at `point` of the polynomial with these coefficients, by Horner's rule.
std::uint64_t evaluate(const PrimeField& field, std::span<const std::uint64_t> coefficients,
                       std::uint64_t point);

/// Any number from 2 to under 2^255. Operands are canonical, except that of `reduce`.
class Modulus {
 public:
  explicit Modulus(const Uint256& value);

  [[nodiscard]] const Uint256& value() const { return value_; }
  /// Words in the modulus.
  [[nodiscard]] int words() const { return words_; }
  [[nodiscard]] int bits() const { return (64 * words_) - std::countl_zero(value_.words.at(words_ - 1)); }

  [[nodiscard]] Uint256 reduce(const Uint256& x) const {
    const bool one_word = words_ == 1 && (x.words[1] | x.words[2] | x.words[3]) == 0;
    if (!one_word) return reduce(std::span(x.words));
    return x.words[0] < word() ? x.words[0] : x.words[0] % word();
  }
  /// Of up to 9 words and no fewer than the modulus has, least significant first.
  [[nodiscard]] Uint256 reduce(std::span<const std::uint64_t> number) const;

  [[nodiscard]] Uint256 add(const Uint256& a, const Uint256& b) const {
    return words_ > 1 ? wide_add(a, b) : subtract(a, word() - b.words[0]);
  }
  // A mask, because a branch here is mispredicted half the time.
  [[nodiscard]] Uint256 subtract(const Uint256& a, const Uint256& b) const {
    if (words_ > 1) return wide_subtract(a, b);
    return a.words[0] - b.words[0] + (word() & -static_cast<std::uint64_t>(a.words[0] < b.words[0]));
  }
  [[nodiscard]] Uint256 multiply(const Uint256& a, const Uint256& b) const {
    if (words_ > 1) return wide_multiply(a, b);
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(a.words[0]) * b.words[0] % word());
  }
  [[nodiscard]] Uint256 power(const Uint256& base, const Uint256& exponent) const;
  /// Zero if there is none.
  [[nodiscard]] Uint256 inverse(const Uint256& x) const;

 private:
  [[nodiscard]] std::uint64_t word() const { return value_.words[0]; }
  [[nodiscard]] Uint256 wide_add(const Uint256& a, const Uint256& b) const;
  [[nodiscard]] Uint256 wide_subtract(const Uint256& a, const Uint256& b) const;
  [[nodiscard]] Uint256 wide_multiply(const Uint256& a, const Uint256& b) const;

  Uint256 value_;
  int words_ = 4;
};

/// Decimal digits, or hexadecimal ones after "0x".
Uint256 number(const std::string& digits);
std::string decimal(const Uint256& x);
/// These two wrap at 2^256.
Uint256 plus(const Uint256& x, std::int64_t offset);
Uint256 two_to(int exponent);
Uint256 shifted_right(const Uint256& x, int bits);

/// The primes nearest to 2^bits that have roots of unity of order 2^two_adicity.
Uint256 prime_below(int bits, int two_adicity);
Uint256 prime_above(int bits, int two_adicity);
std::vector<Uint256> primes_below(int bits, int two_adicity, std::size_t count);

std::uint64_t least_generator(std::uint64_t prime);
Uint256 least_non_residue(const Uint256& prime);

}  // namespace papilio::test
