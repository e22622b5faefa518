// The threads that take one exact tile at a time through its strategies, and their memory.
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

  /// What all its tiles have found. Bytes are counted in `tally` instead.
  Outcome outcome;

 private:
  class Work;

  const ExactPlan& plan_;
  Threads threads_;
  int max_primes_;
  std::atomic<i64>& tally_;
  /// Whether the next tile's signal should be laid out in planes at once. It is guessed from the tile before.
  bool needs_planes_ = true;
  Input signal_;
  Room points_;
  Room blocks_;
  Room undecided_;
};

}  // namespace papilio::cpu
