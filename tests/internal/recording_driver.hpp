// A GPU that runs nothing, and notes which kernels are asked of it.
#pragma once

#include <cstdlib>
#include <map>
#include <mutex>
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

  [[nodiscard]] std::string name() const override { return "recording"; }
  [[nodiscard]] std::string description() const override { return name(); }
  [[nodiscard]] recipe::Machine machine() const override { return machine_; }
  [[nodiscard]] void* allocate(i64 /*bytes*/) const override { return std::malloc(1); }
  void release(void* data) const noexcept override { std::free(data); }
  void transfer(const void* /*from*/, void* /*to*/, i64 /*bytes*/, Stream /*stream*/) const override {}
  void synchronize(Stream /*stream*/) const override {}
  void launch(const launch::Kernel& /*kernel*/, i64 /*blocks*/, const void* /*functor*/,
              Stream /*stream*/) const override {}
  void clear(gpu::u32* /*words*/, i64 /*count*/, Stream /*stream*/) const override {}
  void load(std::span<launch::Kernel* const> wanted) const override {
    const std::scoped_lock lock(mutex_);
    for (const launch::Kernel* kernel : wanted) kernels.emplace(cuda::entry_name(*kernel), *kernel);
  }

 private:
  recipe::Machine machine_;
  mutable std::mutex mutex_;
};

}  // namespace papilio::test
