// FFTW as a peer: convolution pipelines.
#pragma once

#include <vector>

#include "convolution_problem.hpp"
#include "peer.hpp"

namespace papilio::bench {

/// Overlap-save over tile sizes, and for a volume or a large kernel one whole transform over block widths.
/// Each run includes the kernel's transform. Plans are measured once, and then come from a wisdom file.
std::vector<Tuning> fftw_convolutions(ConvolutionData& data);

}  // namespace papilio::bench
