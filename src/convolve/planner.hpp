// Plans convolutions.
#pragma once

#include "convolve/methods.hpp"
#include "convolve/problem.hpp"

namespace papilio::convolve_planner {

/// A method's recipe and time, and the arrangement of the problem that they are for.
struct Choice : Candidate {
  Arrangement arrangement;
};

/// Chooses for a problem whose result is not empty. Throws if its memory limit is too small.
Choice plan(const ConvolutionProblem& problem, bool keeps_spectra, const Machine& machine);

}  // namespace papilio::convolve_planner
