// The convolutions that are timed, with their random data on a device and a check of their results.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "papilio/papilio.hpp"

namespace papilio::bench {

/// A real convolution in mode full. One row means one axis.
struct ConvolutionProblem {
  struct Shape {
    std::int64_t rows;
    std::int64_t columns;

    [[nodiscard]] std::int64_t size() const { return rows * columns; }
  };

  Type type;
  Shape a;
  Shape b;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Shape full() const { return {a.rows + b.rows - 1, a.columns + b.columns - 1}; }
  [[nodiscard]] Layout layout(Shape shape) const;
  [[nodiscard]] ConvolutionPlan plan(const Device& device) const { return {device, layout(a), layout(b)}; }
};

ConvolutionProblem squares(Type type, std::int64_t a, std::int64_t b);
ConvolutionProblem lines(Type type, std::int64_t a, std::int64_t b);

/// Smooth and prime sizes, and both sides of powers of two: kernels for an image of this side and for a line
/// of as many cells, then images for one kernel.
std::vector<ConvolutionProblem> convolution_sweep(Type type, std::int64_t side);

/// The arrays of a convolution, which we and the peers share.
class ConvolutionData {
 public:
  ConvolutionData(const ConvolutionProblem& problem, const Device& device);

  /// Runs `work`, and throws unless it fills `out` and sampled cells are within the promised bound.
  void check(const std::string& who, const std::function<void()>& work, Stream stream = nullptr);

  ConvolutionProblem problem;
  Buffer<void> a;
  Buffer<void> b;
  Buffer<void> out;

 private:
  struct Sample {
    std::int64_t index;
    long double value;
  };

  std::vector<Sample> samples_;
  double bound_;
};

/// Our convolution with its workspace. Making one runs it, and throws if the result is wrong.
class ReadyConvolution {
 public:
  ReadyConvolution(ConvolutionData& data, const Device& device, Stream stream = nullptr);

  void run() { plan_.run(data_->a, data_->b, data_->out, options_); }
  [[nodiscard]] std::string describe() const { return plan_.describe(); }

 private:
  ConvolutionData* data_;
  ConvolutionPlan plan_;
  Buffer<std::uint8_t> workspace_;
  RunOptions options_;
};

}  // namespace papilio::bench
