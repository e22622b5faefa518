// The convolutions that are timed, their data and their checks.
#include "convolution_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "common.hpp"
#include "support/convolution_oracle.hpp"
#include "support/random.hpp"

namespace papilio::bench {
namespace {

test::Expected expected_of(const test::DrawnData& drawn) {
  const std::int64_t terms =
      test::is_exact(drawn.a.type(), drawn.b.type(), drawn.options) ? 1'000'000 : 20'000'000;
  return test::sampled_convolution(drawn.a, drawn.b, drawn.options,
                                   std::clamp<std::int64_t>(terms / drawn.b.size(), 16, 2000));
}

std::variant<ConvolutionPlan, Convolver> plan_of(const ConvolutionData& data, const Device& device,
                                                 ConvolutionMethod method) {
  ConvolutionOptions options = data.problem.options;
  options.method = method;
  if (data.problem.prepared) return Convolver(device, data.a.layout(), data.b, options);
  return ConvolutionPlan(device, data.a.layout(), data.b.layout(), options);
}

}  // namespace

std::string ConvolutionProblem::name() const {
  const auto shape_name = [&](Shape shape) {
    return rank() == 1 ? count_name(shape.columns) : fmt::format("{}^{}", shape.columns, rank());
  };
  if (options.exact) return fmt::format("exact {}, {} * {}", variant, shape_name(a), shape_name(b));
  return fmt::format("{} {}{} {} * {}{}{}", options.correlate ? "correlate" : "convolve", name_of(type)[0],
                     8 * size_of(type), shape_name(a), shape_name(b), variant.empty() ? "" : ", ", variant);
}

int ConvolutionProblem::rank() const {
  if (full().planes > 1) return 3;
  return full().rows > 1 ? 2 : 1;
}

Layout ConvolutionProblem::layout(Shape shape) const {
  const Extents all{shape.planes, shape.rows, shape.columns};
  return {type, Extents(std::span(all.end() - rank(), all.end()))};
}

test::DrawnData ConvolutionProblem::draw() const {
  if (options.exact) return test::draw_data(variant, layout(a).shape(), layout(b).shape());
  test::Random random(1);
  test::DrawnData drawn{random.array(type, layout(a).shape()), random.array(type, layout(b).shape()),
                        options};
  for (std::int64_t count = 0; count < nans; ++count)
    drawn.a.set_complex(random.between(0, drawn.a.size() - 1), test::nan);
  if (options.nan == NanPolicy::interpolate) {
    for (std::int64_t index = 0; index < drawn.b.size(); ++index)
      drawn.b.set_complex(index, std::abs(drawn.b.complex_at(index)));
  }
  return drawn;
}

ConvolutionProblem lines(Type type, std::int64_t a, std::int64_t b) { return {type, {1, 1, a}, {1, 1, b}}; }
ConvolutionProblem squares(Type type, std::int64_t a, std::int64_t b) { return {type, {1, a, a}, {1, b, b}}; }
ConvolutionProblem cubes(Type type, std::int64_t a, std::int64_t b) { return {type, {a, a, a}, {b, b, b}}; }

ConvolutionProblem exact_squares(std::string_view kind, std::int64_t a, std::int64_t b) {
  ConvolutionProblem problem = squares(Type::float32, a, b);
  problem.options.exact = true;
  problem.variant = kind;
  return problem;
}

std::vector<ConvolutionProblem> convolution_sweep(Type type, std::int64_t side, std::int64_t cube_side) {
  std::vector<ConvolutionProblem> problems;
  for (const int kernel : {3, 7, 9, 11, 13, 17, 24, 32, 33, 47, 64, 65, 97, 128, 129, 191, 257}) {
    problems.push_back(squares(type, side, kernel));
  }
  for (const int kernel : {8, 31, 64, 129, 509, 1025, 2048, 4097, 8191, 20000}) {
    problems.push_back(lines(type, side * side, kernel));
  }
  for (const int image : {509, 1000, 1024, 1025, 2039, 2049, 3000})
    problems.push_back(squares(type, image, 31));
  for (const int kernel : {3, 7, 17, 33}) problems.push_back(cubes(type, cube_side, kernel));
  for (const int volume : {61, 100, 200}) problems.push_back(cubes(type, volume, 15));
  return problems;
}

std::vector<ConvolutionProblem> convolution_variants(std::int64_t side) {
  std::vector<ConvolutionProblem> problems;
  const auto add = [&](const std::string& variant) -> ConvolutionProblem& {
    problems.push_back(squares(Type::float32, side, 31));
    problems.back().variant = variant;
    return problems.back();
  };
  add("plain");
  add("reflect").options.boundary = Boundary::reflect;
  add("complex").type = Type::complex64;
  add("prepared").prepared = true;
  add("one NaN").nans = 1;
  add("1% NaN").nans = side * side / 100;
  add("1% interpolated").nans = side * side / 100;
  problems.back().options.nan = NanPolicy::interpolate;
  problems.push_back(squares(Type::float32, side, side));
  problems.back().options.correlate = true;
  return problems;
}

ConvolutionData::ConvolutionData(ConvolutionProblem given, const test::DrawnData& drawn, const Device& device)
    : problem(std::move(given)),
      a(device, drawn.a.type(), drawn.a.shape()),
      b(device, drawn.b.type(), drawn.b.shape()),
      expected(expected_of(drawn)),
      out(device, expected.layout.type(), expected.layout.shape()) {
  problem.options = drawn.options;
  copy(drawn.a.view(), a);
  copy(drawn.b.view(), b);
}

void ConvolutionData::check(const std::string& who, const std::function<void()>& work, Stream stream) {
  test::Array cells(out.layout().type(), out.shape());
  // An unwritten cell is NaN, or huge where NaN may be right.
  std::ranges::fill(cells.bytes(), expected.finite ? std::byte{0xff} : std::byte{0x7e});
  copy(cells.view(), out, stream);
  work();
  copy(out, cells.view(), stream);
  const std::string faults = expected.faults_of(cells);
  if (!faults.empty())
    throw std::runtime_error(fmt::format("wrong result on {} from {}\n{}", problem.name(), who, faults));
}

ReadyConvolution::ReadyConvolution(ConvolutionData& data, const Device& device, Stream stream,
                                   ConvolutionMethod method)
    : data_(&data),
      plan_(plan_of(data, device, method)),
      workspace_(device, {std::visit([](const auto& plan) -> std::int64_t { return plan.workspace_bytes(); },
                                     plan_)}),
      options_{.stream = stream, .workspace = span_of(workspace_)} {
  data.check("Papilio:\n" + describe(), [this] { run(); }, stream);
}

Report ReadyConvolution::run() {
  if (const auto* convolver = std::get_if<Convolver>(&plan_))
    return convolver->run(data_->a, data_->out, options_);
  return std::get<ConvolutionPlan>(plan_).run(data_->a, data_->b, data_->out, options_);
}

std::string ReadyConvolution::describe() const {
  return std::visit([](const auto& plan) { return plan.describe(); }, plan_);
}

}  // namespace papilio::bench
