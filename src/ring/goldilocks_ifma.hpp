// Goldilocks with the 52-bit multiplier of AVX-512 IFMA. As in kernel/ring/goldilocks.hpp, f is 2^32.
#pragma once

#include "papilio/kernel/ifma.hpp"
#include "papilio/kernel/ring/goldilocks.hpp"

namespace papilio::math {
inline namespace PAPILIO_TARGET {

/// A product by a prepared factor takes 10 operations in place of 18, and leaves limbs below 2^54.
template <class Lane>
struct GoldilocksIfma : GoldilocksLimbs<Lane, 54> {
  using Limbs = GoldilocksLimbs<Lane, 54>;
  using Limbs::Limbs;
  using Limbs::multiply;
  using Limbs::product;
  using typename Limbs::Lazy;

  /// The halves of w, and those of a word that has the residue of w 2^52.
  struct Factor {
    Lazy own;
    Lazy raised;
  };

  PAPILIO_KERNEL Factor factor_of(Lane w) const {
    return {this->lift(w), this->lift(product(w, splat<Lane>(u64{1} << 52)))};
  }

  /// Write x = x0 + x1 2^52. The products of x1 have 44 bits. Those of x0 with the two halves of w leave high
  /// parts h0 and h1 of 32 bits, which count 2^52 = 2^20 f and 2^52 f = 2^20 (f - 1).
  PAPILIO_KERNEL Lazy multiply(Lane x, const Factor& w) const {
    using kernel::detail::add_high52, kernel::detail::add_low52;
    const Lane zero = splat<Lane>(0);
    const Lane x1 = kernel::shift_right<52>(x);
    const Lane h1 = add_high52(zero, x, w.own.high);
    const Lane both = add_high52(h1, x, w.own.low);
    return {add_low52(add_low52(zero, x, w.own.low), x1, w.raised.low) - kernel::shift_left<20>(h1),
            add_low52(add_low52(zero, x, w.own.high), x1, w.raised.high) + kernel::shift_left<20>(both)};
  }
  PAPILIO_KERNEL Lane product(Lane x, const Factor& w) const {
    return this->reduce(this->lead(multiply(x, w)));
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
