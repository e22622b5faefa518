// The least time that a machine's memory and arithmetic allow for a problem.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "convolution_problem.hpp"
#include "fft/problem.hpp"
#include "ntt_problem.hpp"

namespace papilio::bench {

class Floors {
 public:
  /// The seconds that a copy of so many bytes takes.
  using Copy = std::function<double(std::int64_t bytes)>;

  /// The rates are operations a second. A fused multiply-add is one.
  Floors(Copy copy, double float_rate, double double_rate)
      : copy_(std::move(copy)), float_rate_(float_rate), double_rate_(double_rate) {}
  /// Measures the rates of this thread, and prints them.
  static Floors of_one_core();

  [[nodiscard]] double of(const FftProblem& problem) const;
  /// An exact one counts as one in doubles.
  [[nodiscard]] double of(const ConvolutionData& data) const;
  /// On a CPU. It is zero for a wide field.
  [[nodiscard]] double of(const NttProblem& problem) const;
  /// `pace` is the time of the arithmetic alone, for each unit of NttProblem::work.
  [[nodiscard]] double of(const NttProblem& problem, double pace) const;

 private:
  /// `bytes` are read once or written once. A GPU copies at full speed only between aligned addresses.
  [[nodiscard]] double larger_of(std::int64_t bytes, double arithmetic) const {
    return std::max(copy_(bytes / 2 / 256 * 256), arithmetic);
  }

  Copy copy_;
  double float_rate_;
  double double_rate_;
};

}  // namespace papilio::bench
