// Carries an exception out of the threads that share some work.
#pragma once

#include <atomic>
#include <exception>

namespace papilio {

class FirstFailure {
 public:
  /// Runs the task, on any thread, and keeps what it throws unless another has thrown already.
  template <class Task>
  void guard(const Task& task) noexcept {
    try {
      task();
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  [[nodiscard]] bool has_failed() const { return has_failed_; }

  /// Throws the exception that was kept, if any. All tasks must have ended.
  void rethrow() const {
    if (has_failed_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
};

}  // namespace papilio
