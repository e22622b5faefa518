// The memory of exact convolution: limits on it, host arrays on a GPU, and what a Convolver keeps.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;

TEST(ExactMemory, APlanAsksForNoWorkspaceAndItsRunReportsWhatItTook) {
  for (const std::string_view kind : {"16-bit integers", "f64 normal"}) {
    auto [a, b, options] = draw_data(kind, {30, 41}, {7, 9});
    for (const ConvolutionMethod method : every_method) {
      options.method = method;
      EXPECT_EQ(ConvolutionPlan(device(), a.layout(), b.layout(), options).workspace_bytes(), 0);
      EXPECT_EQ(Convolver(device(), a.layout(), b.view(), options).workspace_bytes(), 0);
    }
    std::map<ConvolutionMethod, Report> reports;
    EXPECT_TRUE(convolves(a, b, {.options = options, .reports = &reports}));
    EXPECT_NE(reports[automatic].method, automatic);
    EXPECT_GT(reports[transform].workspace_bytes, 0);
  }
}

struct LimitedExact {
  std::string_view kind;
  Extents a;
  Extents b;
  ConvolutionMethod method;
  bool prepared = false;
};

const std::array limited_exact_cases{
    LimitedExact{"16-bit integers", {100, 120}, {20, 21}, transform},
    LimitedExact{"f64 one outlier", {3000}, {500}, transform, true},
    LimitedExact{"f64 sky with stars", {100, 120}, {21, 21}, automatic},
    LimitedExact{"f32 1% NaN", {20, 30, 25}, {5, 4, 6}, automatic, true},
    LimitedExact{"f64 ties", {60, 70}, {5, 6}, direct},
};

using ExactMaxMemory = testing::TestWithParam<int>;

TEST_P(ExactMaxMemory, IsKeptOrRefusedWithWhatWouldDo) {
  const LimitedExact& limited = limited_exact_cases.at(GetParam());
  auto [a, b, options] = draw_data(limited.kind, limited.a, limited.b);
  options.method = limited.method;
  std::map<ConvolutionMethod, Report> reports;
  ConvolutionSweep sweep{
      .methods = {limited.method}, .options = options, .prepared = limited.prepared, .reports = &reports};
  ASSERT_TRUE(convolves(a, b, sweep));
  const std::size_t usual = reports[limited.method].workspace_bytes;
  const std::size_t least = enough_memory(a, b, sweep);
  if (limited.method == transform) {
    EXPECT_GT(least, 1);
  }
  for (const std::size_t limit : {least, std::max(least, (least + usual) / 2)}) {
    sweep.options.max_memory = limit;
    EXPECT_TRUE(convolves(a, b, sweep));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactMaxMemory,
                         testing::ValuesIn(some_of(limited_exact_cases.size(), limited_exact_cases.size(),
                                                   2)));

TEST(ExactMemory, ALimitThatSuitsNarrowValuesIsRefusedForWideOnes) {
  if (!device().is_cpu())
    GTEST_SKIP() << "on a GPU, host arrays are planned for the whole range of their types";
  const Extents a_shape{40, 40};
  const Extents b_shape{30, 30};
  ConvolutionSweep sweep{.options = {.exact = true, .method = transform}};
  sweep.options.max_memory = enough_memory(filled(float64, a_shape, 1), filled(float64, b_shape, 1), sweep);
  const DrawnData wide = draw_data("f64 whole range", a_shape, b_shape);
  EXPECT_TRUE(fails(ErrorCode::invalid_value,
                    {"max_memory is", std::to_string(sweep.options.max_memory), "needs at least"},
                    [&] { run_convolution(wide.a, wide.b, sweep.options); }));
}

/// This limit holds a tile that is no taller than the kernel, and so gives one row of the result.
TEST(ExactMemory, ALimitThatLeavesTilesNoRoomBeyondTheKernelIsRefused) {
  const Layout image(int64, {2048, 2048});
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"max_memory is", "needs at least"}, [&] {
    const ConvolutionPlan plan(Device(), image, image, {.max_memory = std::size_t{608} << 20});
  }));
}

using ExactHostArrays = testing::TestWithParam<int>;

TEST_P(ExactHostArrays, StreamThroughAGpuUnderALimit) {
  PAPILIO_NEED_GPU();
  const std::string_view kind =
      std::array{"f32 1% NaN", "64-bit integers", "f64 one outlier", "c64 normal"}.at(GetParam());
  auto [a, b, options] = draw_data(kind, {scaled(600, 200), scaled(500, 250)}, {9, 12});
  options.boundary = every_boundary.at(GetParam());
  ConvolutionSweep sweep{.methods = {automatic},
                         .options = options,
                         .prepared = GetParam() % 2 == 1,
                         .samples = 200,
                         .placement = {.seed = GetParam(), .on_host = true}};
  sweep.options.max_memory = enough_memory(a, b, sweep, a.bytes().size());
  EXPECT_LT(sweep.options.max_memory, 2 * a.bytes().size());
  EXPECT_TRUE(convolves(a, b, sweep));
}
INSTANTIATE_TEST_SUITE_P(, ExactHostArrays, testing::ValuesIn(some_of(4, 4, 2)));

using ExactConvolver = testing::TestWithParam<int>;

TEST_P(ExactConvolver, ServesInputsOfAnyWidthInAnyOrder) {
  const Extents shape{scaled(150, 50), scaled(170, 60)};
  const Array b = gaussian(float64, {15, 15}, 1);
  const ConvolutionOptions options{.exact = true, .method = every_method.at(GetParam())};
  const Convolver convolver(device(), Layout(float64, shape), Array(b).view(), options);
  std::vector<Array> inputs{filled(float64, shape, 3)};
  for (const std::string_view kind : {"f64 sky with stars", "f64 one outlier", "f64 sparse stars"})
    inputs.push_back(draw_data(kind, shape, b.shape()).a);
  inputs.back().set(1000, infinity);
  inputs.emplace_back(float64, shape);
  inputs.push_back(inputs[1]);
  for (const Array& a : inputs) {
    Guarded in(device(), a);
    Guarded out(device(), convolver.result_layout());
    convolver.run(in.view(), out.view());
    const Array result = out.read();
    EXPECT_TRUE(within(result, sampled_convolution(a, b, options, 100)));
    EXPECT_TRUE(identical(result, run_convolution(a, b, {.exact = true}, {.device = Device()})));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactConvolver, testing::Range(0, 3));

}  // namespace
}  // namespace papilio::test
