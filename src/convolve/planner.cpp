// Chooses a convolution's method and the order of its axes, within a limit on memory.
#include "convolve/planner.hpp"

#include <set>

#include "base/fail.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Machine;
using Method = recipe::Convolution::Method;

/// How much slower a transform is taken to be under interpolation, where tiles are done again.
constexpr double interpolation_cost = 4;

constexpr int most_lanes = 8;
/// Enough to hide the latency of a transfer, and little enough to be pinned quickly.
constexpr i64 usual_chunk_bytes = 16 << 20;
/// Rows of a chunk are cut as if their filter were this much longer, since short rows copy slowly.
constexpr i64 row_margin = 512;

struct Choice {
  recipe::Convolution recipe{};
  double time = never;
};

bool fits_float32(Type type) { return math::part_of(type) == Type::float32 || size_of(type) <= 2; }

/// What a plan is to do, beside its job.
struct Wish {
  bool transforms;
  bool keeps_spectra;
  /// For an exact job: see recipe::Convolution::Exact.
  ConvolutionMethod asked;
  int primes = 0;
};

/// Its time is `never` if it does not fit the limit, which counts the slack of a caller's workspace.
Choice choose(const math::Convolution& job, const Wish& wish, i64 limit, const Machine& machine) {
  Choice choice{{.job = job,
                 .memory_limit = limit - recipe::workspace_alignment,
                 .exact = {.asked = wish.asked, .primes = wish.primes}}};
  recipe::Convolution& recipe = choice.recipe;
  const bool single =
      fits_float32(job.signal.type) && fits_float32(job.filter.type) && fits_float32(job.result.type);
  recipe.tiling.network.ring = single ? recipe::Ring::complex64 : recipe::Ring::complex128;
  const bool vectors = machine.kind == Machine::Kind::vectors;
  recipe.method = wish.transforms ? Method::transform : Method::cell_sums;
  recipe.keeps_spectra = wish.transforms && wish.keeps_spectra;
  if (job.exact) {
    choice.time = (wish.transforms ? tile_exactly : sum_exactly)(recipe, machine);
  } else if (wish.transforms) {
    recipe.tiling.folded = !math::is_complex(job.result.type);
    choice.time = (vectors ? tile_for_vectors : tile_for_blocks)(recipe, machine) *
                  (job.interpolates ? interpolation_cost : 1);
    if (choice.time >= oversize_cost(1)) return {};
    add_mending(recipe, machine);
  } else {
    choice.time = (vectors ? sum_in_vectors : sum_in_blocks)(recipe, machine);
  }
  return recipe.workspace_bytes + recipe.kept_bytes() <= recipe.memory_limit ? choice : Choice{};
}

/// The axes that may serve as the last: the densest, the densest convolved one, and the longest.
std::set<int> last_axes(const math::Convolution& job) {
  int convolved = job.rank - 1;
  while (convolved > 0 && job.axes[convolved].filter == 1) --convolved;
  const auto axes = recipe::axes_of(job);
  const auto length = [](const math::Axis& axis) { return axis.varies ? 0 : axis.length; };
  return {job.rank - 1, convolved,
          static_cast<int>(std::ranges::max_element(axes, {}, length) - axes.begin())};
}

/// Where no sum has two terms, a transform is the plain product. An exact tile has no room for both the rest
/// of a wide integer and the imaginary part of a fill.
bool has_transform(const math::Convolution& job) {
  return recipe::taps_of(job) > 1 &&
         !(job.exact && job.fill.im != 0 && math::exact::may_be_wide(job, math::Role::signal));
}

struct Candidate {
  std::optional<Plan> plan{};
  double time = never;
};

Candidate best_of(const Request& request, bool transforms, bool keeps_spectra, i64 limit,
                  const Machine& machine) {
  Arrangement arrangement(request, false);
  if (request.may_swap() && !(transforms && keeps_spectra) && request.b.size() > 1) {
    double signal = 1;
    for (const math::Axis& axis : recipe::axes_of(arrangement.job()))
      signal *= static_cast<double>(axis.filter > 1 ? axis.signal : 1);
    const double taps = recipe::taps_of(arrangement.job());
    if (taps > signal || (taps == 1 && request.b.size() > request.a.size())) arrangement = {request, true};
  }
  Candidate best;
  for (const int last : last_axes(arrangement.job())) {
    const Arrangement ordered = arrangement.ending_in(last);
    const Wish wish{transforms && has_transform(ordered.job()), keeps_spectra, request.options.method};
    const Choice choice = choose(ordered.job(), wish, limit, machine);
    if (choice.time < best.time) best = {Plan{ordered, choice.recipe}, choice.time};
  }
  return best;
}

std::optional<Plan> plan_within(const Request& request, bool keeps_spectra, i64 limit,
                                const Machine& machine) {
  const auto best = [&](bool transforms, i64 bytes) {
    return best_of(request, transforms, keeps_spectra, bytes, machine);
  };
  const ConvolutionMethod method = request.options.method;
  // Exact direct sums go in tiles too, where those pay.
  if (method == ConvolutionMethod::transform || (method == ConvolutionMethod::direct && !request.is_exact()))
    return best(method == ConvolutionMethod::transform, limit).plan;
  const Candidate sums = best(false, limit);
  const Candidate tiles = best(true, limit);
  if (tiles.plan) return sums.time <= tiles.time ? sums.plan : tiles.plan;
  return method == ConvolutionMethod::direct || sums.time <= slowest_fit * best(true, no_limit).time
             ? sums.plan
             : std::nullopt;
}

/// The least limit, above one that falls short, at which `attempt` succeeds. It must do so with no limit.
template <class Attempt>
i64 least_limit(i64 short_of, const Attempt& attempt) {
  i64 enough = 2 * short_of;
  for (; !attempt(enough); enough *= 2) short_of = enough;
  while (enough - short_of > 1) {
    const i64 middle = short_of + (enough - short_of) / 2;
    (attempt(middle) ? enough : short_of) = middle;
  }
  return enough;
}

/// Gives a job the strides of dense arrays, and measures them.
Streaming dense_chunk(math::Convolution job) {
  Streaming chunk{.signal_bytes = static_cast<i64>(size_of(job.signal.type)),
                  .filter_bytes = static_cast<i64>(size_of(job.filter.type)),
                  .result_bytes = static_cast<i64>(size_of(job.result.type)) * std::max(job.limbs, 1)};
  job.limb_stride = sizeof(u64);
  for (int index = job.rank - 1; index >= 0; --index) {
    math::Axis& axis = job.axes[index];
    axis.start = axis.filter - 1;
    axis.signal = axis.start + axis.length;
    axis.signal_stride = std::exchange(chunk.signal_bytes, chunk.signal_bytes * axis.signal);
    axis.filter_stride = axis.varies || axis.filter > 1 ? chunk.filter_bytes : 0;
    chunk.filter_bytes *= axis.varies ? axis.length : axis.filter;
    axis.result_stride = std::exchange(chunk.result_bytes, chunk.result_bytes * axis.length);
  }
  for (i64* const bytes : {&chunk.signal_bytes, &chunk.filter_bytes, &chunk.result_bytes})
    *bytes = round_up(*bytes, recipe::workspace_alignment);
  if (job.boundary != math::Boundary::constant) job.boundary = math::Boundary::zero;
  chunk.recipe.job = job;
  return chunk;
}

/// Halves the chunk where its margin weighs least, and while that axis is `margins` times as long as it.
bool halve(Streaming& chunk, i64 margins) {
  math::Convolution job = chunk.recipe.job;
  const auto axes = recipe::axes_of(job);
  const auto room = [&](const math::Axis& axis) {
    if (axis.length < std::max<i64>(2, margins * (axis.filter - 1))) return 0.0;
    return static_cast<double>(axis.length) /
           static_cast<double>(axis.filter + (&axis == &axes.back() ? row_margin : 0));
  };
  math::Axis& longest = *std::ranges::max_element(axes, {}, room);
  if (room(longest) == 0) return false;
  longest.length = divide_up(longest.length, 2);
  chunk = dense_chunk(job);
  return true;
}

std::optional<Streaming> stream_within(const recipe::Convolution& whole, i64 limit, const Machine& machine) {
  for (int lanes = most_lanes; lanes > 0; lanes /= 2) {
    Streaming chunk = dense_chunk(whole.job);
    while (chunk.chunk_bytes() > usual_chunk_bytes && halve(chunk, 16)) {
    }
    do {
      const i64 left = limit / lanes - 2 * chunk.chunk_bytes();
      // A lane cannot know the values of the chunks to come.
      const Wish wish{whole.method == Method::transform, false, whole.exact.asked, whole.exact.most_primes};
      const Choice choice = choose(chunk.recipe.job, wish, left, machine);
      if (choice.time < never && (lanes == 1 || left >= chunk.chunk_bytes())) {
        for (int axis = 0; axis < whole.job.rank; ++axis)
          chunk.chunks *= divide_up(whole.job.axes[axis].length, chunk.recipe.job.axes[axis].length);
        chunk.lanes = static_cast<int>(std::min<i64>(lanes, chunk.chunks));
        chunk.recipe = choice.recipe;
        return chunk;
      }
    } while (halve(chunk, lanes > 1 ? 4 : 1));
  }
  return std::nullopt;
}

}  // namespace

Plan plan(const Request& request, bool keeps_spectra, const Machine& machine) {
  const auto attempt = [&](i64 limit) { return plan_within(request, keeps_spectra, limit, machine); };
  const auto limit = static_cast<i64>(std::min<std::size_t>(request.options.max_memory, no_limit));
  // By default, half of a GPU's memory is left to the arrays.
  if (const i64 first = limit > 0 ? limit : machine.memory_bytes / 2; first > 0) {
    if (std::optional<Plan> found = attempt(first)) return *std::move(found);
  }
  std::optional<Plan> unlimited = attempt(no_limit);
  if (!unlimited) {
    fail(ErrorCode::invalid_value, "on this device a transform takes at most ", math::most_block_axes,
         " axes, and a kernel of at most 2^30 cells on each; use method auto or direct");
  }
  if (limit == 0) return *std::move(unlimited);

  std::string needs = concat(least_limit(limit, attempt));
  if (machine.kind == Machine::Kind::blocks) {
    const auto streams = [&](i64 bytes) {
      const std::optional<Plan> found = attempt(bytes);
      return found && stream_within(found->recipe, bytes - found->recipe.kept_bytes(), machine);
    };
    needs = concat(least_limit(limit, streams), " with arrays on the host, and ", needs,
                   " with all on the device");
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
  const i64 limit = like.memory_limit + recipe::workspace_alignment;
  std::optional<recipe::Convolution> found = attempt(limit);
  if (!found) {
    fail(ErrorCode::invalid_value, "max_memory is ", limit, " bytes, but with the ", primes,
         " primes that its values take, this convolution needs at least ", least_limit(limit, attempt));
  }
  found->memory_limit = like.memory_limit;
  return *std::move(found);
}

Streaming plan_streaming(const recipe::Convolution& whole, const Machine& machine) {
  const auto attempt = [&](i64 limit) { return stream_within(whole, limit - whole.kept_bytes(), machine); };
  const i64 limit = whole.memory_limit + recipe::workspace_alignment;
  if (std::optional<Streaming> found = attempt(limit)) return *std::move(found);
  fail(ErrorCode::invalid_value, "max_memory is ", limit,
       " bytes, but taking these host arrays through the device needs at least ",
       least_limit(limit, attempt));
}

}  // namespace papilio::convolve_planner
