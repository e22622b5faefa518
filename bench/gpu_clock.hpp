// What the benchmarks on a GPU share: finding it, filling its kernel cache, and timing by events.
#pragma once

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "common.hpp"
#include "cufft_peer.hpp"
#include "floor.hpp"
#include "papilio/papilio.hpp"
#include "table.hpp"

namespace papilio::bench {

/// Prints what the first GPU is, or why there is none.
inline std::optional<Device> open_gpu() {
  const std::vector<DeviceStatus> all = devices();
  const DeviceStatus status =
      *std::ranges::find_if(all, [](const auto& entry) { return entry.name.starts_with("cuda"); });
  fmt::print("{}: {}\n", status.name, status.description);
  return status.usable ? std::optional(Device::open("cuda")) : std::nullopt;
}

/// A Clock for work on its stream.
class GpuClock {
 public:
  GpuClock() {
    check(cudaStreamCreate(&stream_));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  GpuClock(const GpuClock&) = delete;
  GpuClock& operator=(const GpuClock&) = delete;
  ~GpuClock() {
    cudaEventDestroy(stop_);
    cudaEventDestroy(start_);
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  double operator()(const Work& work, int calls) const {
    // One call ahead of the first event keeps the device busy while the host enqueues the rest.
    work();
    check(cudaEventRecord(start_, stream_));
    for (int call = 0; call < calls; ++call) work();
    check(cudaEventRecord(stop_, stream_));
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds * 1e-3;
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

/// The clock must outlive them. A multiprocessor has 128 lanes for floats, as from Ampere's sm_86 on.
inline Floors floors_of(const Device& gpu, const GpuClock& clock) {
  const auto attribute = [](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, 0));
    return static_cast<double>(value);
  };
  const auto copy = [gpu, &clock](std::int64_t bytes) {
    Buffer<std::uint8_t> memory(gpu, {2 * bytes});
    const Work work = [&] {
      check(cudaMemcpyAsync(memory.data(), memory.data() + bytes, bytes, cudaMemcpyDeviceToDevice,
                            clock.stream()));
    };
    return by_turns({work}, std::cref(clock), 0.02, 11)[0].median;
  };
  const double rate = 128 * attribute(cudaDevAttrMultiProcessorCount) * attribute(cudaDevAttrClockRate) * 1e3;
  constexpr std::int64_t bytes = 128 << 20;
  fmt::print("{:.1f} T multiply-adds of floats a second; a copy of 128 MiB moves {:.2f} TB/s\n", rate * 1e-12,
             2 * bytes / copy(bytes) * 1e-12);
  return {copy, rate, rate / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
}

}  // namespace papilio::bench
