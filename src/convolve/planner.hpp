// Plans convolutions.
#pragma once

#include "papilio/convolve.hpp"
#include "recipe/machine.hpp"
#include "recipe/recipe.hpp"

namespace papilio::convolve_planner {

/// Checks the problem, and throws what is wrong with it.
recipe::Convolution plan(const Layout& a, const Layout& b, const ConvolutionOptions& options,
                         const recipe::Machine& machine);

/// The layout of the result, for arrays of this rank.
Layout result_layout(const recipe::Convolution& convolution, std::size_t rank);

}  // namespace papilio::convolve_planner
