// The probes on the first CUDA device.
#include <stdexcept>

#include "targets/device.hpp"

namespace papilio::kernel_test {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

cudaStream_t queue() { return nullptr; }
void finish() { check(cudaDeviceSynchronize()); }

std::string missing_target() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  return status == cudaSuccess ? "" : std::string("there is no CUDA device: ") + cudaGetErrorString(status);
}
bool is_gpu() { return true; }

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return memory;
}
void release(void* memory) { cudaFree(memory); }
void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

i64 max_root_groups() { return k::max_cooperative_groups<Probe<GroupJob<Kind::root>>>(queue()); }

}  // namespace papilio::kernel_test
