// Makes the program of a convolution. An exact one is planned again as its values become known.
#pragma once

#include "convolve/methods.hpp"
#include "runtime/backend.hpp"

namespace papilio {

std::unique_ptr<recipe::ConvolutionProgram> prepare_convolution(const detail::Backend& backend,
                                                                const recipe::Convolution& convolution);

}  // namespace papilio
