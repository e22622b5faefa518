// The problems that are timed, their data and their checks.
#include "problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <future>
#include <limits>
#include <span>
#include <stdexcept>

namespace papilio::bench {
namespace {

using Shape = ConvolutionProblem::Shape;

constexpr std::uint64_t prime = 0xffffffff00000001;
constexpr std::uint64_t root_of_order_2_32 = 1753635133440165772;

/// SplitMix64's output at this position.
std::uint64_t random_word(std::uint64_t position) {
  std::uint64_t mixed = (position + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c = 0) {
  return static_cast<std::uint64_t>(((static_cast<__uint128_t>(a) * b) + c) % prime);
}

std::uint64_t power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply_add(base, base)) {
    if (exponent % 2 != 0) result = multiply_add(result, base);
  }
  return result;
}

/// Horner's rule at sampled points; and the values of each line sum to n times its first coefficient, which
/// leaves no cell unread.
bool is_transform(const NttProblem& problem, const std::uint64_t* coefficients, const std::uint64_t* values) {
  const std::int64_t length = std::int64_t{1} << problem.log_length;
  const std::int64_t step = problem.columns ? problem.lines : 1;
  const std::int64_t line_step = problem.columns ? 1 : length;
  const auto agrees_at_sample = [&](std::uint64_t sample) {
    const std::int64_t first = line_step * static_cast<std::int64_t>(random_word(sample) % problem.lines);
    const std::uint64_t k = random_word(~sample) % length;
    const std::uint64_t point = power(root_of_order_2_32, k << (32 - problem.log_length));
    std::uint64_t value = 0;
    for (std::int64_t j = length; j-- > 0;)
      value = multiply_add(value, point, coefficients[first + (j * step)]);
    std::uint64_t reversed = 0;
    for (int bit = 0; bit < problem.log_length; ++bit) reversed = (2 * reversed) + ((k >> bit) & 1);
    return value == values[first + (step * (problem.out_order == Order::natural ? k : reversed))];
  };
  std::vector<std::future<bool>> checks(6);
  for (std::size_t sample = 0; sample < checks.size(); ++sample) {
    checks[sample] = std::async(std::launch::async, agrees_at_sample, sample);
  }
  bool right = true;
  for (std::int64_t line = 0; line < problem.lines; ++line) {
    __uint128_t sum = 0;
    for (std::int64_t k = 0; k < length; ++k) sum += values[(line * line_step) + (k * step)];
    right = right && sum % prime == multiply_add(length, coefficients[line * line_step]);
  }
  return right && std::ranges::all_of(checks, [](std::future<bool>& check) { return check.get(); });
}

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

std::string count_name(std::int64_t count) {
  const auto bits = static_cast<std::uint64_t>(count);
  return count > 8192 && std::has_single_bit(bits) ? fmt::format("2^{}", std::countr_zero(bits))
                                                   : std::to_string(count);
}

std::span<std::byte> bytes_of(Buffer<std::uint8_t>& buffer) {
  return std::as_writable_bytes(std::span(buffer.data(), buffer.layout().size()));
}

std::string NttProblem::kind() const {
  return fmt::format("{}{}{}", out_order == Order::bitrev ? "NR" : "NN", columns ? " row-major" : "",
                     inverse ? " inverse" : "");
}

std::string NttProblem::name() const {
  return fmt::format("goldilocks 2^{}{} {}", log_length, lines > 1 ? " x " + count_name(lines) : "", kind());
}

double NttProblem::work() const { return std::ldexp(static_cast<double>(lines * log_length), log_length); }

Layout NttProblem::layout() const {
  const std::int64_t length = std::int64_t{1} << log_length;
  if (lines == 1) return {Type::uint64, {length}};
  return {Type::uint64, columns ? Extents{length, lines} : Extents{lines, length}};
}

NttPlan NttProblem::plan(const Device& device) const {
  return {device,
          layout(),
          {.axis = columns ? 0 : -1,
           .out_order = out_order,
           .directions = inverse ? Directions::inverse : Directions::forward}};
}

std::vector<NttProblem> ntt_sweep(int first, int last, std::int64_t least_cells) {
  std::vector<NttProblem> problems;
  for (const Order order : {Order::bitrev, Order::natural}) {
    for (const bool inverse : {false, true}) {
      for (int bits = first; bits <= last; ++bits) {
        problems.push_back({.log_length = bits,
                            .lines = std::max<std::int64_t>(1, least_cells >> bits),
                            .out_order = order,
                            .inverse = inverse});
      }
    }
  }
  return problems;
}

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

ReadyNtt::ReadyNtt(const NttProblem& problem, const Device& device, Stream stream)
    : problem_(problem),
      plan_(problem.plan(device)),
      in_(device, problem.layout().shape()),
      separate_out_(device, problem.out_order == Order::natural ? in_.shape() : Extents{0}),
      workspace_(device, {static_cast<std::int64_t>(plan_.workspace_bytes())}),
      options_{.stream = stream, .workspace = bytes_of(workspace_)} {
  Buffer<std::uint64_t> before(Device(), in_.shape());
  for (std::int64_t index = 0; index < in_.layout().size(); ++index)
    before.data()[index] = random_word(index) % prime;
  copy(before, in_);
  run();
  Buffer<std::uint64_t> after(Device(), in_.shape());
  copy(problem.out_order == Order::natural ? separate_out_ : in_, after, stream);
  const bool canonical = std::all_of(after.data(), after.data() + after.layout().size(),
                                     [](std::uint64_t word) { return word < prime; });
  if (problem.inverse) std::swap(before, after);
  if (!canonical || !is_transform(problem, before.data(), after.data())) {
    throw std::runtime_error(fmt::format("Papilio is wrong on {}:\n{}", problem.name(), plan_.describe()));
  }
}

void ReadyNtt::run() {
  Buffer<std::uint64_t>& out = problem_.out_order == Order::natural ? separate_out_ : in_;
  problem_.inverse ? plan_.inverse(in_, out, options_) : plan_.forward(in_, out, options_);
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
