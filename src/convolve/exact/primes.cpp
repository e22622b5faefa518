// Finds the primes of exact convolution.
#include "convolve/exact/primes.hpp"

#include <cmath>
#include <map>

#include "base/primes.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

/// Shorter axes share the list of this one.
constexpr int min_root_bits = 16;
constexpr int float_primes = 88;

/// The largest primes of a ring that have roots of order 2^root_bits. There are under 20 such lists.
recipe::ExactPrimes& list_of(RingId ring, int root_bits) {
  static std::mutex mutex;
  static auto& lists = *new std::map<std::pair<RingId, int>, recipe::ExactPrimes>;
  const std::scoped_lock lock(mutex);
  if (const auto found = lists.find({ring, root_bits}); found != lists.end()) return found->second;
  const int bits = ring == rings::float50 ? 50 : 31;
  const std::size_t count = ring == rings::float50 ? float_primes : math::exact::max_primes;
  const i64 step = power_of_two(root_bits);
  std::vector<u64> primes;
  for (i64 number = power_of_two(bits) - step + 1; primes.size() < count && number > power_of_two(bits - 2);
       number -= step) {
    if (is_prime(number)) primes.push_back(number);
  }
  return lists.try_emplace({ring, root_bits}, ring, std::move(primes)).first->second;
}

/// From the lowest bit that a number of an input may have, to above the highest.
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
  // The last bit covers the excess of the logarithms.
  const double bits = max_bits(job, math::Role::signal) + max_bits(job, math::Role::filter) +
                      std::log2(recipe::taps_of(job) * math::parts_of(job)) + math::exact::spare_bits + 1;
  const auto suffices = [&](RingId ring, int root_bits) {
    convolution.tiling.network.ring = ring;
    convolution.list = &list_of(ring, root_bits);
    convolution.max_primes = 0;
    for (const u64 prime : convolution.list->primes()) {
      convolution.policy.prime_bits = std::log2(static_cast<double>(prime)) - 0x1p-30;
      if (++convolution.max_primes * convolution.policy.prime_bits >= bits) return true;
    }
    return false;
  };
  // Few small primes have the roots for a long axis.
  const int axis_bits = log2_down(std::ranges::max(convolution.tiling.cuts, {}, &math::Cut::tile).tile);
  if (machine.has_fast_doubles || !suffices(rings::word31, std::max(axis_bits, min_root_bits)))
    suffices(rings::float50, max_exact_bits);
}

}  // namespace papilio::convolve_planner
