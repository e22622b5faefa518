// The convolutions of a network's layers and of their gradients: sums over channels, long filters with short
// results, and many small items with filters of their own.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"
#include "support/uneven_data.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;

struct Layer {
  Extents a;
  Extents b;
  Extents axes;
  Extents sum_axes;
  std::vector<Slice> window{};
};

// A transform of each of these sums its pieces in the spectrum.
const std::array layers{// Items, outputs, inputs and time.
                        Layer{{3, 1, 5, 1500}, {1, 6, 5, 300}, {3}, {2}},
                        // Groups, and outputs after the inputs.
                        Layer{{2, 3, 7, 1, 700}, {1, 3, 7, 5, 130}, {-1}, {-3}},
                        Layer{{2, 1, 3, 40, 50}, {1, 5, 3, 11, 13}, {3, 4}, {2}},
                        // Channels last, and a summed axis that b lacks.
                        Layer{{3, 40, 60, 5}, {1, 12, 14, 5}, {1, 2}, {0, 3}},
                        // The gradients of a long kernel, of a short one, and of a layer's.
                        Layer{{19, 2, 900}, {19, 2, 900}, {2}, {0}, {{899, 1799}}},
                        Layer{{3, 2, 9000}, {3, 2, 8900}, {2}, {0}, {{8850, 9050}}},
                        Layer{{3, 1, 2, 90, 170}, {3, 3, 1, 90, 170}, {3, 4}, {0}, {{80, 99}, {160, 181}}},
                        // Some lags of two long series.
                        Layer{{200000}, {200000}, {0}, {}, {{199800, 200200}}}};

ConvolutionOptions options_of(const Layer& layer) {
  return {.axes = layer.axes, .window = layer.window, .sum_axes = layer.sum_axes};
}

std::optional<std::uint64_t> any_seed(Random& random) {
  return random.one_in(2) ? std::optional(random.word()) : std::nullopt;
}

class Layers : public testing::TestWithParam<int> {
 protected:
  ConvolutionSweep any_sweep(ConvolutionMethod method) {
    ConvolutionSweep sweep{.methods = {method},
                           .options = options_of(layer),
                           .prepared = random.one_in(3),
                           .samples = layer.window.empty() ? 60 : 24,
                           .placement = {.seed = any_seed(random), .on_host = random.one_in(6)}};
    if (layer.window.empty()) sweep.options.mode = random.pick(every_mode);
    if (random.one_in(2)) sweep.options.boundary = random.pick(every_boundary);
    sweep.options.fill = 1.5;
    sweep.options.correlate = random.one_in(2);
    return sweep;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  const Layer& layer = layers[GetParam() % layers.size()];
};

TEST_P(Layers, AreRightInEachTypeByEachMethod) {
  const Type type = GetParam() < std::ssize(layers) ? float32 : random.pick(inexact_types);
  const Array a = normal(random, type, layer.a);
  const Array b = normal(random, random.one_in(4) ? random.pick(inexact_types) : type, layer.b);
  EXPECT_TRUE(convolves(a, b, any_sweep(transform)));
  EXPECT_TRUE(convolves(a, b, any_sweep(random.one_in(3) ? direct : automatic)));
}

TEST_P(Layers, DrownNoCell) {
  const UnevenKind& kind = random.pick(uneven_kinds());
  auto [a, b] = kind.draw(random, random.one_in(3) ? float64 : float32, layer.a, layer.b);
  if (random.one_in(4)) a.set(random.between(0, a.size() - 1), random.one_in(2) ? nan : infinity);
  EXPECT_TRUE(convolves(a, b, any_sweep(automatic))) << kind.name;
}

TEST_P(Layers, FitInLittleMemory) {
  const Type type = random.pick(float_types);
  Array a = normal(random, type, layer.a);
  const Array b = normal(random, type, layer.b);
  if (random.one_in(4)) a.set(random.between(0, a.size() - 1), nan);
  ConvolutionSweep sweep = any_sweep(random.one_in(2) ? transform : automatic);
  sweep.prepared = false;
  sweep.placement = {};
  sweep.options.max_memory = random.between(1, 8) * min_memory([&](std::size_t limit) {
                               ConvolutionOptions options = sweep.options;
                               options.method = sweep.methods[0];
                               options.max_memory = limit;
                               (void)ConvolutionPlan(device(), a.layout(), b.layout(), options);
                             });
  EXPECT_TRUE(convolves(a, b, sweep));
}
INSTANTIATE_TEST_SUITE_P(, Layers, testing::ValuesIn(some_of(96, 32, 4)));

// A transform along a short summed axis may be faster, and takes one inverse transform for each sum too.
TEST(SumAxes, AreMostlySummedInTheSpectrum) {
  std::size_t summed = 0;
  for (const Layer& layer : layers) {
    ConvolutionOptions options = options_of(layer);
    options.method = transform;
    const std::string recipe =
        ConvolutionPlan(device(), {float32, layer.a}, {float32, layer.b}, options).describe();
    summed += recipe.find("summed in the spectrum") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(2 * summed, std::size(layers));
}

TEST(SumAxes, AreDroppedAndLeaveTheOthersConvolved) {
  const Array a(int32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Array b(int32, {2, 2}, {1, 0, 0, 10});
  EXPECT_TRUE(identical(run_convolution(a, b, {.sum_axes = {0}}), Array::of(int64, {1, 42, 53, 60})));
  EXPECT_TRUE(identical(run_convolution(a, b, {.correlate = true, .sum_axes = {0}}),
                        Array::of(int64, {40, 51, 62, 3})));
  EXPECT_TRUE(identical(run_convolution(a, a, {.sum_axes = {0, 1}}), Array(int64, {}, {91})));
}

TEST(SumAxes, RoundAnExactSumOnceAndClipIt) {
  Random random(1);
  const ConvolutionOptions options{.axes = {2}, .exact = true, .sum_axes = {1}};
  EXPECT_TRUE(convolves(spread(random, float32, {2, 5, 90}, -20, 20),
                        spread(random, float32, {1, 5, 20}, -20, 20),
                        {.modes = every_mode, .options = options}));
  EXPECT_TRUE(
      convolves(random.array(int16, {2, 1, 90}), random.array(int8, {2, 7, 20}), {.options = options}));
  const Array sums =
      run_convolution(Array(float32, {2, 3}, {1.25, 200, -9, 1.5, 100, 2}), Array(float32, {1, 1}, {1}),
                      {.dtype = uint8, .clip = true, .sum_axes = {0}});
  EXPECT_TRUE(identical(sums, Array::of(uint8, {3, 255, 0})));
}

TEST(SumAxes, OfManyEqualItemsDoNotDrift) {
  const std::int64_t items = scaled(6000, 300);
  for (const std::size_t limit : {0, 400 << 10}) {
    EXPECT_TRUE(
        convolves(filled(float32, {items, 600}, 0.1L), filled(float32, {items, 300}, 0.7L),
                  {.methods = {transform},
                   .options = {.mode = Mode::valid, .axes = {1}, .max_memory = limit, .sum_axes = {0}},
                   .samples = 3}));
  }
}

TEST(SumAxes, OfDenseDataAreLeftAsTheTransformWroteThem) {
  Random random(3);
  const Array a = normal(random, float32, {2, 1, 48, 1000});
  const Array b = normal(random, float32, {1, 3, 48, 101});
  const ConvolutionOptions options{.mode = Mode::valid, .axes = {3}, .sum_axes = {2}};
  ConvolutionOptions plain = options;
  plain.method = transform;
  // No cell of this data is in doubt for long, so the guard must leave all as the transform wrote them.
  const Array guarded = run_convolution(a, b, options);
  EXPECT_TRUE(identical(guarded, run_convolution(a, b, options)));
  EXPECT_TRUE(identical(guarded, run_convolution(a, b, plain)));
}

TEST(SumAxes, ServeTilesOfSeveralPasses) {
  Random random(2);
  const std::int64_t length = device().is_cpu() ? 400'000 : 30'000;
  Array a = normal(random, float32, {3, length});
  a.set(length / 2, nan);
  EXPECT_TRUE(convolves(a, normal(random, float32, {3, length}),
                        {.methods = {automatic, transform},
                         .options = {.axes = {1}, .window = {{0, length}}, .sum_axes = {0}},
                         .samples = 12}));
}

TEST(SumAxes, AreRefusedWhereTheyHaveNoMeaning) {
  const auto plan = [](const Extents& a, const Extents& b, const ConvolutionOptions& options) {
    return [=] { (void)ConvolutionPlan(device(), {float32, a}, {float32, b}, options); };
  };
  constexpr auto invalid = ErrorCode::invalid_value;
  EXPECT_TRUE(fails(invalid, {"sum_axes", "axis 2"}, plan({2, 3}, {2, 3}, {.sum_axes = {2}})));
  EXPECT_TRUE(fails(invalid, {"sum_axes", "twice"}, plan({2, 3}, {2, 3}, {.sum_axes = {0, -2}})));
  EXPECT_TRUE(fails(invalid, {"both"}, plan({2, 3}, {2, 3}, {.axes = {0, 1}, .sum_axes = {0}})));
  EXPECT_TRUE(fails(invalid, {"broadcast"}, plan({2, 3}, {3, 3}, {.sum_axes = {0}})));
  EXPECT_TRUE(fails(invalid, {"summed", "needs a cell"}, plan({0, 3}, {1, 3}, {.sum_axes = {0}})));
  EXPECT_TRUE(fails(invalid, {"interpolate", "sum_axes"},
                    plan({2, 3}, {2, 3}, {.nan = NanPolicy::interpolate, .sum_axes = {0}})));
}

class Depthwise : public testing::TestWithParam<int> {
 protected:
  /// Ordinary values, or ones at an end of the range, or with some that are not finite.
  Array draw(const Extents& shape) {
    const int kind = static_cast<int>(random.between(0, type == float16 ? 1 : 5));
    Array array = normal(random, type, shape).times(kind == 4 ? 0x1p-68L : kind == 5 ? 0x1p50L : 1);
    for (int count = 0; kind == 1 && count < 2; ++count)
      array.set(random.between(0, array.size() - 1), random.pick(std::array{nan, infinity, -infinity}));
    return array;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  Type type = random.pick(std::array{float32, float32, bfloat16, float16});
  bool is_plane = random.one_in(2);
  std::int64_t rows = is_plane ? random.between(1, 70) : 1;
  std::int64_t columns = is_plane ? random.between(8, 40) : random.between(300, 2000);
  Extents images{random.between(2, 5), random.between(1, 6), rows, columns};
};

TEST_P(Depthwise, LayersAreRight) {
  const Extents kernels{1, images[1], is_plane ? random.between(2, 7) : 1, random.between(2, 8)};
  EXPECT_TRUE(convolves(draw(images), draw(kernels),
                        {.modes = {Mode::full, Mode::same},
                         .methods = {direct},
                         .options = {.axes = {2, 3}, .correlate = random.one_in(2)},
                         .samples = 400,
                         .placement = {.seed = any_seed(random)}}));
}

TEST_P(Depthwise, GradientsOfTheirKernelsAreRight) {
  const auto lags = [&](std::int64_t length) {
    const std::int64_t first = std::max<std::int64_t>(0, length - random.between(1, 6));
    return Slice{first, first + random.between(1, 10)};
  };
  EXPECT_TRUE(convolves(
      draw(images), draw(images),
      {.methods = {direct},
       .options = {.axes = {2, 3}, .window = {lags(rows), lags(columns)}, .correlate = true, .sum_axes = {0}},
       .samples = 100,
       .placement = {.seed = any_seed(random)}}));
}
INSTANTIATE_TEST_SUITE_P(, Depthwise, testing::ValuesIn(some_of(60, 40, 12)));

}  // namespace
}  // namespace papilio::test
