// cuFFT as a peer: convolution of float32 arrays, by batches of tiles or by one whole transform.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace papilio::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

struct CufftConvolution {
  struct Size {
    int planes;
    int rows;
    int columns;
  };

  const float* a;
  const float* b;
  float* out;
  Size a_size;
  Size b_size;
};

// These plan. Each call of the result launches one CUDA graph, the kernel's transform included.

/// The tile's sides are powers of two, with at least 1024 cells in all. The tiles go through in so many
/// parts: smaller parts stay in L2, but take more launches.
std::function<void()> plan_cufft_tiles(const CufftConvolution& convolution, CufftConvolution::Size tile,
                                       int parts, cudaStream_t stream);

/// `padded` holds the full result.
std::function<void()> plan_cufft_whole(const CufftConvolution& convolution, CufftConvolution::Size padded,
                                       cudaStream_t stream);

}  // namespace papilio::bench
