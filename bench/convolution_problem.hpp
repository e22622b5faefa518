// The convolutions that are timed, with their random data on a device and a check of their results.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "papilio/papilio.hpp"
#include "support/data_kinds.hpp"
#include "support/expected.hpp"

namespace papilio::bench {

/// A convolution in mode full. The peers take real types, and none of the options.
struct ConvolutionProblem {
  /// One plane means two axes, and one row besides means one axis.
  struct Shape {
    std::int64_t planes;
    std::int64_t rows;
    std::int64_t columns;

    [[nodiscard]] std::int64_t size() const { return planes * rows * columns; }
  };

  Type type;
  Shape a;
  Shape b;
  ConvolutionOptions options{};
  /// By a Convolver, so without the kernel's transform.
  bool prepared = false;
  /// So many cells of `a` are NaN.
  std::int64_t nans = 0;
  /// Part of the name. If the options are exact, it is the kind of data, which sets the types.
  std::string variant{};

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Shape full() const {
    return {a.planes + b.planes - 1, a.rows + b.rows - 1, a.columns + b.columns - 1};
  }
  [[nodiscard]] int rank() const;
  [[nodiscard]] Layout layout(Shape shape) const;
  /// The inputs, and the options that go with them.
  [[nodiscard]] test::DrawnData draw() const;
  [[nodiscard]] ConvolutionPlan plan(const Device& device) const {
    return {device, layout(a), layout(b), options};
  }
};

ConvolutionProblem lines(Type type, std::int64_t a, std::int64_t b);
ConvolutionProblem squares(Type type, std::int64_t a, std::int64_t b);
ConvolutionProblem cubes(Type type, std::int64_t a, std::int64_t b);
/// The exact convolution of one of the tests' kinds of data.
ConvolutionProblem exact_squares(std::string_view kind, std::int64_t a, std::int64_t b);

/// Smooth and prime sizes, and both sides of powers of two: kernels for an image of this side and for a line
/// of as many cells, then images for one kernel, then kernels and sides of volumes around `cube_side`.
std::vector<ConvolutionProblem> convolution_sweep(Type type, std::int64_t side, std::int64_t cube_side);

/// What each option costs on a float32 image of this side, and then the correlation of two such images.
std::vector<ConvolutionProblem> convolution_variants(std::int64_t side);

/// The arrays of a convolution, which we and the peers share.
class ConvolutionData {
 public:
  ConvolutionData(const ConvolutionProblem& problem, const Device& device)
      : ConvolutionData(problem, problem.draw(), device) {}
  /// With these inputs and options in place of the problem's.
  ConvolutionData(ConvolutionProblem given, const test::DrawnData& drawn, const Device& device);

  /// Runs `work`, and throws unless it fills `out` and sampled cells are as promised: within the bound, or
  /// exact.
  void check(const std::string& who, const std::function<void()>& work, Stream stream = nullptr);

  ConvolutionProblem problem;
  Buffer<void> a;
  Buffer<void> b;
  test::Expected expected;
  Buffer<void> out;
};

/// Our convolution with its workspace. Making one runs it, and throws if the result is wrong.
class ReadyConvolution {
 public:
  ReadyConvolution(ConvolutionData& data, const Device& device, Stream stream = nullptr,
                   ConvolutionMethod method = ConvolutionMethod::automatic);

  Report run();
  [[nodiscard]] std::string describe() const;

 private:
  ConvolutionData* data_;
  std::variant<ConvolutionPlan, Convolver> plan_;
  Buffer<std::uint8_t> workspace_;
  RunOptions options_;
};

}  // namespace papilio::bench
