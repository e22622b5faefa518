// Plans Fourier transforms.
#pragma once

#include "fft/problem.hpp"
#include "fft/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::fft_planner {

/// Returns the recipe of one direction. The caller fills in each stage's `chirp`.
recipe::Fft plan(const Layout& given, const FftProblem& problem, const Machine& machine,
                 bool inverse = false);

/// Turns a recipe of Fourier transforms alone into that of the other direction.
void turn_round(recipe::Fft& fft, Norm norm);

// These choose how each stage runs, on a CPU and on a GPU. They set the members of FftStage from `halved` on.
void arrange_for_vectors(recipe::Fft& fft, const Machine& machine);
void arrange_for_blocks(recipe::Fft& fft, const Machine& machine);

}  // namespace papilio::fft_planner
