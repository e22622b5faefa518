// A GPU whose memory is the host's, so that it fails with the host's. It runs nothing, and sums up its
// launches.
#pragma once

#include <array>
#include <atomic>
#include <cstring>

#include "convolve/exact/gpu/stats_kernels.hpp"
#include "device/cpu/backend.hpp"
#include "internal/recording_driver.hpp"
#include "runtime/access.hpp"

namespace papilio::test {

class IdleGpu final : public launch::Driver {
 public:
  static Device device() { return detail::Access::device(std::make_shared<IdleGpu>()); }

  /// Depends on which kernels were launched, on any such GPU, and on their grids, but not on their order.
  static inline std::atomic<u64> launches = 0;

  [[nodiscard]] std::string name() const override { return "idle"; }
  [[nodiscard]] std::string description() const override { return name(); }
  [[nodiscard]] Machine machine() const override { return hopper; }
  [[nodiscard]] void* allocate(i64 bytes) const override {
    return std::memset(cpu::allocate(bytes), 0, bytes);
  }
  void release(void* data) const noexcept override { cpu::release(data); }
  void start_transfer(const void* from, void* to, i64 bytes, Stream /*stream*/) const override {
    std::memcpy(to, from, bytes);
  }
  void synchronize(Stream /*stream*/) const override {}
  void clear(gpu::u32* words, i64 count, Stream /*stream*/) const override { std::fill_n(words, count, 0); }

  void load(std::span<launch::Kernel* const> kernels) const override {
    for (launch::Kernel* const kernel : kernels)
      kernel->handle = reinterpret_cast<void*>(std::hash<std::string>{}(cuda::entry_name(*kernel)));
  }
  void launch(const launch::Kernel& kernel, i64 blocks, const void* functor,
              Stream /*stream*/) const override {
    if (kernel.handle == nullptr) fail(ErrorCode::device, "a kernel was launched before it was loaded");
    launches += reinterpret_cast<u64>(kernel.handle) * blocks;
    if (kernel.kind == gpu::kind_of<gpu::Choices>) choose(*static_cast<const gpu::Choices*>(functor));
  }

 private:
  /// The host waits for these notes. The tiles of an exact run take its sure ways by turns, and are then
  /// done.
  static void choose(const gpu::Choices& choices) {
    using enum math::exact::Strategy;
    constexpr std::array ways{primes, cells, sums};
    const math::exact::Policy& policy = choices.round.policy;
    for (i64 tile = 0; tile < choices.round.tiles; ++tile) {
      math::exact::Strategy strategy = choices.made == primes ? done : ways[tile % ways.size()];
      if (strategy != done && !math::is_finite(strategy == primes ? policy.prime_time : policy.sums_time))
        strategy = cells;
      choices.notes[tile] = {static_cast<unsigned char>(strategy),
                             static_cast<unsigned char>(strategy == primes), false, 0};
    }
  }
};

}  // namespace papilio::test
