// The threads that take one exact tile through its ways, and their memory.
#pragma once

#include "backend/cpu/exact/input.hpp"

namespace papilio::cpu {

class ExactCrew {
 public:
  /// It leaves out a tile that needs more than `most_primes`.
  ExactCrew(const ExactPlan& plan, Team team, int most_primes, std::atomic<i64>& tally)
      : plan_(plan), team_(std::move(team)), most_primes_(most_primes), tally_(tally), signal_(plan, tally) {}

  /// Throws if an integer does not fit.
  void run(const math::Tile& tile, Filter& filter, const recipe::Progress& progress);

  /// Of all its tiles, but for the bytes.
  recipe::Outcome outcome;

 private:
  class Work;

  const ExactPlan& plan_;
  Team team_;
  int most_primes_;
  std::atomic<i64>& tally_;
  /// A guess, from the tile before.
  bool needs_planes_ = true;
  Input signal_;
  Room points_;
  Room blocks_;
  Room undecided_;
};

}  // namespace papilio::cpu
