// Which primes an exact convolution has, and how many the values of its types may need.
#pragma once

#include "recipe/convolution.hpp"
#include "recipe/machine.hpp"

namespace papilio::convolve_planner {

/// Sets the ring of a recipe that has its cuts, its list of primes, their bits, and the most that it takes.
void choose_primes(recipe::Convolution& convolution, const recipe::Machine& machine);

}  // namespace papilio::convolve_planner
