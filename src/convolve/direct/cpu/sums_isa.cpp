// Direct sums for a run of neighbouring cells.
//
// Terms are added in chains of 16, and the totals of at most 16 chains in a second chain. Of n terms, none
// goes through more than min(n, 16) + ceil(n / 16) - 1 roundings of epsilon / 2 each. So a sum is off by at
// most 8 epsilon times the inputs' norms at n = 16, and by 15.5 at n = 256. The promised 2 log2(n + 2) is 8.3
// and 16 there. The pieces of a longer filter are joined by Kahan's compensated sum.
#include "convolve/direct/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::static_for;

constexpr i64 chain_terms = 16;
/// Packets of cells in flight, to cover the latency of a multiply-add.
constexpr int max_packets = 8;

template <class Real, int Packets, bool InRow, bool OwnWeights = false>
PAPILIO_KERNEL void sum_from(const Sums& sums, i64 packet) {
  using Lane = Native<Real>;
  const auto* const weights = static_cast<const Real*>(sums.weights);
  const i64 signal_step = InRow ? Lane::size : sums.signal_step;
  const i64 sum_step = InRow ? Lane::size : sums.sum_step;
  for (; packet + Packets <= sums.packets; packet += Packets) {
    const Real* const signal = static_cast<const Real*>(sums.signal) + packet * signal_step;
    Lane totals[Packets];
    static_for<Packets>([&](auto p) PAPILIO_INLINE { totals[p] = math::splat<Lane>(0); });
    for (i64 first = 0; first < sums.taps; first += chain_terms) {
      Lane chains[Packets];
      static_for<Packets>([&](auto p) PAPILIO_INLINE { chains[p] = math::splat<Lane>(0); });
      for (i64 j = first, end = math::min(sums.taps, first + chain_terms); j < end; ++j) {
        const Lane shared = math::splat<Lane>(weights[j]);
        const Real* const cells = signal + sums.offsets[j];
        static_for<Packets>([&](auto p) PAPILIO_INLINE {
          const Lane weight =
              OwnWeights ? kernel::load<Lane>(weights + j * sums.weight_step + (packet + p) * Lane::size)
                         : shared;
          chains[p] =
              kernel::mul_add(weight, kernel::load_unaligned<Lane>(cells + p * signal_step), chains[p]);
        });
      }
      static_for<Packets>([&](auto p) PAPILIO_INLINE { totals[p] = totals[p] + chains[p]; });
    }
    static_for<Packets>([&](auto p) PAPILIO_INLINE {
      const i64 at = (packet + p) * sum_step;
      Lane total = totals[p];
      Lane error = math::splat<Lane>(0);
      if (!sums.first) {
        const Lane before = kernel::load<Lane>(static_cast<const Real*>(sums.sums) + at);
        const Lane term = total - kernel::load<Lane>(static_cast<const Real*>(sums.errors) + at);
        total = before + term;
        error = (total - before) - term;
      }
      kernel::store(static_cast<Real*>(sums.sums) + at, total);
      if (sums.errors != nullptr) kernel::store(static_cast<Real*>(sums.errors) + at, error);
    });
  }
  if constexpr (Packets > 1) sum_from<Real, Packets / 2, InRow, OwnWeights>(sums, packet);
}

template <class Real>
void sum(const Sums& given) {
  const Sums sums = given;
  if (sums.weight_step != 0) return sum_from<Real, max_packets, true, true>(sums, 0);
  if (sums.signal_step == Native<Real>::size && sums.sum_step == sums.signal_step)
    return sum_from<Real, max_packets, true>(sums, 0);
  sum_from<Real, max_packets, false>(sums, 0);
}

template <class Real>
double peak(const void* from, i64 count) {
  using Lane = Native<Real>;
  const auto at = [&](i64 x) PAPILIO_INLINE {
    return kernel::abs(kernel::load<Lane>(static_cast<const Real*>(from) + x));
  };
  // `max` keeps its first operand beside a NaN. Two chains run from the two ends.
  Lane low = math::splat<Lane>(0);
  Lane high = low;
  for (i64 x = 0; 2 * x < count; x += Lane::size) {
    low = kernel::max(low, at(x));
    high = kernel::max(high, at(count - Lane::size - x));
  }
  Real most = 0;
  for (int i = 0; i < Lane::size; ++i) most = math::max(most, kernel::max(low, high).lane(i));
  return most;
}

}  // namespace

template <class Real>
SumRoutines sum_routines() {
  return {sum<Real>, peak<Real>};
}

template SumRoutines sum_routines<float>();
template SumRoutines sum_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
