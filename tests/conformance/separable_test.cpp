// Convolution with the outer product of factors.
#include <gtest/gtest.h>

#include "conformance/filter_checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;

struct Case {
  Array a;
  std::vector<Array> factors;
  ConvolutionOptions options;
};

/// Of any rank up to 4, with factors on some of its axes, in any order. A third of those are boxes.
Case random_case(Random& random, Type type, Type factor_type) {
  const std::int64_t rank = random.pick(std::array{1, 2, 2, 2, 3, 3, 4});
  Extents shape;
  std::int64_t cells = scaled(12000, 4000);
  for (std::int64_t axis = 0; axis < rank; cells /= shape[axis++])
    shape.push_back(axis + 1 < rank || random.one_in(3) ? random.length(std::min<std::int64_t>(cells, 70))
                                                        : random.between(1, cells));
  Case drawn{random.array(type, shape, 20),
             {},
             {.mode = random.pick(std::array{Mode::same, Mode::same, Mode::full}),
              .boundary = random.pick(every_boundary),
              .fill = std::int64_t{1},
              .method = random.one_in(3) ? random.pick(every_method) : ConvolutionMethod::direct,
              .correlate = random.one_in(2)}};
  std::int64_t taps = 400;
  for (std::int64_t index = 0, first = random.between(0, rank - 1); index < rank; ++index) {
    if (index > 0 && random.one_in(4)) continue;
    const std::int64_t length = random.length(std::min<std::int64_t>(taps, random.one_in(3) ? 90 : 12));
    taps /= length;
    const Array factor = random.array(factor_type, {length}, random.pick(std::array{2, 4, 7}));
    const bool is_box = random.one_in(3) && !is_complex(factor_type);
    drawn.factors.push_back(is_box ? filled(factor_type, {length}, factor.at(0)) : factor);
    drawn.options.axes.push_back((first + index) % rank - (random.one_in(4) ? rank : 0));
  }
  return drawn;
}

Placement random_placement(Random& random) {
  return {.seed = random.one_in(2) ? std::optional(random.word()) : std::nullopt,
          .on_host = random.one_in(5)};
}

using RandomFactors = testing::TestWithParam<int>;

TEST_P(RandomFactors, GiveTheSumsOfFloats) {
  Random random(GetParam());
  const Type type = random.pick(std::array{float32, float32, float64, float16, uint8, int16, complex64});
  Case drawn =
      random_case(random, type, random.pick(std::array{float32, float32, float32, float64, complex64}));
  if (!is_integer(type) && !is_complex(type) && !is_complex(drawn.factors[0].type()) && random.one_in(3))
    drawn.a.set(random.between(0, drawn.a.size() - 1), random.one_in(2) ? nan : infinity);
  EXPECT_TRUE(separates(drawn.a, drawn.factors, drawn.options, random_placement(random)));
}

TEST_P(RandomFactors, GiveTheExactSumsOfIntegers) {
  Random random(GetParam());
  Case drawn = random_case(random, random.pick(std::array{uint8, uint8, int8, uint16, int16, boolean, int64}),
                           random.pick(std::array{int8, uint8, int64}));
  drawn.options.clip = random.one_in(3);
  if (drawn.options.clip) drawn.options.dtype = random.pick(std::array{uint8, int16, int32});
  EXPECT_TRUE(separates(drawn.a, drawn.factors, drawn.options, random_placement(random)));
}

TEST_P(RandomFactors, RoundOnceToIntegers) {
  Random random(GetParam());
  const Type type = random.pick(std::array{uint8, uint8, uint16, int16});
  Case drawn = random_case(random, type, float32);
  drawn.options.dtype = type;
  drawn.options.clip = true;
  EXPECT_TRUE(separates(drawn.a, drawn.factors, drawn.options, random_placement(random)));
}
INSTANTIATE_TEST_SUITE_P(, RandomFactors, testing::ValuesIn(some_of(100, 20, 4)));

TEST(Separable, BlursWideColourImagesOfEachUsualType) {
  Random random(1);
  for (const Type type : {uint8, float32}) {
    for (const std::int64_t taps : {3, 9}) {
      const Array factor = gaussian(float32, {taps}, 1.3);
      EXPECT_TRUE(separates(random.array(type, {40, scaled(900, 300), 3}), {factor, factor},
                            {.mode = Mode::same,
                             .axes = {0, 1},
                             .boundary = Boundary::mirror,
                             .dtype = type,
                             .method = ConvolutionMethod::direct,
                             .clip = is_integer(type)}));
    }
  }
}

TEST(Separable, LeavesAFlatVolumeAsItIsAndSaturatesABrighterOne) {
  const Extents shape{12, 20, 30};
  for (const auto& [value, gain, wanted] : {std::tuple{255, 1.0L, 255}, {100, 1.0L, 100}, {100, 2.0L, 255}}) {
    const Array factor = filled(float32, {7}, gain / 7);
    const Array blurred =
        run_separable(filled(uint8, shape, value), {factor, factor, factor},
                      {.mode = Mode::same, .boundary = Boundary::nearest, .dtype = uint8, .clip = true});
    EXPECT_TRUE(identical(blurred, filled(uint8, shape, wanted)));
  }
}

TEST(Separable, TakesOneFactorAlongEitherAxisOfAWideOrNarrowImage) {
  Random random(1);
  for (const Type type : {uint8, float32, float64}) {
    for (const Extents& shape : {Extents{19, scaled(700, 300)}, Extents{scaled(300, 60), 40}}) {
      Array a = random.array(type, shape);
      if (!is_integer(type)) a.set(a.size() / 2 + 20, nan);
      for (const std::int64_t axis : {0, 1}) {
        for (const Array& factor : {random.array(is_integer(type) ? int8 : type, {5}), filled(type, {13}, 1)})
          EXPECT_TRUE(
              separates(a, {factor}, {.mode = Mode::same, .axes = {axis}, .boundary = Boundary::wrap}));
      }
    }
  }
}

/// A running sum would carry the error of the huge cell, and the NaN, to the end of the line.
TEST(Separable, LetsNoBoxDrift) {
  for (const std::int64_t taps : {5, 40, 1001}) {
    for (const std::int64_t axis : {0, 1}) {
      Extents shape{3, 3};
      shape[axis] = 3000;
      Array a = filled(float32, shape, 1);
      a.set(0, 1e30);
      a.set(4, nan);
      const Array sums =
          run_separable(a, {filled(float32, {taps}, 1)},
                        {.mode = Mode::valid, .axes = {axis}, .method = ConvolutionMethod::direct});
      for (std::int64_t cell = 0; cell < sums.size(); ++cell) {
        if (position_of(cell, sums.shape())[axis] <= 4) continue;
        ASSERT_EQ(sums.at(cell), taps) << cell;
      }
    }
  }
}

TEST(Separable, TakesAWindowAndInterpolates) {
  const Array line = Array::of(float64, {1, 2, 1});
  Array a = Random(1).array(float64, {20, 30});
  EXPECT_TRUE(
      separates(a, {line, Array::of(float64, {1, -3})}, {.axes = {1, 0}, .window = {{25, 32}, {0, 4}}}));
  a = filled(float64, {3, 3}, 2);
  a.set(4, nan);
  EXPECT_EQ(run_separable(a, {line, line}, {.mode = Mode::valid, .nan = NanPolicy::interpolate}).at(0), 32);
}

TEST(Separable, KeepsWithinAMemoryLimit) {
  Random random(1);
  const Array a = random.array(float32, {30, 40, 50});
  const std::vector factors{random.array(float32, {3}), random.array(float32, {4}),
                            random.array(float32, {5})};
  for (const std::size_t limit : {100 << 10, 1 << 20}) {
    for (const bool on_host : {false, true})
      EXPECT_TRUE(separates(a, factors, {.max_memory = limit}, {.on_host = on_host})) << limit;
  }
}

TEST(Separable, GivesTheEmptyResultOfAnEmptyBatch) {
  EXPECT_EQ(run_separable(Array(float32, {0, 5}), {Array::of(float32, {1, 2})}, {.axes = {1}}).shape(),
            (Extents{0, 6}));
}

TEST(Separable, RefusesWhatItCannotMean) {
  const Array a(float32, {4, 5});
  const Array line(float32, {3});
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"1 factor", "axes"}, [&] { run_separable(a, {line}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_value, {"factor 1", "one axis"}, [&] { run_separable(a, {line, a}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_value, {"axes"}, [&] { run_separable(a, {line, line}, {.axes = {1, -1}}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_value, {"exact"}, [&] { run_separable(a, {line, line}, {.exact = true}); }));
  const Array large = filled(int8, {2}, 100);
  EXPECT_TRUE(fails(ErrorCode::overflow, {"int16"},
                    [&] { run_separable(filled(int8, {4, 5}, 9), {large, large}, {.dtype = int16}); }));
}

}  // namespace
}  // namespace papilio::test
