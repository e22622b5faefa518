// cuFFT and VkFFT as peers for Fourier transforms.
#pragma once

#include <optional>

#include "fft/problem.hpp"
#include "gpu_clock.hpp"

namespace papilio::bench {

Peer cufft_fft(FftData& data, cudaStream_t stream);

/// Nothing if it was built without VkFFT, or for an inverse transform.
std::optional<Peer> vkfft_fft(FftData& data, cudaStream_t stream);

}  // namespace papilio::bench
