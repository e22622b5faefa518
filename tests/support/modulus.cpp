// Arithmetic modulo a number.
#include "support/modulus.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace papilio::test {
namespace {

static_assert(std::is_same_v<mp_limb_t, std::uint64_t>);

mpz_class big(const Uint256& x) {
  mpz_class result;
  mpz_import(result.get_mpz_t(), 4, -1, 8, 0, 0, x.words.data());
  return result;
}

Uint256 low_words(mpz_class x) {
  mpz_fdiv_r_2exp(x.get_mpz_t(), x.get_mpz_t(), 256);
  Uint256 result;
  mpz_export(result.words.data(), nullptr, -1, 8, 0, 0, x.get_mpz_t());
  return result;
}

bool is_prime(const mpz_class& x) { return mpz_probab_prime_p(x.get_mpz_t(), 30) != 0; }

Uint256 first_prime(mpz_class candidate, const mpz_class& step) {
  while (!is_prime(candidate)) candidate += step;
  return low_words(candidate);
}

/// A proper divisor of an odd composite, by Pollard's rho.
std::uint64_t divisor_of(std::uint64_t composite) {
  for (std::uint64_t constant = 1;; ++constant) {
    const auto next = [&](__uint128_t x) {
      return static_cast<std::uint64_t>(((x * x) + constant) % composite);
    };
    std::uint64_t divisor = 1;
    for (std::uint64_t slow = 2, fast = 2; divisor == 1;) {
      slow = next(slow);
      fast = next(next(fast));
      divisor = std::gcd(std::max(slow, fast) - std::min(slow, fast), composite);
    }
    if (divisor != composite) return divisor;
  }
}

void add_prime_factors(std::uint64_t x, std::vector<std::uint64_t>& factors) {
  for (std::uint64_t small = 2; small < 1000; ++small) {
    if (x % small == 0) factors.push_back(small);
    while (x % small == 0) x /= small;
  }
  if (x == 1) return;
  if (is_prime(x)) return factors.push_back(x);
  const std::uint64_t divisor = divisor_of(x);
  add_prime_factors(divisor, factors);
  add_prime_factors(x / divisor, factors);
}

}  // namespace

// For a < p and b <= p.
std::uint64_t PrimeField::add(std::uint64_t a, std::uint64_t b) const {
  const std::uint64_t gap = modulus - b;
  return a < gap ? a + b : a - gap;
}

std::uint64_t PrimeField::multiply(std::uint64_t a, std::uint64_t b) const {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b % modulus);
}

std::uint64_t PrimeField::power(std::uint64_t base, std::uint64_t exponent) const {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2 != 0) result = multiply(result, base);
  }
  return result;
}

std::uint64_t PrimeField::root_of_order(std::int64_t length) const {
  return power(root, (std::uint64_t{1} << two_adicity) / length);
}

std::uint64_t evaluate(const PrimeField& field, std::span<const std::uint64_t> coefficients,
                       std::uint64_t point) {
  std::uint64_t value = 0;
  for (std::size_t index = coefficients.size(); index-- > 0;) {
    value = static_cast<std::uint64_t>(((static_cast<__uint128_t>(value) * point) + coefficients[index]) %
                                       field.modulus);
  }
  return value;
}

Modulus::Modulus(const Uint256& value) : value_(value) {
  while (value.words.at(words_ - 1) == 0) --words_;
}

Uint256 Modulus::reduce(std::span<const std::uint64_t> number) const {
  std::array<std::uint64_t, 9> quotient{};
  Uint256 remainder;
  mpn_tdiv_qr(quotient.data(), remainder.words.data(), 0, number.data(), std::ssize(number),
              value_.words.data(), words_);
  return remainder;
}

Uint256 Modulus::wide_add(const Uint256& a, const Uint256& b) const {
  Uint256 sum;
  mpn_add_n(sum.words.data(), a.words.data(), b.words.data(), 4);
  return wide_subtract(sum, value_);
}

Uint256 Modulus::wide_subtract(const Uint256& a, const Uint256& b) const {
  Uint256 result;
  const mp_limb_t borrow = mpn_sub_n(result.words.data(), a.words.data(), b.words.data(), 4);
  mpn_cnd_add_n(borrow, result.words.data(), result.words.data(), value_.words.data(), 4);
  return result;
}

Uint256 Modulus::wide_multiply(const Uint256& a, const Uint256& b) const {
  std::array<std::uint64_t, 8> product{};
  mpn_mul_n(product.data(), a.words.data(), b.words.data(), 4);
  return reduce(std::span(product));
}

Uint256 Modulus::power(const Uint256& base, const Uint256& exponent) const {
  mpz_class result;
  mpz_powm(result.get_mpz_t(), big(base).get_mpz_t(), big(exponent).get_mpz_t(), big(value_).get_mpz_t());
  return low_words(result);
}

Uint256 Modulus::inverse(const Uint256& x) const {
  mpz_class result;
  const bool exists = mpz_invert(result.get_mpz_t(), big(x).get_mpz_t(), big(value_).get_mpz_t()) != 0;
  return exists ? low_words(result) : 0;
}

Uint256 number(const std::string& digits) { return low_words(mpz_class(digits, 0)); }
std::string decimal(const Uint256& x) { return big(x).get_str(); }
Uint256 plus(const Uint256& x, std::int64_t offset) { return low_words(big(x) + offset); }
Uint256 two_to(int exponent) { return low_words(mpz_class(1) << exponent); }
Uint256 shifted_right(const Uint256& x, int bits) { return low_words(big(x) >> bits); }

std::vector<Uint256> primes_below(int bits, int two_adicity, std::size_t count) {
  const mpz_class step = big(two_to(two_adicity));
  std::vector<Uint256> primes;
  for (mpz_class bound = big(two_to(bits)) + 1; primes.size() < count; bound = big(primes.back())) {
    primes.push_back(first_prime(bound - step, -step));
  }
  return primes;
}

Uint256 prime_below(int bits, int two_adicity) { return primes_below(bits, two_adicity, 1)[0]; }

Uint256 prime_above(int bits, int two_adicity) {
  return first_prime(big(two_to(bits)) + 1, big(two_to(two_adicity)));
}

std::uint64_t least_generator(std::uint64_t prime) {
  std::vector<std::uint64_t> factors;
  add_prime_factors(prime - 1, factors);
  const Modulus modulus(prime);
  for (std::uint64_t candidate = 1;; ++candidate) {
    const auto misses = [&](std::uint64_t factor) {
      return modulus.power(candidate, (prime - 1) / factor) == 1;
    };
    if (std::ranges::none_of(factors, misses)) return candidate;
  }
}

Uint256 least_non_residue(const Uint256& prime) {
  std::uint64_t candidate = 2;
  while (mpz_ui_kronecker(candidate, big(prime).get_mpz_t()) != -1) ++candidate;
  return candidate;
}

}  // namespace papilio::test
