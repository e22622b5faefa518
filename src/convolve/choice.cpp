// Hands a job to the search that suits its method and its machine.
#include "convolve/choice.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Machine;
using Method = recipe::Convolution::Method;

/// How much slower a transform is taken to be under interpolation, where tiles are done again.
constexpr double interpolation_cost = 4;

bool fits_float32(Type type) { return math::part_of(type) == Type::float32 || size_of(type) <= 2; }

}  // namespace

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

}  // namespace papilio::convolve_planner
