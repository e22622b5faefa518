// GPUs that note which kernels are asked of them: one that runs nothing, and one that stands before another.
#pragma once

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>

#include "backend/cuda/compiler.hpp"

namespace papilio::test {

constexpr recipe::Machine gpu_machine(i64 shared_bytes, i64 cache_bytes = 50 << 20, int processors = 132) {
  return {.kind = recipe::Machine::Kind::blocks,
          .has_fast_doubles = true,
          .near_bytes = shared_bytes,
          .cache_bytes = cache_bytes,
          .block_threads = 1024,
          .processors = processors,
          .blocks_progress = true,
          .largest_prime_radix = 31};
}

inline constexpr recipe::Machine hopper = gpu_machine(227 << 10);

class RecordingDriver final : public launch::Driver {
 public:
  explicit RecordingDriver(const recipe::Machine& machine) : machine_(machine) {}

  /// By the names of their entry points.
  mutable std::map<std::string, launch::Kernel> kernels;
  /// For runs: they end at their first launch, before they can wait for a result. Their arrays get their
  /// whole size, so that they do not overlap.
  bool refuses_launches = false;

  [[nodiscard]] std::string name() const override { return "recording"; }
  [[nodiscard]] std::string description() const override { return name(); }
  [[nodiscard]] recipe::Machine machine() const override { return machine_; }
  [[nodiscard]] void* allocate(i64 bytes) const override {
    return std::malloc(refuses_launches && bytes > 0 ? bytes : 1);
  }
  void release(void* data) const noexcept override { std::free(data); }
  void transfer(const void* /*from*/, void* /*to*/, i64 /*bytes*/, Stream /*stream*/) const override {}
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
  recipe::Machine machine_;
  mutable std::mutex mutex_;
};

/// Another driver, which the planners take for a small GPU, so that they choose alike on every device.
class SmallGpu final : public launch::Driver {
 public:
  SmallGpu(const launch::Driver& real, bool has_fast_doubles) : real_(real), machine_(real.machine()) {
    machine_.has_fast_doubles = has_fast_doubles;
    machine_.near_bytes = 48 << 10;
    machine_.cache_bytes = 1 << 20;
    machine_.processors = 2;
  }

  mutable std::set<gpu::Kind> launched;

  [[nodiscard]] std::string name() const override { return real_.name(); }
  [[nodiscard]] std::string description() const override { return real_.description(); }
  [[nodiscard]] recipe::Machine machine() const override { return machine_; }
  [[nodiscard]] void* allocate(i64 bytes) const override { return real_.allocate(bytes); }
  void release(void* data) const noexcept override { real_.release(data); }
  void transfer(const void* from, void* to, i64 bytes, Stream stream) const override {
    real_.transfer(from, to, bytes, stream);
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
  const launch::Driver& real_;
  recipe::Machine machine_;
  mutable std::mutex mutex_;
};

}  // namespace papilio::test
