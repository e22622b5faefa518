// Hands a job to the search that suits its method and its machine.
#include "convolve/choice.hpp"

namespace papilio::convolve_planner {
namespace {

using Method = recipe::Convolution::Method;

/// How much slower a transform is taken to be under interpolation, where tiles are done again.
constexpr double interpolation_cost = 4;
/// Rows are halved as if their filter were this much longer, since short rows copy slowly.
constexpr i64 row_margin = 512;

bool fits_float32(Type type) { return math::part_of(type) == Type::float32 || size_of(type) <= 2; }

}  // namespace

bool takes_float32(const math::Convolution& job) {
  return fits_float32(job.signal.type) && fits_float32(job.filter.type) && fits_float32(job.result.type);
}

bool halve_result(math::Convolution& job, i64 margins) {
  const auto axes = recipe::axes_of(job);
  const auto room = [&](const math::Axis& axis) {
    if (axis.length < std::max<i64>(2, margins * (axis.filter - 1))) return 0.0;
    return static_cast<double>(axis.length) /
           static_cast<double>(axis.filter + (&axis == &axes.back() ? row_margin : 0));
  };
  math::Axis& longest = *std::ranges::max_element(axes, {}, room);
  if (room(longest) == 0) return false;
  longest.length = divide_up(longest.length, 2);
  return true;
}

Choice choose(const math::Convolution& job, const Wish& wish, i64 limit, const Machine& machine) {
  if (job.clips) return choose_clipped(job, wish, limit, machine);
  Choice choice{{.job = job,
                 .memory_limit = limit - workspace_alignment,
                 .exact = {.asked = wish.asked, .primes = wish.primes}}};
  recipe::Convolution& recipe = choice.recipe;
  recipe.tiling.network.ring = takes_float32(job) ? rings::complex64 : rings::complex128;
  const bool vectors = machine.kind == Machine::Kind::vectors;
  recipe.method = wish.transforms ? Method::transform : Method::cell_sums;
  recipe.keeps_spectra = wish.transforms && wish.keeps_spectra;
  if (job.exact) {
    choice.time = (wish.transforms ? tile_exactly : sum_exactly)(recipe, machine);
  } else if (wish.transforms) {
    recipe.tiling.right_angle = !math::is_complex(job.result.type);
    choice.time = (vectors ? tile_for_vectors : tile_for_blocks)(recipe, machine) *
                  (job.interpolates ? interpolation_cost : 1);
    if (choice.time >= oversize_cost(1)) return {};
    add_repair(recipe, machine);
  } else {
    choice.time = (vectors ? sum_in_vectors : sum_in_blocks)(recipe, machine);
  }
  return recipe.workspace_bytes + recipe.kept_bytes() <= recipe.memory_limit ? choice : Choice{};
}

}  // namespace papilio::convolve_planner
