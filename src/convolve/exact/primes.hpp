// Which primes an exact convolution has, and how many the values of its types may need.
#pragma once

#include "convolve/exact/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::convolve_planner {

/// For a recipe that has its cuts: sets its ring, its list of primes, a lower bound on their bits, and the
/// most primes that any values can need.
void choose_primes(recipe::ExactTiles& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
