// FFTW and MKL as peers for Fourier transforms, on one thread.
#pragma once

#include <optional>

#include "fft/problem.hpp"

namespace papilio::bench {

/// Planning overwrites the arrays.
Peer fftw_fft(FftData& data);

/// Nothing unless the loader finds libmkl_rt.so.3 or .2.
std::optional<Peer> mkl_fft(FftData& data);

}  // namespace papilio::bench
