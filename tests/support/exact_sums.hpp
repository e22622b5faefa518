// Sums of products, exactly: term by term, or those of a whole convolution from one product of GMP integers.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <vector>

#include "support/array.hpp"

namespace papilio::test {

/// digits * 2^exponent, unless a term is not finite.
struct ExactSum {
  mpz_class digits{};
  int exponent = 0;
  /// The sum of the terms that hold a NaN or an infinity, by IEEE rules.
  float non_finite = 0;

  ExactSum& operator+=(const ExactSum& other);
  void add_product(Real x, Real y);
  /// Cut to 64 bits, the last of which is set if anything was cut, so that a cast to a float type rounds
  /// once.
  [[nodiscard]] Real rounded_to_odd() const;
};

using Sequence = std::vector<Real>;
/// Where the values of a sequence lie on one line, in rising order from 0.
using Places = std::vector<std::int64_t>;

/// The real or the imaginary parts.
Sequence parts_of(const std::vector<Complex>& values, bool imaginary);

/// For each wanted place, the sum of a[i] * b[j] over a_places[i] + b_places[j] == place.
std::vector<ExactSum> exact_sums(const Sequence& a, const Places& a_places, const Sequence& b,
                                 const Places& b_places, const Places& wanted);

}  // namespace papilio::test
