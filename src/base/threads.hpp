// Work that waits for a device, on threads of its own.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <vector>

namespace papilio {

/// Calls `serve(lane, failed)` for each lane at once, and lane 0 on this thread. A lane should return soon
/// after `failed` is set: another has thrown, and this passes that on. Lanes must not wait for each other,
/// since one that gets no thread runs last. This thread calls `idle()` now and then while it waits for them.
template <class Serve, class Idle = void (*)()>
void run_workers(int workers, const Serve& serve, const Idle& idle = [] {}) {
  constexpr std::chrono::milliseconds idle_interval(50);
  std::atomic<bool> failed = false;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  others.reserve(workers);
  for (int worker = 1; worker < workers; ++worker)
    others.push_back(std::async(std::launch::async | std::launch::deferred,
                                [&, worker] { guarded([&] { serve(worker, failed); }); }));
  guarded([&] {
    serve(0, failed);
    for (std::future<void>& other : others) {
      while (other.wait_for(idle_interval) == std::future_status::timeout) idle();
      other.get();
    }
  });
}

}  // namespace papilio
