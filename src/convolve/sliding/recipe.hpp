// Direct sums of real numbers under a small filter, or under the factors of a separable one. A thread sums
// several rows at once in registers, so that each cell that it loads serves several taps. The boundary and
// the conversions are part of the load and the store.
#pragma once

#include "convolve/attempt.hpp"
#include "convolve/sliding/frame.hpp"
#include "convolve/sliding/lanes.hpp"

namespace papilio::recipe {

/// The most taps of a factor that is no box, and on a CPU of a filter.
inline constexpr int max_sliding_taps = 640;

/// A filter that is an outer product, whose values are known when it is planned.
struct Factors {
  struct Factor {
    /// None for a box, whose weights are all 1.
    std::vector<double> weights{};
    WeightBounds bounds{};
  };
  /// One for each of the job's axes. The filter is `scale` times their product.
  std::vector<Factor> of{};
  double scale = 1;
  /// What the signal is known to hold, but for the errors of a signal of floats.
  std::optional<Interval> values{};
};

struct SlidingSums : Method {
  /// If they are given, the job's own filter is not read.
  std::optional<Factors> factors{};
  Frame frame{};
  /// The results of one tile, in each of the frame's places.
  std::vector<i64> steps{};
  /// The widest lanes that a run may take. Those of factors are the ones that it does take.
  Lanes lanes{};

  static bool serves(const Request& request);
};

std::ostream& operator<<(std::ostream& stream, const SlidingSums& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const SlidingSums& convolution);

/// The lanes for a recipe's factors, or for dense filters within these bounds.
std::optional<Lanes> lanes_for(const SlidingSums& convolution, const WeightBounds& filters, bool has_shorts);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::SlidingSums& convolution, const Machine& machine);

/// Each completes a recipe that has its frame and its lanes: for a CPU, and for a GPU.
double slide_in_vectors(recipe::SlidingSums& convolution, const Machine& machine);
double slide_in_blocks(recipe::SlidingSums& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<AttemptPlan> make_plan(const Processor& processor, const recipe::SlidingSums& convolution);
}

namespace papilio::launch {
std::unique_ptr<AttemptPlan> make_plan(const Driver& driver, const recipe::SlidingSums& convolution);
}
