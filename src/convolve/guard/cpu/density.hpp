// A lower bound on the magnitudes of the terms of all cells of a box, which clears dense data at the cost of
// reading its signal once.
//
// Cut the signal's rows into groups of g, and let m be the least, over all columns and groups, of the largest
// magnitude in the group. Any 2 g - 1 rows hold a whole group. So each column of 2 g - 1 taps gives every
// cell a term of at least m times its least tap. Along a single axis, rows are stretches of equal length.
#pragma once

#include "convolve/cpu/window.hpp"
#include "convolve/guard/cpu/bit_plane.hpp"
#include "convolve/guard/cpu/routines.hpp"

namespace papilio::cpu {

/// The job has only convolved axes, and the box has one cell on all but the last two. The bound uses taps
/// round the strongest. It is 0 unless both inputs lie in dense rows of the working type.
double least_terms(const GuardRoutines& routines, const TileFormat& format, const math::Convolution& job,
                   const Box& box, const math::Index& strongest);

}  // namespace papilio::cpu
