// Which primes an exact convolution has, and how many the values of its types may need.
#pragma once

#include "convolve/exact/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::convolve_planner {

/// Sets the ring of a recipe that has its cuts, its list of primes, their bits, and the most that it takes.
void choose_primes(recipe::ExactTiles& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner
