// Plans Fourier transforms.
#pragma once

#include "fft/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::fft_planner {

/// Checks the options, and gives a forward recipe whose stages lack only their chirps' spectra.
recipe::Fft plan(const Layout& given, const FftOptions& options, const Machine& machine);

/// Turns a recipe to a direction, and sets its scale.
recipe::Fft directed(recipe::Fft fft, bool inverse, Norm norm);

// Each of these chooses how the stages run, from `halved` on.
void arrange_for_vectors(recipe::Fft& fft, const Machine& machine);
void arrange_for_blocks(recipe::Fft& fft, const Machine& machine);

}  // namespace papilio::fft_planner
