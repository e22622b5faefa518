// Work that waits for a device, on threads of its own.
#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace papilio {

/// Calls `serve(lane, failed)` for each lane at once, and lane 0 on this thread. A lane should return soon
/// after `failed` is set: another has thrown, and this passes that on. Lanes must not wait for each other,
/// since one that gets no thread runs last.
template <class Serve>
void serve_lanes(int lanes, const Serve& serve) {
  std::atomic<bool> failed = false;
  const auto guarded = [&](int lane) {
    try {
      serve(lane, failed);
    } catch (...) {
      failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  others.reserve(lanes);
  for (int lane = 1; lane < lanes; ++lane)
    others.push_back(std::async(std::launch::async | std::launch::deferred, guarded, lane));
  guarded(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace papilio
