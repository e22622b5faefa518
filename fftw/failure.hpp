// What becomes of an exception at the border of FFTW's interface, which has no error codes.
#pragma once

#include <exception>

namespace papilio::fftw {

/// Prints the reason, and aborts the program.
[[noreturn]] void stop(const char* reason) noexcept;

/// Keeps the reason why a planner returns null on this thread.
void note_refusal(const char* reason) noexcept;
/// Stops a program that uses a null plan, and tells it that reason.
[[noreturn]] void stop_for_null_plan() noexcept;

/// For a function that has no way to report a failure.
template <class Work>
auto or_stop(const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

/// For a function that reports a failure as 0 or null.
template <class Work>
auto or_zero(const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace papilio::fftw
