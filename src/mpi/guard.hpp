// Finds the cells of a distributed result that the transform's noise leaves in doubt, in a few boxes.
#pragma once

#include <vector>

#include "mpi/convolution.hpp"

namespace papilio::mpi {

// Both are collective, give all ranks the same boxes, and take the arrays of one item of the batch.

/// Boxes that hold each cell whose size is at most the guard's floor, unless the magnitudes of its terms are
/// known to exceed that. A correlation has reversed b already.
std::vector<Box> doubtful_boxes(Runner& runner, const ConvolutionProblem& problem, const Scheme::Guard& guard,
                                const Array& a, const Array& b, const Array& out);
/// Boxes that hold each cell which has been marked as pending.
std::vector<Box> marked_boxes(Runner& runner, const Array& out);

}  // namespace papilio::mpi
