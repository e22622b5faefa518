// The sweeps of all passes of a network, for each of its primes.
#pragma once

#include <deque>

#include "device/cpu/processor.hpp"
#include "ntt/cpu/tile_sweep.hpp"
#include "ntt/planner.hpp"

namespace papilio::cpu {

class NetworkSweeps {
 public:
  /// Each prime takes the fastest ring that serves it, so that one wide prime does not slow the others.
  NetworkSweeps(const Processor& processor, const recipe::Network& network, bool merges,
                recipe::Leaves leaves) {
    const i64 point_bytes = point_bytes_of(network.ring);
    if (field_routines(processor.isa, network.ring).lanes == 1) leaves = recipe::Leaves::by_items;
    sweeps_.reserve(network.primes.size() * network.passes.size());
    for (const recipe::Prime& prime : network.primes) {
      const RingId ring = ntt_planner::ring_for({&prime, 1}, point_bytes, processor.machine);
      const Twiddles& twiddles = twiddles_.emplace_back(network, ring, prime, processor.isa, leaves);
      for (const recipe::Pass& pass : network.passes) {
        sweeps_.emplace_back(network, pass, twiddles, merges, leaves,
                             stage_routines(processor.isa, point_bytes), processor.machine);
      }
    }
  }

  [[nodiscard]] const Twiddles& twiddles(i64 prime) const { return twiddles_[prime]; }
  /// Passes count from the outermost, in either direction.
  [[nodiscard]] const TileSweep& sweep(i64 prime, std::size_t pass) const {
    return sweeps_[prime * (sweeps_.size() / twiddles_.size()) + pass];
  }

  /// For tiles of this pass whose points have at most `run` elements.
  [[nodiscard]] i64 scratch_bytes(std::size_t pass, i64 run) const {
    i64 bytes = 0;
    for (i64 prime = 0; prime < std::ssize(twiddles_); ++prime)
      bytes = std::max(bytes, sweep(prime, pass).scratch_bytes(run));
    return bytes;
  }
  [[nodiscard]] i64 table_bytes() const {
    i64 bytes = std::ssize(sweeps_) * i64{sizeof(TileSweep)};
    for (const Twiddles& twiddles : twiddles_) bytes += twiddles.bytes();
    return bytes;
  }

 private:
  std::deque<Twiddles> twiddles_;
  std::vector<TileSweep> sweeps_;
};

}  // namespace papilio::cpu
