// What the command says on standard error: notices, progress and statistics.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "papilio/convolve.hpp"
#include "papilio/device.hpp"

namespace papilio::cli {

using Clock = std::chrono::steady_clock;

/// Prints a line under the program's name.
void notify(const std::string& message);

/// Shows a bar during long work, if standard error is a terminal, and erases it at the end.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  RunOptions options();

 private:
  void show(double fraction);

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

/// Times the stages of a command, one after another.
class Stats {
 public:
  /// Ends a stage.
  void finish(std::string_view stage);
  void print(const Device& device, std::string_view plan, std::size_t workspace_bytes,
             std::optional<ConvolutionMethod> method = {}, std::optional<int> primes = {}) const;

 private:
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  std::string stages_;
};

}  // namespace papilio::cli
