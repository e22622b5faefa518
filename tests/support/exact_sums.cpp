// Kronecker substitution: each cell of the result has a slot of limbs in the product, wide enough for its
// sum and a sign.
#include "support/exact_sums.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

namespace papilio::test {
namespace {

using Limbs = std::vector<std::uint64_t>;

/// The finite values as whole multiples of 2^low, each less than 2^high in magnitude.
class ScaledIntegers {
 public:
  explicit ScaledIntegers(const Sequence& values) : cells_(values.size()) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Real value = values[index];
      if (!std::isfinite(value) || value == 0) continue;
      int exponent = 0;
      const auto mantissa = static_cast<std::uint64_t>(std::frexp(std::abs(value), &exponent) * 0x1p64L);
      const int zeros = std::countr_zero(mantissa);
      cells_[index] = {.odd = mantissa >> zeros, .exponent = exponent - 64 + zeros, .negative = value < 0};
      low_ = std::min(low_, cells_[index].exponent);
      high_ = std::max(high_, exponent);
    }
    if (low_ > high_) low_ = high_ = 0;
  }

  [[nodiscard]] int low() const { return low_; }
  [[nodiscard]] int bits() const { return high_ - low_; }

  /// The sum of cell[index] * 2^(64 * slot * places[index]).
  [[nodiscard]] mpz_class packed(std::int64_t slot, const Places& places) const {
    Limbs positive(((places.back() + 1) * slot) + 1);
    Limbs negative(positive.size());
    for (std::size_t index = 0; index < cells_.size(); ++index) {
      const Cell& cell = cells_[index];
      if (cell.odd == 0) continue;
      const int shift = cell.exponent - low_;
      const std::int64_t limb = (places[index] * slot) + (shift / 64);
      Limbs& limbs = cell.negative ? negative : positive;
      limbs[limb] |= cell.odd << (shift % 64);
      if (shift % 64 != 0) limbs[limb + 1] |= cell.odd >> (64 - (shift % 64));
    }
    return from_limbs(positive) - from_limbs(negative);
  }

 private:
  struct Cell {
    std::uint64_t odd = 0;
    int exponent = 0;
    bool negative = false;
  };

  static mpz_class from_limbs(const Limbs& limbs) {
    mpz_class number;
    mpz_import(number.get_mpz_t(), limbs.size(), -1, sizeof(limbs[0]), 0, 0, limbs.data());
    return number;
  }

  std::vector<Cell> cells_;
  int low_ = INT_MAX;
  int high_ = INT_MIN;
};

/// `number * 2^exponent`, cut to 64 bits, the last of which is set if anything was cut. Spoils `number`.
Real round_to_odd(mpz_class& number, int exponent) {
  const int sign = sgn(number);
  const int cut = std::max(0, static_cast<int>(mpz_sizeinbase(number.get_mpz_t(), 2)) - 64);
  const bool inexact = mpz_divisible_2exp_p(number.get_mpz_t(), cut) == 0;
  mpz_tdiv_q_2exp(number.get_mpz_t(), number.get_mpz_t(), cut);
  const std::uint64_t magnitude = number.get_ui() | (inexact ? 1U : 0U);
  return sign * std::ldexp(static_cast<Real>(magnitude), exponent + cut);
}

/// Adds the terms that hold a NaN or an infinity of `special`. Of a finite factor only the sign matters.
void add_non_finite_terms(const Sequence& special, const Places& special_places, const Sequence& other,
                          const Places& other_places, std::vector<float>& sums) {
  std::vector<float> signs;
  signs.reserve(other.size());
  for (const Real value : other)
    signs.push_back(std::isfinite(value) && value != 0 ? std::copysign(1.0L, value) : value);
  for (std::size_t i = 0; i < special.size(); ++i) {
    if (std::isfinite(special[i])) continue;
    const auto value = static_cast<float>(special[i]);
    float* corner = &sums[special_places[i]];
    for (std::size_t j = 0; j < signs.size(); ++j) corner[other_places[j]] += value * signs[j];
  }
}

}  // namespace

Sequence exact_sums(const Sequence& a, const Places& a_places, const Sequence& b, const Places& b_places,
                    const Places& wanted) {
  const ScaledIntegers x(a);
  const ScaledIntegers y(b);
  const auto term_bits = static_cast<int>(std::bit_width(std::min(a.size(), b.size())));
  const std::int64_t slot = ((x.bits() + y.bits() + term_bits) / 64) + 1;
  const mpz_class product = x.packed(slot, a_places) * y.packed(slot, b_places);

  std::vector<float> non_finite(a_places.back() + b_places.back() + 1);
  add_non_finite_terms(a, a_places, b, b_places, non_finite);
  add_non_finite_terms(b, b_places, a, a_places, non_finite);

  Limbs limbs(non_finite.size() * slot);
  mpz_export(limbs.data(), nullptr, -1, sizeof(limbs[0]), 0, 0, product.get_mpz_t());
  const mpz_class base = mpz_class(1) << (64 * slot);
  mpz_class digit;
  // A slot whose top bit is set is negative, and has borrowed from the next.
  const auto borrows = [&](std::int64_t place) {
    return place >= 0 && limbs[((place + 1) * slot) - 1] >> 63 != 0;
  };
  Sequence sums;
  sums.reserve(wanted.size());
  for (const std::int64_t place : wanted) {
    mpz_import(digit.get_mpz_t(), slot, -1, sizeof(limbs[0]), 0, 0, &limbs[place * slot]);
    if (borrows(place - 1)) ++digit;
    if (borrows(place)) digit -= base;
    if (product < 0) digit = -digit;
    sums.push_back(non_finite[place] == 0 ? round_to_odd(digit, x.low() + y.low()) : non_finite[place]);
  }
  return sums;
}

}  // namespace papilio::test
