// The one parallel loop, over OpenMP or the caller's executor.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>

#include "recipe/backend.hpp"

namespace papilio::cpu {

struct Work {
  i64 tasks;
  /// A rough time for one task. It decides how many threads pay, and how often progress is reported.
  double nanoseconds_each;
};

/// Keeps the first exception of tasks that may not throw.
class Failure {
 public:
  template <class Task>
  void guard(const Task& task) noexcept {
    try {
      if (!failed_) task();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (failed_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

class Team {
 public:
  /// The calling thread alone.
  Team() = default;
  explicit Team(const CpuOptions& options);

  /// The most workers that this work gets.
  [[nodiscard]] int workers_for(const Work& work) const;
  [[nodiscard]] int threads() const { return threads_; }
  /// The same with no more threads than this, and at least one.
  [[nodiscard]] Team at_most(i64 threads) const {
    Team team = *this;
    team.threads_ = static_cast<int>(std::clamp<i64>(threads, 1, threads_));
    return team;
  }

  /// Calls `body(task, worker)` for each task; it must not throw. Other threads take on the default
  /// floating-point state, which the calling one must have already.
  template <class Body>
  void for_each(const Work& work, const recipe::Progress& progress, const Body& body) const {
    run(work, progress, std::cref(body));  // A std::function holds a reference without allocating.
  }

 private:
  void run(const Work& work, const recipe::Progress& progress,
           const std::function<void(i64, int)>& body) const;

  int threads_ = 1;
  Executor executor_;
};

}  // namespace papilio::cpu
