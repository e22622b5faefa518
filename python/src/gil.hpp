// Work that runs without the GIL, and that Ctrl-C can end.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <optional>

#include "papilio/device.hpp"

namespace papilio::python {

namespace nb = nanobind;

class ReleasedGil {
 public:
  ReleasedGil() noexcept : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { acquire(); }

  /// Runs Python's signal handlers, and gives the exception that one of them raised.
  void handle_signals(std::optional<nb::python_error>& raised) noexcept {
    acquire();
    if (PyErr_CheckSignals() != 0) raised.emplace();
    state_ = PyEval_SaveThread();
  }

 private:
  void acquire() noexcept {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // Before 3.14, a Python that is shutting down ends a daemon thread here by unwinding its stack, which
      // would abort the process. Wait for the exit, as later versions do.
      for (;;) pause();
    }
  }

  PyThreadState* state_;
};

template <class Work>
void without_gil(const Work& work) {
  const ReleasedGil released;
  work();
}

/// A shorter time answers Ctrl-C sooner; but taking the GIL from a busy thread costs 5 ms each time.
inline constexpr std::chrono::milliseconds signal_interval{100};

/// Calls `work(options)` without the GIL. An exception from a signal handler cancels it and takes its place.
/// So it does for the plans that the work makes.
template <class Work>
void interruptibly(RunOptions options, const Work& work) {
  using Clock = std::chrono::steady_clock;
  std::optional<nb::python_error> raised;
  try {
    ReleasedGil released;
    Clock::time_point next_check = Clock::now() + signal_interval;
    options.progress = [&](double /*fraction*/) {
      if (!raised && Clock::now() >= next_check) {
        released.handle_signals(raised);
        next_check = Clock::now() + signal_interval;
      }
      return !raised;
    };
    const detail::CancellablePlanning planning(options.progress);
    work(options);
  } catch (const Error&) {
    if (!raised) throw;
  }
  if (raised) throw nb::python_error(*raised);
}

}  // namespace papilio::python
