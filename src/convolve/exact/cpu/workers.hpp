// The threads that take one exact tile through its ways, and their memory.
#pragma once

#include "convolve/exact/cpu/input.hpp"

namespace papilio::cpu {

class ExactWorkers {
 public:
  /// It leaves out a tile that needs more than `max_primes`.
  ExactWorkers(const ExactPlan& plan, Threads threads, int max_primes, std::atomic<i64>& tally)
      : plan_(plan),
        threads_(std::move(threads)),
        max_primes_(max_primes),
        tally_(tally),
        signal_(plan, tally) {}

  /// Throws if an integer does not fit.
  void run(const math::Tile& tile, Filter& filter, const Progress& progress);

  /// Of all its tiles, but for the bytes.
  Outcome outcome;

 private:
  class Work;

  const ExactPlan& plan_;
  Threads threads_;
  int max_primes_;
  std::atomic<i64>& tally_;
  /// A guess, from the tile before.
  bool needs_planes_ = true;
  Input signal_;
  Room points_;
  Room blocks_;
  Room undecided_;
};

}  // namespace papilio::cpu
