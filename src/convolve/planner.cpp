// Chooses a convolution's method and the order of its axes, within a limit on memory.
#include "convolve/planner.hpp"

#include <set>

#include "base/fail.hpp"
#include "convolve/choice.hpp"
#include "convolve/streaming/planner.hpp"

namespace papilio::convolve_planner {
namespace {

/// The axes that may serve as the last: the densest, the densest convolved one, and the longest.
std::set<int> last_axes(const math::Convolution& job) {
  int convolved = job.rank - 1;
  while (convolved > 0 && !job.axes[convolved].is_convolved()) --convolved;
  const auto axes = recipe::axes_of(job);
  const auto length = [](const math::Axis& axis) { return axis.is_per_item() ? 0 : axis.length; };
  return {job.rank - 1, convolved,
          static_cast<int>(std::ranges::max_element(axes, {}, length) - axes.begin())};
}

/// Where no sum has two terms, a transform is the plain product. An exact tile has no room for both the rest
/// of a wide integer and the imaginary part of a fill.
bool has_transform(const math::Convolution& job) {
  return recipe::taps_of(job) > 1 &&
         !(job.exact && job.fill.im != 0 && math::exact::may_have_rest(job, math::Role::signal));
}

struct Candidate {
  std::optional<Plan> plan{};
  double time = never;
};

Candidate best_of(const ConvolutionProblem& problem, bool transforms, bool keeps_spectra, i64 limit,
                  const Machine& machine) {
  Arrangement arrangement(problem, false);
  if (problem.may_swap() && !(transforms && keeps_spectra) && problem.b.size() > 1) {
    double signal = 1;
    for (const math::Axis& axis : recipe::axes_of(arrangement.job()))
      signal *= static_cast<double>(axis.is_convolved() ? axis.signal : 1);
    const double taps = recipe::taps_of(arrangement.job());
    if (taps > signal || (taps == 1 && problem.b.size() > problem.a.size())) arrangement = {problem, true};
  }
  Candidate best;
  for (const int last : last_axes(arrangement.job())) {
    const Arrangement ordered = arrangement.ending_in(last);
    const Wish wish{transforms && has_transform(ordered.job()), keeps_spectra, problem.options.method};
    const Choice choice = choose(ordered.job(), wish, limit, machine);
    if (choice.time < best.time) best = {Plan{ordered, choice.recipe, choice.time}, choice.time};
  }
  return best;
}

std::optional<Plan> plan_within(const ConvolutionProblem& problem, bool keeps_spectra, i64 limit,
                                const Machine& machine) {
  const auto best = [&](bool transforms, i64 bytes) {
    return best_of(problem, transforms, keeps_spectra, bytes, machine);
  };
  const ConvolutionMethod method = problem.options.method;
  // Exact direct sums go in tiles too, where those pay.
  if (method == ConvolutionMethod::transform || (method == ConvolutionMethod::direct && !problem.is_exact()))
    return best(method == ConvolutionMethod::transform, limit).plan;
  const Candidate sums = best(false, limit);
  const Candidate tiles = best(true, limit);
  if (tiles.plan) return sums.time <= tiles.time ? sums.plan : tiles.plan;
  return method == ConvolutionMethod::direct || sums.time <= slowest_fit * best(true, no_limit).time
             ? sums.plan
             : std::nullopt;
}

}  // namespace

Plan plan(const ConvolutionProblem& problem, bool keeps_spectra, const Machine& machine) {
  const auto attempt = [&](i64 limit) { return plan_within(problem, keeps_spectra, limit, machine); };
  const auto limit = static_cast<i64>(std::min<std::size_t>(problem.options.max_memory, no_limit));
  // By default, half of a GPU's memory is left to the arrays.
  if (const i64 first = limit > 0 ? limit : machine.memory_bytes / 2; first > 0) {
    if (std::optional<Plan> found = attempt(first)) return *std::move(found);
  }
  std::optional<Plan> unlimited = attempt(no_limit);
  if (!unlimited) {
    fail(ErrorCode::invalid_value, "on this device a transform takes at most ", math::max_block_axes,
         " axes, and a kernel of at most 2^30 cells on each; use method auto or direct");
  }
  if (limit == 0) return *std::move(unlimited);

  std::string needs = concat(min_limit(limit, attempt));
  if (machine.kind == Machine::Kind::blocks) {
    const auto streams = [&](i64 bytes) {
      const std::optional<Plan> found = attempt(bytes);
      return found && stream_within(found->recipe, bytes - found->recipe.kept_bytes(), machine);
    };
    needs =
        concat(min_limit(limit, streams), " with arrays on the host, and ", needs, " with all on the device");
  }
  fail(ErrorCode::invalid_value, "max_memory is ", limit, " bytes, but this convolution needs at least ",
       needs);
}

recipe::Convolution plan_again(const recipe::Convolution& like, const math::Convolution& job, int primes,
                               i64 taken_bytes, const Machine& machine) {
  const auto attempt = [&](i64 limit) {
    const Choice choice =
        choose(job, {true, like.keeps_spectra, like.exact.asked, primes}, limit - taken_bytes, machine);
    return choice.time < never ? std::optional(choice.recipe) : std::nullopt;
  };
  const i64 limit = like.memory_limit + workspace_alignment;
  std::optional<recipe::Convolution> found = attempt(limit);
  if (!found) {
    // Under `clip` the block of sums grows with the limit, up to half of it.
    const i64 own = min_limit(limit, attempt);
    const i64 block = like.block_bytes > 0 ? std::max(like.block_bytes, own) : 0;
    fail(ErrorCode::invalid_value, "max_memory is ", limit + like.block_bytes, " bytes, but with the ",
         primes, " primes that its values take, this convolution needs at least ", own + block);
  }
  found->memory_limit = like.memory_limit;
  return *std::move(found);
}

}  // namespace papilio::convolve_planner
