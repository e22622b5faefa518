// The working memory of convolution: its usual size, a limit on it, and host arrays that stream through it.
#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

using enum Type;
using Shapes = std::pair<Extents, Extents>;

std::size_t bytes_on_cpu(int threads, Type type, const Shapes& shapes,
                         const ConvolutionOptions& options = {}) {
  const ConvolutionPlan plan(Device::cpu({.threads = threads}), {type, shapes.first}, {type, shapes.second},
                             options);
  return plan.workspace_bytes() + plan.table_bytes();
}

TEST(ConvolutionMemory, ASmallKernelNeedsUnder32MiBForEachThread) {
  PAPILIO_NEED_CPU();
  for (const Shapes& shapes :
       {Shapes{{2048, 2048}, {15, 15}}, Shapes{{2048, 2048}, {127, 127}}, Shapes{{100000, 100000}, {5, 5}},
        Shapes{{100000, 100000}, {127, 127}}, Shapes{{63, 63}, {100000, 100000}}, Shapes{{1LL << 34}, {1024}},
        Shapes{{128, 128, 128}, {15, 15, 15}}, Shapes{{2000, 2000, 2000}, {15, 15, 15}}}) {
    for (const Type type : float_types) {
      for (const int threads : {1, 8}) {
        EXPECT_LT(bytes_on_cpu(threads, type, shapes), threads * (32U << 20))
            << to_string({type, shapes.first}) << " * " << to_string(shapes.second) << " on " << threads;
      }
    }
  }
}

TEST(ConvolutionMemory, TwoLargeInputsNeedUnderTwoAndAHalfOutputs) {
  PAPILIO_NEED_CPU();
  for (const Extents& shape :
       {Extents{2048, 2048}, {2049, 2049}, {1500, 3000}, {1 << 22}, {3000017}, {128, 128, 128}}) {
    for (const Type type : {float32, float64, complex64}) {
      std::size_t output = size_of(type);
      for (const std::int64_t length : shape) output *= (2 * length) - 1;
      for (const int threads : {1, 2}) {
        SCOPED_TRACE(testing::Message() << to_string({type, shape}) << " on " << threads);
        EXPECT_LT(bytes_on_cpu(threads, type, {shape, shape}, {.method = ConvolutionMethod::transform}),
                  output * 5 / 2);
        // The default takes single precision on several axes through doubles.
        EXPECT_LT(bytes_on_cpu(threads, type, {shape, shape}),
                  output * (type != float64 && shape.size() > 1 ? 26 : 25) / 10);
      }
    }
  }
}

struct Limited {
  Type type;
  Shapes shapes;
  ConvolutionOptions options{};
};

const std::array limited_cases{
    Limited{float32, {{150, 170}, {20, 21}}},
    Limited{float64, {{9000}, {3000}}, {.boundary = Boundary::mirror}},
    Limited{complex64, {{4, 40, 50}, {4, 11, 12}}, {.axes = {1, 2}}},
    Limited{float32, {{20, 30, 25}, {5, 4, 6}}, {.mode = Mode::same, .nan = NanPolicy::interpolate}},
};

using MaxMemory = testing::TestWithParam<int>;

TEST_P(MaxMemory, IsRefusedWithTheLeastThatWouldDo) {
  const Limited& limited = limited_cases.at(GetParam());
  Random random(GetParam());
  Array a = random.array(limited.type, limited.shapes.first);
  const Array b = random.array(limited.type, limited.shapes.second);
  a.set_complex(a.size() / 2, nan);
  ConvolutionSweep sweep{.methods = {ConvolutionMethod::transform}, .options = limited.options};
  sweep.options.method = ConvolutionMethod::transform;
  const auto bytes_under = [&](std::size_t limit) {
    sweep.options.max_memory = limit;
    return ConvolutionPlan(device(), a.layout(), b.layout(), sweep.options).workspace_bytes();
  };
  const std::size_t least = min_memory(bytes_under);
  ASSERT_GT(least, 1);
  // A GPU first names what host arrays need, and a plan takes less than that.
  const std::size_t too_little = device().is_cpu() ? least - 1 : 100;
  EXPECT_TRUE(fails(ErrorCode::invalid_value,
                    {"max_memory", std::to_string(too_little), std::to_string(least)},
                    [&] { bytes_under(too_little); }));
  const std::size_t usual = bytes_under(0);
  EXPECT_LE(least, usual);
  for (const std::size_t limit : {least, (least + usual) / 2}) {
    sweep.options.max_memory = limit;
    EXPECT_TRUE(convolves(a, b, sweep));
  }
}
INSTANTIATE_TEST_SUITE_P(, MaxMemory,
                         testing::ValuesIn(some_of(limited_cases.size(), limited_cases.size(), 2)));

TEST(ConvolutionMemory, ALimitIsNotMetByDirectSumsThatWouldTakeHours) {
  const Layout image(float32, {4000, 4000});
  const auto bytes_under = [&](std::size_t limit) {
    return ConvolutionPlan(device(), image, image, {.max_memory = limit}).workspace_bytes();
  };
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"max_memory is 1000000 bytes", "needs at least"},
                    [&] { bytes_under(1000000); }));
  const std::size_t least = min_memory(bytes_under);
  EXPECT_LE(bytes_under(least), least);
}

/// Host arrays, and a limit of a quarter of what the input and the result would take.
class Streaming : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { PAPILIO_NEED_GPU(); }

  static testing::AssertionResult streams(const Array& a, const Array& b, ConvolutionSweep sweep = {}) {
    sweep.options.max_memory = std::max(a.bytes().size(), b.bytes().size()) / 2;
    sweep.placement.on_host = true;
    return convolves(a, b, sweep);
  }

  Random random{1};
  Array image = random.array(float32, {scaled(600, 350), 500});
  Array kernel = random.array(float32, {9, 12});
};

TEST_P(Streaming, GivesEachPieceItsBoundary) {
  image.set(1000, nan);
  const ConvolutionOptions options{.mode = every_mode.at(GetParam() % 2),
                                   .boundary = every_boundary.at(GetParam()),
                                   .fill = 2.5,
                                   .nan = GetParam() % 3 == 2 ? NanPolicy::interpolate : NanPolicy::propagate,
                                   .correlate = GetParam() % 2 == 0};
  EXPECT_TRUE(streams(image, kernel, {.options = options, .prepared = GetParam() >= 3}));
}
INSTANTIATE_TEST_SUITE_P(, Streaming,
                         testing::ValuesIn(some_of(every_boundary.size(), every_boundary.size(), 2)));

using Streamed = Streaming;

TEST_F(Streamed, LinesWithAnyStrides) {
  EXPECT_TRUE(
      streams(random.array(float64, {scaled(200000, 100000)}), random.array(float64, {70}),
              {.options = {.boundary = Boundary::wrap, .window = {{5, -9}}}, .placement = {.seed = 1}}));
}

TEST_F(Streamed, RowsThatAreEachOverTheLimit) {
  EXPECT_TRUE(streams(random.array(float32, {2, 100000}), random.array(float32, {2, 30}),
                      {.options = {.mode = Mode::valid}}));
}

TEST_F(Streamed, BatchesWithAKernelForEachItem) {
  const Array images = random.array(float32, {scaled(40, 24), 80, 90});
  const Array kernels = random.array(float32, {images.shape()[0], 5, 6});
  for (const bool prepared : {false, true}) {
    EXPECT_TRUE(streams(images, kernels, {.options = {.axes = {1, 2}}, .prepared = prepared}));
  }
}

TEST_F(Streamed, ASecondInputThatIsTheLarger) { EXPECT_TRUE(streams(kernel, image)); }

TEST_F(Streamed, AnInfiniteKernelMeetsNoPadding) {
  kernel.set(50, infinity);
  EXPECT_TRUE(streams(image, kernel));
}

TEST_F(Streamed, IntegersThatOverflowInAnyOnePiece) {
  const Array counts = random.array(int32, image.shape(), 10);
  const Array weights = Array(int32, {2, 2}, {1, 2, 3, 4});
  const ConvolutionSweep narrow{.options = {.dtype = int16}};
  EXPECT_TRUE(streams(counts, weights, narrow));
  for (const std::int64_t index : {std::int64_t{0}, counts.size() / 2, counts.size() - 1}) {
    Array large = counts;
    large.set(index, 30000);
    EXPECT_TRUE(streams(large, weights, narrow)) << index;
  }
}

TEST_F(Streamed, ALimitTooSmallForOnePieceIsRefused) {
  const Array a = random.array(float32, {30, 40});
  ConvolutionSweep sweep{.methods = {ConvolutionMethod::direct},
                         .options = {.method = ConvolutionMethod::direct},
                         .placement = {.on_host = true}};
  const auto attempt = [&](std::size_t limit) {
    sweep.options.max_memory = limit;
    run_convolution(a, kernel, sweep.options, sweep.placement);
  };
  const std::size_t least = min_memory(attempt);
  EXPECT_GT(least, 1);
  sweep.options.max_memory = least;
  EXPECT_TRUE(convolves(a, kernel, sweep));
}

TEST_F(Streamed, ReportsProgressAndCanBeCancelled) {
  const ConvolutionPlan plan(device(), image.layout(), kernel.layout(),
                             {.max_memory = image.bytes().size() / 2});
  Guarded out(Device(), plan.result_layout());
  const auto run = [&](const std::function<bool(double)>& progress) {
    plan.run(image.view(), kernel.view(), out.view(), {.progress = progress});
  };
  int calls = 0;
  EXPECT_TRUE(fails(ErrorCode::cancelled, {}, [&] { run([&](double) { return ++calls < 2; }); }));
  EXPECT_EQ(calls, 2);

  std::vector<double> fractions{0};
  run([&](double fraction) {
    fractions.push_back(fraction);
    return true;
  });
  fractions.push_back(1);
  EXPECT_TRUE(std::ranges::is_sorted(fractions)) << testing::PrintToString(fractions);
  EXPECT_TRUE(std::ranges::any_of(fractions, [](double fraction) { return fraction > 0 && fraction < 1; }));
  EXPECT_TRUE(within(out.read(), expected_convolution(image, kernel)));
}

// Direct sums of small whole numbers are exact, so the CPU gives the same bits.
TEST_F(Streamed, LargeArraysNeedNoLimit) {
  if (scaled(1, 0) == 0) GTEST_SKIP() << "slow: set PAPILIO_TEST_SLOW=1";
  const Array a = random.array(uint32, {9000, 9001}, 10);
  const Array b(float32, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const ConvolutionOptions options{
      .mode = Mode::same, .boundary = Boundary::wrap, .dtype = float32, .method = ConvolutionMethod::direct};
  Array streamed(float32, a.shape());
  Array expected(float32, a.shape());
  const Report report =
      ConvolutionPlan(device(), a.layout(), b.layout(), options).run(a.view(), b.view(), streamed.view());
  ConvolutionPlan(Device(), a.layout(), b.layout(), options).run(a.view(), b.view(), expected.view());
  EXPECT_TRUE(identical(streamed, expected));
  EXPECT_LT(report.workspace_bytes, a.bytes().size() + streamed.bytes().size());
}

}  // namespace
}  // namespace papilio::test
