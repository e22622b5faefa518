// GPUs that note which kernels are asked of them: one that runs nothing, and one that stands before another.
#pragma once

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>

#include "device/cuda/compiler.hpp"
#include "runtime/access.hpp"

namespace papilio::test {

constexpr Machine gpu_machine(i64 shared_bytes, i64 cache_bytes = 50 << 20, int processors = 132) {
  return {.kind = Machine::Kind::blocks,
          .has_fast_doubles = true,
          .has_matrix_products = true,
          .near_bytes = shared_bytes,
          .cache_bytes = cache_bytes,
          .block_threads = 1024,
          .processors = processors,
          .blocks_progress = true,
          .largest_prime_radix = 31};
}

inline constexpr Machine hopper = gpu_machine(227 << 10);

/// It does not own the driver.
inline Device device_of(launch::Driver& driver) {
  return detail::Access::device({std::shared_ptr<void>(), &driver});
}

class RecordingDriver final : public launch::Driver {
 public:
  explicit RecordingDriver(const Machine& machine) : machine_(machine) {}

  /// By the names of their entry points.
  mutable std::map<std::string, launch::Kernel> kernels;
  /// For runs: they end at their first launch, before they can wait for a result. Their arrays get their
  /// whole size, so that they do not overlap.
  bool refuses_launches = false;

  [[nodiscard]] std::string name() const override { return "recording"; }
  [[nodiscard]] std::string description() const override { return name(); }
  [[nodiscard]] Machine machine() const override { return machine_; }
  [[nodiscard]] void* allocate(i64 bytes) const override {
    return std::malloc(refuses_launches && bytes > 0 ? bytes : 1);
  }
  void release(void* data) const noexcept override { std::free(data); }
  void start_transfer(const void* /*from*/, void* /*to*/, i64 /*bytes*/, Stream /*stream*/) const override {}
  void synchronize(Stream /*stream*/) const override {}
  void launch(const launch::Kernel& /*kernel*/, i64 /*blocks*/, const void* /*functor*/,
              Stream /*stream*/) const override {
    if (refuses_launches) throw std::runtime_error("the recording driver launches nothing");
  }
  void clear(gpu::u32* /*words*/, i64 /*count*/, Stream /*stream*/) const override {}
  void load(std::span<launch::Kernel* const> wanted) const override {
    const std::scoped_lock lock(mutex_);
    for (const launch::Kernel* kernel : wanted) kernels.emplace(cuda::entry_name(*kernel), *kernel);
  }

 private:
  Machine machine_;
  mutable std::mutex mutex_;
};

inline std::set<gpu::Kind> kinds_of(const RecordingDriver& driver) {
  std::set<gpu::Kind> kinds;
  for (const auto& [entry, kernel] : driver.kernels) kinds.insert(kernel.kind);
  return kinds;
}

/// Another driver, which the planners take for a small GPU, so that they choose alike on every device.
class SmallGpu final : public launch::Driver {
 public:
  SmallGpu(const launch::Driver& real, bool has_fast_doubles) : real_(real), machine_(real.machine()) {
    machine_.has_fast_doubles = has_fast_doubles;
    machine_.has_matrix_products = true;
    machine_.near_bytes = 48 << 10;
    machine_.cache_bytes = 1 << 20;
    machine_.processors = 2;
  }

  mutable std::set<gpu::Kind> launched;
  /// Counts down with each allocation. At zero the real driver is asked for more than it has.
  mutable std::atomic<i64> granted = -1;
  mutable std::atomic<i64> live_blocks = 0;
  /// Stands for the real driver's message, if that came with the right code.
  static constexpr const char* refusal = "the device is out of memory";

  [[nodiscard]] std::string name() const override { return real_.name(); }
  [[nodiscard]] std::string description() const override { return real_.description(); }
  [[nodiscard]] Machine machine() const override { return machine_; }
  [[nodiscard]] void* allocate(i64 bytes) const override {
    return counted(rationed(bytes, [&](i64 asked) { return real_.allocate(asked); }));
  }
  void release(void* data) const noexcept override {
    --live_blocks;
    real_.release(data);
  }
  [[nodiscard]] void* borrow(i64 bytes, Stream stream) const override {
    return counted(rationed(bytes, [&](i64 asked) { return real_.borrow(asked, stream); }));
  }
  void give_back(void* data, Stream stream) const noexcept override {
    --live_blocks;
    real_.give_back(data, stream);
  }
  [[nodiscard]] std::shared_ptr<std::byte[]> host_memory(i64 bytes) const override {
    return rationed(bytes, [&](i64 asked) { return real_.host_memory(asked); });
  }
  [[nodiscard]] std::shared_ptr<void> new_stream() const override { return real_.new_stream(); }
  void start_transfer(const void* from, void* to, i64 bytes, Stream stream) const override {
    real_.start_transfer(from, to, bytes, stream);
  }
  void synchronize(Stream stream) const override { real_.synchronize(stream); }
  void load(std::span<launch::Kernel* const> wanted) const override { real_.load(wanted); }
  void launch(const launch::Kernel& kernel, i64 blocks, const void* functor, Stream stream) const override {
    const std::scoped_lock lock(mutex_);
    launched.insert(kernel.kind);
    real_.launch(kernel, blocks, functor, stream);
  }
  void clear(gpu::u32* words, i64 count, Stream stream) const override { real_.clear(words, count, stream); }

 private:
  template <class Allocate>
  std::invoke_result_t<Allocate, i64> rationed(i64 bytes, const Allocate& allocate) const {
    try {
      return allocate(granted-- == 0 ? i64{1} << 47 : bytes);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is the other right end.
    }
    fail(ErrorCode::out_of_memory, refusal);
  }
  void* counted(void* block) const {
    ++live_blocks;
    return block;
  }

  const launch::Driver& real_;
  Machine machine_;
  mutable std::mutex mutex_;
};

}  // namespace papilio::test
