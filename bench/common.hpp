// Small things that the problems share: names, random words, workspaces and the host's cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <functional>
#include <future>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "papilio/array.hpp"

namespace papilio::bench {

/// "4096", or "2^20".
inline std::string count_name(std::int64_t count) {
  const auto bits = static_cast<std::uint64_t>(count);
  return count > 8192 && std::has_single_bit(bits) ? "2^" + std::to_string(std::countr_zero(bits))
                                                   : std::to_string(count);
}

/// The least 2^k times 1, 3, 5, 9 or 15 that is at least `length`.
inline std::int64_t fast_length(std::int64_t length) {
  std::int64_t best = 2 * length;
  for (const std::int64_t odd : {1, 3, 5, 9, 15}) {
    best = std::min<std::int64_t>(best,
                                  odd * std::bit_ceil(static_cast<std::uint64_t>((length + odd - 1) / odd)));
  }
  return best;
}

inline std::span<std::byte> span_of(Buffer<std::uint8_t>& buffer) {
  return std::as_writable_bytes(std::span(buffer.data(), buffer.layout().size()));
}

/// SplitMix64's output at this position.
inline std::uint64_t random_word(std::uint64_t position) {
  std::uint64_t mixed = (position + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

/// For checks, and for making plans ahead so that rows do not wait for the compiler one after another. Errors
/// are dropped: a plan that fails here fails again in its row.
inline void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    });
  }
}

}  // namespace papilio::bench
