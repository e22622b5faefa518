// The best recipe for one job by one method, within a limit on memory.
#pragma once

#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {

/// What a plan is to do, beside its job.
struct Wish {
  bool transforms;
  bool keeps_spectra;
  /// For an exact job: see recipe::Convolution::Exact.
  ConvolutionMethod asked;
  int primes = 0;
};

struct Choice {
  recipe::Convolution recipe{};
  double time = never;
};

/// Its time is `never` if it does not fit the limit, which counts the slack of a caller's workspace.
Choice choose(const math::Convolution& job, const Wish& wish, i64 limit, const Machine& machine);

/// The same for a job that clips.
Choice choose_clipped(const math::Convolution& job, const Wish& wish, i64 limit, const Machine& machine);

/// Whether sums of these inputs, which go to this type, are taken in float32.
bool takes_float32(const math::Convolution& job);

/// Halves a job's result on the axis whose margin weighs least, of those that are `margins` times as long as
/// their margin. Returns false if there is none.
bool halve_result(math::Convolution& job, i64 margins);

/// The least limit, above one that falls short, at which `attempt` succeeds. It must do so with no limit.
template <class TilePlan>
i64 min_limit(i64 short_of, const TilePlan& attempt) {
  i64 enough = 2 * short_of;
  for (; !attempt(enough); enough *= 2) short_of = enough;
  while (enough - short_of > 1) {
    const i64 middle = short_of + (enough - short_of) / 2;
    (attempt(middle) ? enough : short_of) = middle;
  }
  return enough;
}

}  // namespace papilio::convolve_planner
