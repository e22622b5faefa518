// Exact convolution, in which each cell is its true sum, rounded once.
#pragma once

#include "convolve/exact/box.hpp"
#include "convolve/exact/prime_list.hpp"
#include "convolve/exact/strategy.hpp"
#include "convolve/recipe.hpp"

namespace papilio::recipe {

/// Each cell is summed by itself, in a Kulisch accumulator.
struct ExactSums : Method {
  static bool serves(const Request& request) {
    return !request.job.clips && request.job.exact && !request.transforms;
  }
};

inline constexpr i64 max_short_row = 512;
/// Whether a CPU sums each row of the result in plain integers first: see convolve/exact/cpu/short_rows.hpp.
bool has_short_rows(const math::Convolution& job);

/// Overlap-save tiles, each of which takes the strategy that suits its values: see
/// convolve/exact/strategy.hpp. Their memory is planned for `primes` primes. Spectra are kept only where
/// memory has no limit, and are made as they are needed, so `kept_bytes` is 0.
struct ExactTiles : Method {
  /// The transforms modulo primes, and the same cuts in doubles.
  Tiling tiling{};
  Tiling fourier{};
  /// No values of the job's types need more primes than this.
  int max_primes = 0;
  ExactPrimes* list = nullptr;
  math::exact::Policy policy{};
  /// The strategy that ordinary values of these types take.
  math::exact::Strategy usual = math::exact::Strategy::none;
  /// That strategy is a transform in doubles, whose error is too small to change an integer sum of any
  /// values.
  bool is_settled = false;
  /// On a GPU: how many filters, and how many tiles, make one round.
  i64 filters_at_once = 1;
  i64 tiles_at_once = 1;

  static bool serves(const Request& request) {
    return !request.job.clips && request.job.exact && request.transforms;
  }
};

std::ostream& operator<<(std::ostream& stream, const ExactSums& convolution);
std::ostream& operator<<(std::ostream& stream, const ExactTiles& convolution);

/// Runs exact tiles on one kind of device. It leaves out those that need more primes than it has memory for,
/// and says so in the run's outcome.
class ExactTilePlan : public MethodPlan {
 public:
  /// The smallest box that holds all of an input's cells that are not zero.
  [[nodiscard]] virtual math::exact::Box find_box(const math::Convolution& job, math::Role input,
                                                  Stream stream) const = 0;
};

/// The whole plan, which makes an ExactTilePlan again whenever the values call for another.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const ExactTiles& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::ExactSums& convolution, const Machine& machine);
double complete(recipe::ExactTiles& convolution, const Machine& machine);

/// Plans tiles for a part of a job, or for values that take more primes. Some of the limit is taken already.
/// Throws if the rest is too small.
recipe::ExactTiles plan_again(const recipe::ExactTiles& like, const math::Convolution& job, int primes,
                              i64 taken_bytes, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::ExactSums& convolution);
std::unique_ptr<recipe::ExactTilePlan> make_plan(const Processor& processor,
                                                 const recipe::ExactTiles& convolution);
}  // namespace papilio::cpu

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::ExactSums& convolution);
std::unique_ptr<recipe::ExactTilePlan> make_plan(const Driver& driver, const recipe::ExactTiles& convolution);
}  // namespace papilio::launch
