// Runs workers that mostly wait, as for a device's transfers, each on a thread of its own.
#pragma once

#include <chrono>
#include <future>
#include <vector>

#include "base/first_failure.hpp"

namespace papilio {

/// Calls `serve(worker, failure)` for all workers at once, worker 0 on this thread, and passes on the first
/// exception. A worker should return soon after another has failed. Workers must not wait for each other,
/// since one that gets no thread runs last. This thread calls `idle()` now and then while it waits for the
/// others.
template <class Serve, class Idle = void (*)()>
void run_workers(int workers, const Serve& serve, const Idle& idle = [] {}) {
  constexpr std::chrono::milliseconds idle_interval(50);
  FirstFailure failure;
  const auto run = [&](int worker) { failure.guard([&] { serve(worker, failure); }); };
  std::vector<std::future<void>> others;
  failure.guard([&] {
    others.reserve(workers);
    for (int worker = 1; worker < workers; ++worker)
      others.push_back(std::async(std::launch::async | std::launch::deferred, run, worker));
  });
  if (!failure.has_failed()) run(0);
  for (const std::future<void>& other : others) {
    while (!failure.has_failed() && other.wait_for(idle_interval) == std::future_status::timeout)
      failure.guard(idle);
    if (!failure.has_failed()) other.wait();
  }
  others.clear();  // It waits for those that have threads, and drops the rest.
  failure.rethrow();
}

}  // namespace papilio
