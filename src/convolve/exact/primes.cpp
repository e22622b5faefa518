// Chooses the ring and the list of primes of an exact convolution.
#include "convolve/exact/primes.hpp"

#include <cmath>

#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

/// Axes shorter than 2^min_root_bits share the list of that length.
constexpr int min_root_bits = 16;

/// The most bits that an input's numbers can span, given its type and the fill: from the lowest to the
/// highest.
int max_bits(const math::Convolution& job, math::Role role) {
  const Type type = math::operand_of(job, role).type;
  const bool is_integer = math::is_integer(type);
  int low = is_integer ? 0 : math::exact::target_of(type, {}, false).min_exponent;
  int top = is_integer ? 8 * static_cast<int>(size_of(type)) : std::ilogb(math::range_of(type).greatest) + 1;
  for (const double fill : {job.fill.re, job.fill.im}) {
    if (role == math::Role::filter || fill == 0 || !std::isfinite(fill)) continue;
    const math::exact::Term term = math::exact::term_of(fill);
    low = std::min(low, term.exponent + std::countr_zero(term.magnitude));
    top = std::max(top, std::ilogb(fill) + 1);
  }
  return top - low;
}

}  // namespace

void choose_primes(recipe::ExactTiles& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  // The last bit covers the excess of math::exact::log2_above, by which a tile counts its primes.
  const double bits = max_bits(job, math::Role::signal) + max_bits(job, math::Role::filter) +
                      std::log2(recipe::taps_of(job) * math::parts_of(job)) + math::exact::spare_bits + 1;
  const auto suffices = [&](RingId ring, int root_bits) {
    convolution.tiling.network.ring = ring;
    convolution.list = &recipe::ExactPrimes::of(ring, root_bits);
    convolution.max_primes = 0;
    for (const u64 prime : convolution.list->primes()) {
      convolution.policy.prime_bits = std::log2(static_cast<double>(prime)) - 0x1p-30;
      if (++convolution.max_primes * convolution.policy.prime_bits >= bits) return true;
    }
    return false;
  };
  // Few primes of 31 bits have the roots for a long axis. Where those are too few, it takes primes of 50
  // bits.
  const int axis_bits = log2_down(std::ranges::max(convolution.tiling.cuts, {}, &math::Cut::tile).tile);
  if (machine.has_fast_doubles || !suffices(rings::word31, std::max(axis_bits, min_root_bits)))
    suffices(rings::float50, max_exact_bits);
}

}  // namespace papilio::convolve_planner
