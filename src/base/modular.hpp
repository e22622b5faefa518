// Arithmetic on the host, modulo any number from 2 to 2^64 or an odd one under 2^255, for plans and tables.
#pragma once

#include <bit>

#include "base/uint256.hpp"
#include "base/wide_modulus.hpp"

namespace papilio {

inline math::WideWord to_wide(const Uint256& x) { return std::bit_cast<math::WideWord>(x.words); }

class Modular {
 public:
  explicit Modular(const Uint256& modulus);

  [[nodiscard]] const Uint256& modulus() const { return modulus_; }
  /// The modulus as kernels take it. `word` needs a modulus up to 2^64, and `wide` an odd one.
  [[nodiscard]] const math::WordModulus& word() const { return word_; }
  [[nodiscard]] math::WideModulus wide() const;

  [[nodiscard]] Uint256 reduce(Uint256 x) const;

  // The operands of the functions below must be less than the modulus.
  [[nodiscard]] Uint256 add(const Uint256& a, const Uint256& b) const;
  [[nodiscard]] Uint256 negate(const Uint256& a) const { return a == 0 ? a : modulus_ - a; }
  [[nodiscard]] Uint256 multiply(const Uint256& a, const Uint256& b) const {
    if (!is_wide_) return math::multiply(word_, a.words[0], b.words[0]);
    return Uint256(std::bit_cast<std::array<u64, 4>>(math::multiply(wide_, to_wide(a), to_wide(b))));
  }
  [[nodiscard]] Uint256 power(Uint256 base, const Uint256& exponent) const;
  /// By Fermat's little theorem, so the modulus must be prime.
  [[nodiscard]] Uint256 inverse(const Uint256& a) const { return power(a, modulus_ - 2); }
  [[nodiscard]] Uint256 power_of_two(int bits) const { return power(reduce(2), bits); }

 private:
  Uint256 modulus_;
  bool is_wide_;
  math::WordModulus word_{};
  math::WideModulus wide_{};
};

/// -1 / odd, modulo 2^64.
u64 negated_inverse(u64 odd);

}  // namespace papilio
