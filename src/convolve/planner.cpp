// Chooses a convolution's method and the order of its axes, within a limit on memory.
#include "convolve/planner.hpp"

#include <set>

#include "convolve/no_plan.hpp"
#include "convolve/streaming/planner.hpp"

namespace papilio::convolve_planner {
namespace {

template <class Recipe>
void consider(const recipe::Request& request, const Machine& machine, std::optional<Candidate>& best) {
  if (!Recipe::serves(request)) return;
  Recipe method{{request}};
  const double time = complete(method, machine);
  if (time < (best ? best->time : never) && method.workspace_bytes + method.kept_bytes <= method.memory_limit)
    best = Candidate{{std::move(method)}, time};
}

/// The axes that may serve as the last: the densest, the densest convolved one, and the longest. A CPU's
/// direct sums may also take items with short filters of their own side by side.
std::set<int> last_axes(const math::Convolution& job, bool takes_items) {
  const auto axes = recipe::axes_of(job);
  const auto longest = [&](bool counts_items) {
    const auto length = [&](const math::Axis& axis) {
      return axis.is_per_item() && !counts_items ? 0 : axis.length;
    };
    return static_cast<int>(std::ranges::max_element(axes, {}, length) - axes.begin());
  };
  return {job.rank - 1, recipe::densest_convolved(job), longest(false), longest(takes_items)};
}

/// The fastest choice with tiles, or with only direct sums, over the orders of the axes. Where the inputs may
/// be swapped, the larger one is the signal.
std::optional<Choice> best_of(const ConvolutionProblem& problem, bool transforms, bool keeps_spectra,
                              i64 limit, const Machine& machine) {
  Arrangement arrangement(problem, false);
  if (problem.may_swap() && !(transforms && keeps_spectra) && problem.b.size() > 1) {
    const double signal = recipe::signal_cells_of(arrangement.job());
    const double taps = recipe::taps_of(arrangement.job());
    if (taps > signal || (taps == 1 && problem.b.size() > problem.a.size())) arrangement = {problem, true};
  }
  std::optional<Choice> best;
  for (const int last : last_axes(arrangement.job(), !transforms && machine.kind == Machine::Kind::vectors)) {
    const Arrangement ordered = arrangement.ending_in(last);
    const bool has_tiles = transforms && has_transform(ordered.job());
    // An attempt orders the axes itself, so it gets the order that suits its second choice.
    const bool may_attempt = last == recipe::densest_convolved(arrangement.job());
    std::optional<Candidate> found = choose({.job = ordered.job(),
                                             .memory_limit = limit - workspace_alignment,
                                             .transforms = has_tiles,
                                             .keeps_spectra = has_tiles && keeps_spectra,
                                             .asked = problem.options.method,
                                             .may_attempt = may_attempt},
                                            machine);
    if (found && (!best || found->time < best->time)) best = Choice{*std::move(found), ordered};
  }
  return best;
}

std::optional<Choice> plan_within(const ConvolutionProblem& problem, bool keeps_spectra, i64 limit,
                                  const Machine& machine) {
  const auto best = [&](bool transforms, i64 bytes) {
    return best_of(problem, transforms, keeps_spectra, bytes, machine);
  };
  const ConvolutionMethod method = problem.options.method;
  // Exact direct sums go in tiles too, where those pay.
  if (method == ConvolutionMethod::transform || (method == ConvolutionMethod::direct && !problem.is_exact()))
    return best(method == ConvolutionMethod::transform, limit);
  std::optional<Choice> sums = best(false, limit);
  std::optional<Choice> tiles = best(true, limit);
  if (tiles && (!sums || tiles->time < sums->time)) return tiles;
  if (tiles || !sums || method == ConvolutionMethod::direct) return sums;
  const std::optional<Choice> unlimited = best(true, no_limit);
  if (unlimited && sums->time > slowest_fit * unlimited->time) return std::nullopt;
  return sums;
}

}  // namespace

// Where no sum has two terms, a transform would be the plain product. An exact tile has no plane for both the
// low part of a wide integer and the imaginary part of a fill.
bool has_transform(const math::Convolution& job) {
  return recipe::taps_of(job) > 1 &&
         !(job.exact && job.fill.im != 0 && math::exact::may_have_rest(job, math::Role::signal));
}

std::optional<Candidate> choose(const recipe::Request& request, const Machine& machine) {
  std::optional<Candidate> best;
  [&]<class... Recipes>(std::type_identity<std::variant<Recipes...>> /*list*/) {
    (consider<Recipes>(request, machine, best), ...);
  }(std::type_identity<decltype(recipe::Convolution::method)>());
  return best;
}

Choice plan(const ConvolutionProblem& problem, bool keeps_spectra, const Machine& machine) {
  const auto attempt = [&](i64 limit) { return plan_within(problem, keeps_spectra, limit, machine); };
  const auto limit = static_cast<i64>(std::min<std::size_t>(problem.options.max_memory, no_limit));
  // By default, half of a GPU's memory is left to the arrays.
  if (const i64 first = limit > 0 ? limit : machine.memory_bytes / 2; first > 0) {
    if (std::optional<Choice> found = attempt(first)) return *std::move(found);
  }
  std::optional<Choice> unlimited = attempt(no_limit);
  if (!unlimited) {
    detail::fail_to_fit("on this device a transform takes at most ", math::max_block_axes,
                        " axes, and a kernel of at most 2^30 cells on each; use method auto or direct");
  }
  if (limit == 0) return *std::move(unlimited);

  std::string needs = concat(min_limit(limit, attempt));
  if (machine.kind == Machine::Kind::blocks) {
    const auto streams = [&](i64 bytes) {
      const std::optional<Choice> found = attempt(bytes);
      return found && stream_within(found->recipe, bytes - found->recipe.common().kept_bytes, machine);
    };
    needs =
        concat(min_limit(limit, streams), " with arrays on the host, and ", needs, " with all on the device");
  }
  detail::fail_to_fit("max_memory is ", limit, " bytes, but this convolution needs at least ", needs);
}

}  // namespace papilio::convolve_planner
