// The program of a convolution that clips.
#pragma once

#include "convolve/methods.hpp"
#include "runtime/backend.hpp"

namespace papilio {

std::unique_ptr<recipe::ConvolutionProgram> prepare_clipped(const detail::Backend& backend,
                                                            const recipe::Convolution& convolution);

}  // namespace papilio
