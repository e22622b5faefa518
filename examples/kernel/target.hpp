// Runs kernels on the target that a file is compiled for.
#pragma once

#include <papilio/kernel/launch.hpp>
#include <stdexcept>
#include <string>

#if defined(PAPILIO_TARGET_CUDA)

inline void check(cudaError_t status, const char* failure) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string(failure) + ": " + cudaGetErrorString(status));
}

/// Calls `enqueue(queue, a copy of the problem on the device)`, and brings the copy back.
template <class Problem, class Enqueue>
void on_device(Problem& problem, Enqueue enqueue) {
  Problem* copy = nullptr;
  check(cudaSetDevice(0), "there is no CUDA device");
  check(cudaMalloc(&copy, sizeof problem), "cudaMalloc");
  check(cudaMemcpy(copy, &problem, sizeof problem, cudaMemcpyDefault), "cudaMemcpy");
  cudaStream_t stream = cudaStreamLegacy;
  enqueue(stream, *copy);
  check(cudaMemcpy(&problem, copy, sizeof problem, cudaMemcpyDefault), "cudaMemcpy");
  check(cudaFree(copy), "cudaFree");
}

#elif defined(PAPILIO_TARGET_SYCL)

template <class Problem, class Enqueue>
void on_device(Problem& problem, Enqueue enqueue) {
  sycl::queue queue{sycl::property::queue::in_order{}};
  auto* copy = sycl::malloc_device<Problem>(1, queue);
  queue.copy(&problem, copy, 1);
  enqueue(queue, *copy);
  queue.copy(copy, &problem, 1).wait_and_throw();
  sycl::free(copy, queue);
}

#endif
