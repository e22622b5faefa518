// The library's threads, which help whichever caller asks.
//
// A caller does its own work and never waits for a helper that has not begun, so on a busy machine it loses
// little against one thread. The pool has no lock, and a child of fork starts with an empty one. OpenMP and
// oneTBB give neither, and both end the process when a thread cannot start.
#pragma once

#include <atomic>
#include <functional>

namespace papilio::cpu {

class Pool {
 public:
  /// The one pool of the process.
  static Pool& instance();

 private:
  friend class Helpers;
  class Thread;

  /// Starts threads until `wanted` are free, but lets the pool grow no larger than `wanted` or the cores
  /// beside the caller's, whichever is more. Concurrent callers then share the threads.
  void provide(int wanted);

  /// The head of a linked list of the threads, which only grows.
  std::atomic<Thread*> first_ = nullptr;
  std::atomic<int> size_ = 0;
  /// How many forks lie between this process and the one that loaded the library.
  std::atomic<int> generation_ = 0;
};

/// The threads that help one caller with one loop.
class Helpers {
 public:
  /// Offers `serve(seat)` to up to `wanted` threads, where a seat is a worker's number, from 1 on. `serve`
  /// must not throw, and the caller must be able to do all of the work alone. Throws if a thread cannot
  /// start.
  Helpers(Pool& pool, int wanted, const std::function<void(int)>& serve);
  ~Helpers() {
    finish([] {});
  }
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  /// Offers any free seats to threads that other callers have let go.
  void recruit() noexcept;
  /// Takes back the offers that no thread has taken up, and waits for the others. It calls `idle` now and
  /// then meanwhile, which must not throw.
  void finish(const std::function<void()>& idle) noexcept;
  /// Whether a callback has forked since the offers, and this is the child. What the threads had begun is
  /// lost.
  [[nodiscard]] bool are_lost() const { return pool_.generation_ != generation_; }

 private:
  Pool& pool_;
  int generation_;
  int wanted_;
  const std::function<void(int)>& serve_;
  int seated_ = 0;
  Pool::Thread* last_seated_ = nullptr;
};

}  // namespace papilio::cpu
