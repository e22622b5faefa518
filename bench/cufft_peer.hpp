// cuFFT as a peer: overlap-save convolution of float32 arrays on batched transforms.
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
    int rows;
    int columns;
  };

  const float* a;
  const float* b;
  float* out;
  Size a_size;
  Size b_size;
  /// Powers of two, with at least 1024 cells in all.
  Size tile;
  /// The tiles go through in this many parts. Smaller parts stay in L2, but take more launches.
  int parts;
};

/// Plans. Each call of the result launches one CUDA graph, the kernel's transform included.
std::function<void()> plan_cufft(const CufftConvolution& convolution, cudaStream_t stream);

}  // namespace papilio::bench
