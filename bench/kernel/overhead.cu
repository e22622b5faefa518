// What the kernel layer costs: a shuffle, a reduction and a packet copy, each beside its hand-written CUDA
// form.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "papilio/kernel/kernel.hpp"
#include "papilio/kernel/launch.hpp"

namespace {

namespace k = papilio::kernel;
using Four = k::Packet<float, 4>;

constexpr int block = 256;
constexpr int length = 1 << 26;
// The kernels that repeat a step work on fewer values, so that the step sets their time and memory does not.
constexpr int repeats = 256;
constexpr int repeating_groups = 1 << 13;

struct Arrays {
  static constexpr int threads = block;
  const float* in;
  float* out;
};

struct Shuffle : Arrays {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    Four value = k::load<Four>(in + 4 * group.global_index());
    for (int i = 0; i < repeats; ++i) value = k::shuffle_xor(group.sub_group(), value, 5);
    k::store(out + 4 * group.global_index(), k::shuffle_down(group.sub_group(), value, 1));
  }
};

__global__ __launch_bounds__(block) void shuffle_by_hand(const float* in, float* out) {
  const size_t index = size_t{blockIdx.x} * block + threadIdx.x;
  float4 v = reinterpret_cast<const float4*>(in)[index];
  for (int i = 0; i < repeats; ++i) {
    v = {__shfl_xor_sync(~0U, v.x, 5), __shfl_xor_sync(~0U, v.y, 5), __shfl_xor_sync(~0U, v.z, 5),
         __shfl_xor_sync(~0U, v.w, 5)};
  }
  reinterpret_cast<float4*>(out)[index] = {__shfl_down_sync(~0U, v.x, 1), __shfl_down_sync(~0U, v.y, 1),
                                           __shfl_down_sync(~0U, v.z, 1), __shfl_down_sync(~0U, v.w, 1)};
}

__device__ float warp_sum(float value, int lanes = 32) {
  for (int mask = lanes / 2; mask > 0; mask /= 2) value += __shfl_xor_sync(~0U, value, mask);
  return value;
}

/// The sum of each 1024 values.
struct Sums : Arrays {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const float sum =
        k::reduce(group, k::reduce(k::load<Four>(in + 4 * group.global_index()), k::add), k::add);
    if (group.is_leader()) out[group.index()] = sum;
  }
};

__global__ __launch_bounds__(block) void sums_by_hand(const float* in, float* out) {
  __shared__ float totals[block / 32];
  const float4 v = reinterpret_cast<const float4*>(in)[size_t{blockIdx.x} * block + threadIdx.x];
  const float total = warp_sum((v.x + v.y) + (v.z + v.w));
  if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const float sum = warp_sum(totals[threadIdx.x % (block / 32)], block / 32);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

/// Each thread in turn takes the sum of the work-group off its own value.
struct RepeatedSums : Arrays {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    float value = in[group.global_index()];
    for (int i = 0; i < repeats; ++i) {
      const float sum = k::reduce(group, value, k::add);
      if (group.local_index() == i) value -= sum;
    }
    out[group.global_index()] = value;
  }
};

__global__ __launch_bounds__(block) void repeated_sums_by_hand(const float* in, float* out) {
  __shared__ __align__(16) float totals[block / 32];
  const size_t index = size_t{blockIdx.x} * block + threadIdx.x;
  float value = in[index];
  for (int i = 0; i < repeats; ++i) {
    const float total = warp_sum(value);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = total;
    __syncthreads();
    float sum = totals[0];
    for (int warp = 1; warp < block / 32; ++warp) sum += totals[warp];
    __syncthreads();
    if (threadIdx.x == i) value -= sum;
  }
  out[index] = value;
}

struct Copy : Arrays {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    k::store(out + 4 * group.global_index(), k::load<Four>(in + 4 * group.global_index()));
  }
};

__global__ __launch_bounds__(block) void copy_by_hand(const float* in, float* out) {
  const size_t index = size_t{blockIdx.x} * block + threadIdx.x;
  reinterpret_cast<float4*>(out)[index] = reinterpret_cast<const float4*>(in)[index];
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

float microseconds(const std::function<void()>& launch) {
  constexpr int launches = 10;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  launch();
  check(cudaEventRecord(start));
  for (int i = 0; i < launches; ++i) launch();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds * 1000 / launches;
}

std::vector<float> output_of(const std::function<void()>& launch, float* out) {
  std::vector<float> values(length);
  check(cudaMemset(out, 0, length * sizeof(float)));
  launch();
  check(cudaMemcpy(values.data(), out, length * sizeof(float), cudaMemcpyDefault));
  return values;
}

/// Prints the medians of turns taken alternately, once the two forms are seen to agree.
template <class Kernel>
void compare(const char* name, void (*by_hand)(const float*, float*), int groups, Arrays arrays) {
  const auto layer = [&] { k::launch(nullptr, groups, Kernel{arrays}); };
  const auto hand = [&] { by_hand<<<groups, block>>>(arrays.in, arrays.out); };
  if (output_of(layer, arrays.out) != output_of(hand, arrays.out)) {
    throw std::runtime_error(std::string(name) + ": the two forms disagree");
  }
  constexpr int turns = 21;
  std::vector<float> ours, theirs;
  for (int turn = 0; turn < turns; ++turn) {
    ours.push_back(microseconds(layer));
    theirs.push_back(microseconds(hand));
  }
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  std::printf("%-20s %10.1f %10.1f %7.3f\n", name, ours[turns / 2], theirs[turns / 2],
              ours[turns / 2] / theirs[turns / 2]);
}

}  // namespace

int main() try {
  cudaDeviceProp device{};
  if (const cudaError_t status = cudaGetDeviceProperties(&device, 0); status != cudaSuccess) {
    std::printf("Skipped: there is no CUDA device: %s\n", cudaGetErrorString(status));
    return 0;
  }
  // Small whole numbers, whose sums are the same in any order.
  std::vector<float> values(length);
  for (int i = 0; i < length; ++i) values[i] = float(i % 251);
  float* in = nullptr;
  float* out = nullptr;
  check(cudaMalloc(&in, length * sizeof(float)));
  check(cudaMalloc(&out, length * sizeof(float)));
  check(cudaMemcpy(in, values.data(), length * sizeof(float), cudaMemcpyDefault));

  std::printf("%s, in microseconds\n%-20s %10s %10s %7s\n", device.name, "", "layer", "by hand", "ratio");
  compare<Shuffle>("shuffle", shuffle_by_hand, repeating_groups, {in, out});
  compare<Sums>("reduction", sums_by_hand, length / (4 * block), {in, out});
  compare<RepeatedSums>("repeated reduction", repeated_sums_by_hand, repeating_groups, {in, out});
  compare<Copy>("packet copy", copy_by_hand, length / (4 * block), {in, out});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
