// Modular arithmetic on the host.
#include "base/modular.hpp"

namespace papilio {
namespace {

math::WideModulus wide_modulus(const Uint256& modulus) {
  const int shift = 256 - bit_width(modulus);
  math::WideModulus made{to_wide(modulus), to_wide(modulus << shift), to_wide(1),
                         negated_inverse(modulus.words[0]), shift};
  // Doubling gives 2 R for R = 2^256. Each Montgomery square then doubles the exponent of 2, up to R^2.
  made.square = to_wide(Uint256(1) << (255 - shift));
  for (int bit = 255 - shift; bit <= 256; ++bit) made.square = math::add(made, made.square, made.square);
  for (int round = 0; round < 8; ++round)
    made.square = math::montgomery_product(made, made.square, made.square);
  return made;
}

}  // namespace

Modular::Modular(const Uint256& modulus) : modulus_(modulus), is_wide_(modulus > Uint256(1) << 64) {
  if (is_wide_) {
    wide_ = wide_modulus(modulus);
  } else if (const u64 value = modulus.words[0]; value != 0) {
    const int shift = std::countl_zero(value);
    Uint256 quotient = (Uint256(1) << 128) - 1;
    divide(quotient, value << shift);
    word_ = {value, quotient.words[0], shift};
  }
}

math::WideModulus Modular::wide() const { return is_wide_ ? wide_ : wide_modulus(modulus_); }

Uint256 Modular::reduce(Uint256 x) const {
  for (int shift = bit_width(x) - bit_width(modulus_); shift >= 0; --shift) {
    if (x >= modulus_ << shift) x = x - (modulus_ << shift);
  }
  return x;
}

Uint256 Modular::add(const Uint256& a, const Uint256& b) const {
  const Uint256 sum = a + b;
  return sum < modulus_ ? sum : sum - modulus_;
}

Uint256 Modular::power(Uint256 base, const Uint256& exponent) const {
  if (base == 1) return base;
  Uint256 result = 1;
  for (int bit = 0, bits = bit_width(exponent); bit < bits; ++bit, base = multiply(base, base)) {
    if ((exponent.words[bit / 64] >> bit % 64 & 1) != 0) result = multiply(result, base);
  }
  return result;
}

u64 negated_inverse(u64 odd) {
  u64 inverse = odd;  // An odd square is 1 modulo 8, and each Newton step doubles those 3 right bits.
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  return 0 - inverse;
}

}  // namespace papilio
