// From the C interface's options to the C++ ones, for both libraries.
#pragma once

#include "c/bridge.hpp"
#include "papilio/papilio.hpp"

namespace papilio::c {

ConvolutionOptions to_options(const papilio_convolution_options* given);
FftOptions to_options(const papilio_fft_options* given);
NttOptions to_options(const papilio_ntt_options* given, const Layout& layout);
LdeOptions to_options(const papilio_lde_options* given, const Layout& layout);

}  // namespace papilio::c
