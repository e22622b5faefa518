// Plans Fourier transforms.
#pragma once

#include "fft/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::fft_planner {

/// Checks the problem, and returns the recipe of its forward transform. The caller fills in each stage's
/// `chirp`.
recipe::Fft plan(const Layout& given, const FftOptions& options, const Machine& machine);

/// Returns the recipe with its direction set, and with the scale that `norm` gives that direction.
recipe::Fft directed(recipe::Fft fft, bool inverse, Norm norm);

// These choose how each stage runs, on a CPU and on a GPU. They set the members of FftStage from `halved` on.
void arrange_for_vectors(recipe::Fft& fft, const Machine& machine);
void arrange_for_blocks(recipe::Fft& fft, const Machine& machine);

}  // namespace papilio::fft_planner
