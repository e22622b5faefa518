// Small filters on images: in colour, of narrow integers, of a lower rank, and in banks.
#include <gtest/gtest.h>

#include "conformance/stage.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;

/// Rows, columns and channels. Some are narrower than a vector, and some wider than a tile.
Extents image_shape(Random& random) {
  const std::int64_t columns = random.one_in(4) ? random.between(600, scaled(2500, 700)) : random.length(200);
  return {random.between(1, columns > 200 ? 30 : 80), columns, random.pick(std::array{1, 1, 1, 2, 3, 4, 9})};
}

ConvolutionSweep filter_sweep(Random& random) {
  return {.methods = {direct},
          .options = {.mode = random.pick(std::array{Mode::same, Mode::same, Mode::full}),
                      .axes = {0, 1},
                      .boundary = random.pick(every_boundary),
                      .fill = std::int64_t{1},
                      .correlate = random.one_in(2)},
          .prepared = random.one_in(3),
          .samples = 600,
          .placement = {.seed = random.one_in(2) ? std::optional(random.word()) : std::nullopt}};
}

/// A third of the filters have many taps of zero.
Array filter_of(Random& random, Type type, std::int64_t longest, int bits = 64) {
  Array filter = random.array(type, {random.length(longest), random.length(longest), 1}, bits);
  const bool is_sparse = random.one_in(3);
  for (std::int64_t tap = 0; tap < filter.size() && is_sparse; ++tap) {
    if (random.one_in(2)) filter.set(tap, 0);
  }
  return filter;
}

using RandomFilters = testing::TestWithParam<int>;

TEST_P(RandomFilters, KeepTheirBoundsOnFloats) {
  Random random(GetParam());
  for (int trial = 0; trial < trials(3); ++trial) {
    const Array a = random.array(random.pick(std::array{float32, float32, float64, float16, uint8, int16}),
                                 image_shape(random));
    ConvolutionSweep sweep = filter_sweep(random);
    sweep.samples = a.size() < 20000 ? 0 : sweep.samples;
    EXPECT_TRUE(convolves(a, filter_of(random, random.one_in(4) ? float64 : float32, 12), sweep));
  }
}

/// Weights of few bits take the narrowest lanes, and the widest need the second choice of method.
TEST_P(RandomFilters, AreExactOnIntegers) {
  Random random(GetParam());
  for (int trial = 0; trial < trials(3); ++trial) {
    const Array a = random.array(random.pick(std::array{uint8, uint8, int8, uint16, int16, boolean, int32}),
                                 image_shape(random));
    const Array b = filter_of(random, random.pick(std::array{int8, uint8, int16, uint16, int64, int64}), 20,
                              random.pick(std::array{2, 3, 8, 16, 24}));
    ConvolutionSweep sweep = filter_sweep(random);
    sweep.options.dtype = random.pick(std::array{int64, int64, int32, float32, float64});
    // The other method checks the cells that the samples miss.
    sweep.methods.push_back(ConvolutionMethod::transform);
    if (sweep.options.dtype == int32) sweep.samples = 0;
    EXPECT_TRUE(convolves(a, b, sweep));
  }
}

TEST_P(RandomFilters, SpreadWhatIsNotFiniteByTheRules) {
  Random random(GetParam());
  const Type type = random.pick(float_types);
  Array a = random.array(type, {random.between(10, 50), random.between(20, 300), random.between(1, 3)});
  Array b = filter_of(random, type, 6);
  for (const Real value : {nan, infinity, -infinity, highest(type) / 4, min_normal(type) / 8})
    a.set(random.between(0, a.size() - 1), value);
  if (random.one_in(4)) b.set(random.between(0, b.size() - 1), random.one_in(2) ? nan : infinity);
  ConvolutionSweep sweep = filter_sweep(random);
  sweep.samples = 0;
  EXPECT_TRUE(convolves(a, b, sweep));
}

TEST_P(RandomFilters, ServeVolumesAndAFilterForEachItem) {
  Random random(GetParam());
  const Type type = random.pick(std::array{float32, float64, uint8});
  const Array a = random.array(type, {random.between(2, 9), random.length(30), random.length(150)});
  ConvolutionSweep sweep = filter_sweep(random);
  const bool is_volume = random.one_in(2);
  sweep.options.axes = is_volume ? Extents{} : Extents{1, 2};
  const Extents shape{is_volume ? random.between(2, 4) : a.shape()[0], random.length(5), random.length(5)};
  EXPECT_TRUE(convolves(a, random.array(type, shape), sweep));
}
INSTANTIATE_TEST_SUITE_P(, RandomFilters, testing::ValuesIn(some_of(40, 12, 3)));

/// The image is all of one extreme, so each sum is as large as the lanes were chosen for.
TEST(Filters, HoldTheExtremeSumsAtTheEdgeOfEachKindOfLane) {
  for (const Real total : {128, 129, 257, 258, 65793, 65794}) {
    for (const Real sign : {1, -1}) {
      const Array b(int32, {1, 3}, {sign * (total - 2), sign, sign});
      EXPECT_TRUE(convolves(filled(uint8, {3, 90}, 255), b, {.methods = {direct}})) << sign * total;
    }
  }
}

TEST(Filters, RefuseOrSaturateWhatTheResultCannotHold) {
  const Array edge = generated(uint8, {9, 70}, [cell = 0]() mutable { return cell++ % 70 < 35 ? 0 : 255; });
  const Array sobel(int64, {3, 3}, {1, 0, -1, 2, 0, -2, 1, 0, -1});
  ConvolutionOptions options{.mode = Mode::same, .boundary = Boundary::nearest, .dtype = int16};
  EXPECT_EQ(run_convolution(edge, sobel, options).at(34), 1020);
  options.dtype = uint8;
  EXPECT_TRUE(fails(ErrorCode::overflow, {"uint8"}, [&] { run_convolution(edge, sobel, options); }));
  options.clip = true;
  EXPECT_EQ(run_convolution(edge, sobel, options).at(34), 255);
}

TEST(Filters, RoundTheTiesOfABlurOfBytesToEven) {
  const Array a = generated(uint8, {1, 100}, [cell = 0]() mutable { return cell++; });
  const Array blurred = run_convolution(a, Array(float32, {1, 2}, {0.5, 0.5}),
                                        {.mode = Mode::valid, .dtype = uint8, .clip = true});
  for (std::int64_t cell = 0; cell < blurred.size(); ++cell) EXPECT_EQ(blurred.at(cell), cell + cell % 2);
}

TEST(Filters, TruncateAMeanTowardsZeroUpToTheEndsOfItsType) {
  for (const auto& [type, low, high] :
       {std::tuple{uint8, 0, 255}, {int8, -128, 127}, {int16, -32768, 32767}}) {
    const std::array values{low, low, low + 1, high - 1, high, high, high - 3};
    const Array a = generated(type, {1, 100}, [&, cell = 0]() mutable { return values.at(cell++ % 7); });
    // The first weights are whole multiples of a unit that suits floats, and the second are not.
    for (const Real share : {0.5L, 0.5L + 0x1p-36L}) {
      const Array means =
          run_convolution(a, Array(float64, {1, 2}, {share, 1 - share}),
                          {.mode = Mode::valid, .rounding = Rounding::zero, .dtype = type, .clip = true});
      for (std::int64_t cell = 0; cell < means.size(); ++cell)
        EXPECT_EQ(means.at(cell), std::trunc(a.at(cell + 1) * share + a.at(cell) * (1 - share))) << cell;
    }
  }
}

TEST(AFilterOfLowerRank, LiesAlongTheAxesInTheirOrder) {
  const Array rgb = Random(1).array(uint8, {6, 7, 3});
  const Array kernel(int8, {2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(within(run_convolution(rgb, kernel, {.axes = {0, 1}}),
                     expected_convolution(rgb, Array(int8, {2, 3, 1}, kernel.values()), {.axes = {0, 1}})));
  EXPECT_TRUE(
      within(run_convolution(rgb, kernel, {.axes = {-1, 0}}, {.seed = 1}),
             expected_convolution(rgb, Array(int8, {3, 1, 2}, {1, 4, 2, 5, 3, 6}), {.axes = {0, 2}})));
  for (const Extents& axes : {Extents{}, Extents{0}, Extents{0, 1, 2}})
    EXPECT_TRUE(
        fails(ErrorCode::invalid_value, {"axes"}, [&] { run_convolution(rgb, kernel, {.axes = axes}); }));
}

using ABankOfFilters = testing::TestWithParam<int>;

TEST_P(ABankOfFilters, SharesItsImageAndNothingElse) {
  Random random(GetParam());
  const Type type = random.pick(std::array{float32, float64, complex64});
  const std::int64_t count = random.between(2, 7);
  Array image =
      random.array(type, {random.between(1, 2), 1, random.between(20, 150), random.between(20, 150)});
  Array bank = random.array(type, {1, count, random.between(5, 25), random.between(5, 25)});
  if (random.one_in(3)) image.set_complex(random.between(0, image.size() - 1), nan);
  if (random.one_in(3)) bank.set_complex(random.between(0, bank.size() - 1), infinity);
  ConvolutionSweep sweep = filter_sweep(random);
  sweep.options.axes = {2, 3};
  sweep.methods = {ConvolutionMethod::transform, ConvolutionMethod::automatic};
  sweep.samples = 150;
  EXPECT_TRUE(convolves(image, bank, sweep));
}
INSTANTIATE_TEST_SUITE_P(, ABankOfFilters, testing::ValuesIn(some_of(24, 6, 2)));

}  // namespace
}  // namespace papilio::test
