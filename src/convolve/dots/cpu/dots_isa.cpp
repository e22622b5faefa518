// Dot products of one row of weights with a signal at neighbouring lags.
//
// Each lane adds its terms in chains of 16, and then the chains' totals. With n taps on L lanes, a term goes
// through min(n / L, 16) + n / (16 L) + log2 L roundings of epsilon / 2. There are at most 256 L taps, so
// that is at most 9.5 epsilon at n = 64 and 18 at n = 512, where the promised 2 log2(n + 2) is 12 and 18.
#include "convolve/dots/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;
using math::static_for;

constexpr i64 chain_terms = 16;

template <class Real, int Cells>
PAPILIO_KERNEL void dots_from(const Dots& dots, i64 cell) {
  using Lane = Native<Real>;
  constexpr i64 lanes = Lane::size;
  const auto* const weights = static_cast<const Real*>(dots.weights);
  const Lane factor = splat<Lane>(dots.factor);
  const i64 whole = dots.taps / lanes * lanes;
  for (; cell + Cells <= dots.cells; cell += Cells) {
    const Real* const signal = static_cast<const Real*>(dots.signal) + cell;
    Lane totals[Cells];
    const Lane last_weight = kernel::load_partial<Lane>(weights + whole, dots.taps - whole) * factor;
    static_for<Cells>([&](auto k) PAPILIO_INLINE {
      totals[k] = last_weight * kernel::load_partial<Lane>(signal + whole + k, dots.taps - whole);
    });
    for (i64 first = 0; first < whole; first += chain_terms * lanes) {
      Lane chains[Cells];
      static_for<Cells>([&](auto k) PAPILIO_INLINE { chains[k] = splat<Lane>(0); });
      for (i64 j = first, end = math::min(whole, first + chain_terms * lanes); j < end; j += lanes) {
        const Lane weight = kernel::load_unaligned<Lane>(weights + j) * factor;
        static_for<Cells>([&](auto k) PAPILIO_INLINE {
          chains[k] = kernel::mul_add(weight, kernel::load_unaligned<Lane>(signal + j + k), chains[k]);
        });
      }
      static_for<Cells>([&](auto k) PAPILIO_INLINE { totals[k] = totals[k] + chains[k]; });
    }
    static_for<Cells>([&](auto k) PAPILIO_INLINE {
      alignas(Lane) Real parts[lanes];
      kernel::store(parts, totals[k]);
      for (i64 half = lanes / 2; half > 0; half /= 2) {
        for (i64 i = 0; i < half; ++i) parts[i] += parts[i + half];
      }
      dots.sums[cell + k] = parts[0];
    });
  }
  if constexpr (Cells > 1) dots_from<Real, Cells / 2>(dots, cell);
}

}  // namespace

template <class Real>
DotRoutine dot_routine() {
  return [](const Dots& given) { dots_from<Real, 8>(Dots(given), 0); };
}

template DotRoutine dot_routine<float>();
template DotRoutine dot_routine<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
