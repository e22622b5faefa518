// Kronecker substitution: each cell of the result has a slot of limbs in the product, wide enough for its
// sum and a sign.
#include "support/exact_sums.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

namespace papilio::test {
namespace {

using Limbs = std::vector<std::uint64_t>;

/// A finite number that is not zero, as odd * 2^exponent with a sign.
struct Dyadic {
  std::uint64_t odd = 0;
  int exponent = 0;
  bool negative = false;

  static Dyadic of(Real value) {
    int exponent = 0;
    const auto mantissa = static_cast<std::uint64_t>(std::frexp(std::abs(value), &exponent) * 0x1p64L);
    const int zeros = std::countr_zero(mantissa);
    return {.odd = mantissa >> zeros, .exponent = exponent - 64 + zeros, .negative = value < 0};
  }
};

/// The finite values as whole multiples of 2^low, each less than 2^high in magnitude.
class ScaledIntegers {
 public:
  explicit ScaledIntegers(const Sequence& values) : cells_(values.size()) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Real value = values[index];
      if (!std::isfinite(value) || value == 0) continue;
      const Dyadic& cell = cells_[index] = Dyadic::of(value);
      low_ = std::min(low_, cell.exponent);
      high_ = std::max(high_, cell.exponent + 64 - std::countl_zero(cell.odd));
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
      const Dyadic& cell = cells_[index];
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
  static mpz_class from_limbs(const Limbs& limbs) {
    mpz_class number;
    mpz_import(number.get_mpz_t(), limbs.size(), -1, sizeof(limbs[0]), 0, 0, limbs.data());
    return number;
  }

  std::vector<Dyadic> cells_;
  int low_ = INT_MAX;
  int high_ = INT_MIN;
};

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

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  non_finite += other.non_finite;
  if (other.exponent < exponent) {
    digits <<= exponent - other.exponent;
    exponent = other.exponent;
  }
  thread_local mpz_class aligned;
  aligned = other.digits << (other.exponent - exponent);
  digits += aligned;
  return *this;
}

void ExactSum::add_product(Real x, Real y) {
  if (!std::isfinite(x) || !std::isfinite(y)) {
    non_finite += static_cast<float>(x * y);
  } else if (x != 0 && y != 0) {
    const Dyadic first = Dyadic::of(x);
    const Dyadic second = Dyadic::of(y);
    thread_local ExactSum term;
    term.digits = first.odd;
    term.digits *= second.odd;
    if (first.negative != second.negative) term.digits = -term.digits;
    term.exponent = first.exponent + second.exponent;
    *this += term;
  }
}

Real ExactSum::rounded_to_odd() const {
  if (non_finite != 0) return non_finite;
  const int cut = std::max(0, static_cast<int>(mpz_sizeinbase(digits.get_mpz_t(), 2)) - 64);
  const bool inexact = mpz_divisible_2exp_p(digits.get_mpz_t(), cut) == 0;
  thread_local mpz_class top;
  mpz_tdiv_q_2exp(top.get_mpz_t(), digits.get_mpz_t(), cut);
  return sgn(digits) * std::ldexp(static_cast<Real>(top.get_ui() | (inexact ? 1U : 0U)), exponent + cut);
}

Sequence parts_of(const std::vector<Complex>& values, bool imaginary) {
  Sequence parts;
  parts.reserve(values.size());
  for (const Complex& value : values) parts.push_back(imaginary ? value.imag() : value.real());
  return parts;
}

std::vector<ExactSum> exact_sums(const Sequence& a, const Places& a_places, const Sequence& b,
                                 const Places& b_places, const Places& wanted) {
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
  std::vector<ExactSum> sums;
  sums.reserve(wanted.size());
  for (const std::int64_t place : wanted) {
    mpz_import(digit.get_mpz_t(), slot, -1, sizeof(limbs[0]), 0, 0, &limbs[place * slot]);
    if (borrows(place - 1)) ++digit;
    if (borrows(place)) digit -= base;
    if (product < 0) digit = -digit;
    sums.push_back({.digits = digit, .exponent = x.low() + y.low(), .non_finite = non_finite[place]});
  }
  return sums;
}

}  // namespace papilio::test
