// Cuts a list of primes into runs that take one ring each, so that one wide prime does not slow the others.
#pragma once

#include "ntt/planner.hpp"

namespace papilio::launch {

/// The recipe of the primes from number `first` on.
struct RingRun {
  i64 first;
  recipe::Ntt ntt;
};

inline std::vector<RingRun> ring_runs(const recipe::Ntt& ntt, const Machine& machine) {
  // Each run has launches of its own, which must fill the device.
  constexpr i64 min_run_points = 1 << 19;
  const std::vector<recipe::Prime>& primes = ntt.network.primes;
  const auto ring_of = [&](i64 index) {
    return ntt_planner::ring_for({&primes[index], 1}, point_bytes_of(ntt.network.ring), machine);
  };
  std::vector<i64> starts{0};
  for (i64 index = 1; index < std::ssize(primes); ++index) {
    if (ring_of(index) != ring_of(index - 1)) starts.push_back(index);
  }
  if (starts.size() == 1 || ntt.batch * ntt.network.points < min_run_points * std::ssize(starts))
    return {{0, ntt}};
  starts.push_back(std::ssize(primes));
  std::vector<RingRun> runs;
  for (std::size_t index = 0; index + 1 < starts.size(); ++index) {
    recipe::Ntt& own = runs.emplace_back(RingRun{starts[index], ntt}).ntt;
    const auto keep = [&](recipe::Network& network) {
      network.primes = {network.primes.begin() + starts[index], network.primes.begin() + starts[index + 1]};
      network.ring = ring_of(starts[index]);
    };
    keep(own.network);
    if (own.inverse) keep(*own.inverse);
    own.batch = ntt.batch / std::ssize(primes) * std::ssize(own.network.primes);
  }
  return runs;
}

}  // namespace papilio::launch
