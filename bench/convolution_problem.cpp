// The convolutions that are timed, their data and their checks.
#include "convolution_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "common.hpp"

namespace papilio::bench {
namespace {

using Shape = ConvolutionProblem::Shape;

/// In [-1, 1), and exact in either float type.
std::vector<float> random_floats(std::int64_t count, std::uint64_t seed) {
  std::vector<float> values(count);
  for (std::int64_t index = 0; index < count; ++index) {
    values[index] =
        static_cast<float>(static_cast<std::int64_t>(random_word((seed << 40) + index)) >> 40) * 0x1p-23F;
  }
  return values;
}

void upload(const std::vector<float>& values, Buffer<void>& buffer) {
  if (buffer.layout().type() == Type::float32) {
    copy(View<const float>(values.data(), buffer.shape()), buffer);
  } else {
    const std::vector<double> wide(values.begin(), values.end());
    copy(View<const double>(wide.data(), buffer.shape()), buffer);
  }
}

double norm(const std::vector<float>& values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return std::sqrt(sum);
}

long double direct_sum(const ConvolutionProblem& problem, const std::vector<float>& a,
                       const std::vector<float>& b, std::int64_t index) {
  const std::int64_t row = index / problem.full().columns;
  const std::int64_t column = index % problem.full().columns;
  const std::int64_t first = std::max<std::int64_t>(0, column - problem.a.columns + 1);
  const std::int64_t last = std::min(column, problem.b.columns - 1);
  long double sum = 0;
  for (std::int64_t i = std::max<std::int64_t>(0, row - problem.a.rows + 1);
       i <= std::min(row, problem.b.rows - 1); ++i) {
    for (std::int64_t j = first; j <= last; ++j) {
      sum += static_cast<double>(a[((row - i) * problem.a.columns) + column - j]) *
             b[(i * problem.b.columns) + j];
    }
  }
  return sum;
}

}  // namespace

std::string ConvolutionProblem::name() const {
  const auto shape_name = [](Shape shape) {
    if (shape.rows == 1) return count_name(shape.columns);
    return shape.rows == shape.columns ? fmt::format("{}^2", shape.rows)
                                       : fmt::format("{}x{}", shape.rows, shape.columns);
  };
  return fmt::format("convolve {} {} * {}", type == Type::float32 ? "f32" : "f64", shape_name(a),
                     shape_name(b));
}

Layout ConvolutionProblem::layout(Shape shape) const {
  return {type, full().rows == 1 ? Extents{shape.columns} : Extents{shape.rows, shape.columns}};
}

ConvolutionProblem squares(Type type, std::int64_t a, std::int64_t b) { return {type, {a, a}, {b, b}}; }
ConvolutionProblem lines(Type type, std::int64_t a, std::int64_t b) { return {type, {1, a}, {1, b}}; }

std::vector<ConvolutionProblem> convolution_sweep(Type type, std::int64_t side) {
  std::vector<ConvolutionProblem> problems;
  for (const int kernel : {3, 7, 9, 11, 13, 17, 24, 32, 33, 47, 64, 65, 97, 128, 129, 191, 257}) {
    problems.push_back(squares(type, side, kernel));
  }
  for (const int kernel : {8, 31, 64, 129, 509, 1025, 2048, 4097, 8191, 20000}) {
    problems.push_back(lines(type, side * side, kernel));
  }
  for (const int image : {509, 1000, 1024, 1025, 2039, 2049, 3000})
    problems.push_back(squares(type, image, 31));
  return problems;
}

ConvolutionData::ConvolutionData(const ConvolutionProblem& problem, const Device& device)
    : problem(problem),
      a(device, problem.type, problem.layout(problem.a).shape()),
      b(device, problem.type, problem.layout(problem.b).shape()),
      out(device, problem.type, problem.layout(problem.full()).shape()) {
  const std::vector<float> x = random_floats(problem.a.size(), 1);
  const std::vector<float> y = random_floats(problem.b.size(), 2);
  upload(x, a);
  upload(y, b);

  const std::int64_t cells = problem.full().size();
  const double epsilon = problem.type == Type::float32 ? 0x1p-23 : 0x1p-52;
  bound_ = 2 * std::log2(static_cast<double>(cells + 2)) * epsilon * norm(x) * norm(y);
  const std::int64_t count = std::clamp<std::int64_t>(20'000'000 / problem.b.size(), 16, 2000);
  for (std::int64_t sample = 0; sample < count; ++sample) {
    const auto index =
        sample < 2 ? sample * (cells - 1) : static_cast<std::int64_t>(random_word(sample) % cells);
    samples_.push_back({.index = index, .value = direct_sum(problem, x, y, index)});
  }
}

void ConvolutionData::check(const std::string& who, const std::function<void()>& work, Stream stream) {
  const auto is_right = [&]<class T>(T nan) {
    std::vector<T> cells(out.layout().size(), nan);
    const View<T> host(cells.data(), out.shape());
    copy(host, out, stream);
    work();
    copy(out, host, stream);
    return std::ranges::all_of(cells, [](T cell) { return std::isfinite(cell); }) &&
           std::ranges::all_of(samples_, [&](const Sample& sample) {
             return std::abs(cells[sample.index] - sample.value) <= bound_;
           });
  };
  const bool right = problem.type == Type::float32 ? is_right(std::numeric_limits<float>::quiet_NaN())
                                                   : is_right(std::numeric_limits<double>::quiet_NaN());
  if (!right) throw std::runtime_error(fmt::format("wrong result on {} from {}", problem.name(), who));
}

ReadyConvolution::ReadyConvolution(ConvolutionData& data, const Device& device, Stream stream)
    : data_(&data),
      plan_(data.problem.plan(device)),
      workspace_(device, {static_cast<std::int64_t>(plan_.workspace_bytes())}),
      options_{.stream = stream, .workspace = bytes_of(workspace_)} {
  data.check("Papilio:\n" + plan_.describe(), [this] { run(); }, stream);
}

}  // namespace papilio::bench
