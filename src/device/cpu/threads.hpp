// The one parallel loop, over the library's threads or the caller's executor.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>

#include "runtime/backend.hpp"

namespace papilio::cpu {

class Pool;

struct Work {
  i64 tasks;
  /// A rough time for one task. It decides how many threads pay, and how often progress is reported.
  double nanoseconds_each;
};

class Threads {
 public:
  /// Runs loops on the calling thread alone.
  Threads() = default;
  explicit Threads(const CpuOptions& options);

  /// The most workers that this work gets.
  [[nodiscard]] int workers_for(const Work& work) const;
  [[nodiscard]] int count() const { return count_; }
  /// A copy that uses no more threads than this, and at least one.
  [[nodiscard]] Threads at_most(i64 threads) const {
    Threads fewer = *this;
    fewer.count_ = static_cast<int>(std::clamp<i64>(threads, 1, count_));
    return fewer;
  }

  /// Calls `body(task, worker)` for each task. The first exception ends the loop, and is passed on. Other
  /// threads take on the default floating-point state, which the calling one must have already.
  ///
  /// A task that may be long takes a Progress as a third argument. It may report to that from any
  /// thread and every microsecond or so, and the report throws once the run is cancelled.
  template <class Body>
  void for_each(const Work& work, const Progress& progress, const Body& body) const {
    const auto call = [&](i64 task, int worker, const Progress& inner) {
      if constexpr (std::is_invocable_v<Body, i64, int>) {
        body(task, worker);
      } else {
        body(task, worker, inner);
      }
    };
    run(work, progress, std::cref(call));  // A std::function holds a reference without allocating.
  }

 private:
  void run(const Work& work, const Progress& progress,
           const std::function<void(i64, int, const Progress&)>& body) const;

  int count_ = 1;
  /// Set if no count was given. Each loop then keeps within the OpenMP limit that the calling thread has at
  /// the time.
  bool follows_limit_ = false;
  Executor executor_;
  /// The library for MPI has a copy of this code, and must not have a pool of its own.
  Pool* pool_ = nullptr;
};

}  // namespace papilio::cpu
