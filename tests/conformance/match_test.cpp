// Template matching, above all on the windows where the usual formula cancels.
#include <gtest/gtest.h>

#include "conformance/filter_checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;

using RandomTemplates = testing::TestWithParam<int>;

TEST_P(RandomTemplates, GiveTheirScores) {
  Random random(GetParam());
  const std::int64_t rank = random.between(1, 3);
  Extents shape;
  Extents window;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    window.push_back(random.length(rank == 1 ? 600 : 60 / rank / rank));
    shape.push_back(window[axis] + random.length(rank == 1 ? 2000 : 200 / rank / rank) - 1);
  }
  const std::array types{uint8, uint16, int32, int64, float16, float32, float64, boolean};
  EXPECT_TRUE(matches(random.array(random.pick(types), shape), random.array(random.pick(types), window),
                      {.seed = random.word(), .on_host = random.one_in(4)}));
}
INSTANTIATE_TEST_SUITE_P(, RandomTemplates, testing::ValuesIn(some_of(40, 10, 3)));

/// Noise on the left, and on the right a plateau on which a few cells are one step higher.
Array plateau(Type type, const Extents& shape, Real height, Real step, Real noise) {
  Random random(1);
  return generated(type, shape, [&, cell = std::int64_t{0}]() mutable {
    if (cell++ % shape[1] < shape[1] / 3) return noise * static_cast<Real>(random.between(0, 100)) / 128;
    return random.one_in(150) ? height + step : height;
  });
}

TEST(MatchTemplate, IsRightOnFlatAndNearlyFlatWindows) {
  const Array pattern = Random(2).array(float32, {9, 11});
  EXPECT_TRUE(matches(plateau(uint8, {50, 90}, 254, 1, 128), pattern));
  EXPECT_TRUE(matches(plateau(float32, {50, 90}, 1e6, 0.0625, 1e9), pattern));
  EXPECT_TRUE(matches(plateau(float64, {50, 90}, 1, epsilon(float64), 1e200), pattern));
  EXPECT_TRUE(matches(plateau(int64, {50, 90}, 0x1p62, 1, 0x1p62), pattern));
}

TEST(MatchTemplate, IsRightAtTheEndsOfTheRange) {
  Random random(1);
  const Array image = random.array(float64, {12, 40});
  const Array pattern = random.array(float64, {3, 4});
  for (const Real scale : {highest(float64), 0x1p-1050L})
    EXPECT_TRUE(matches(image.times(scale), pattern.times(scale))) << scale;
}

TEST(MatchTemplate, IsRightAcrossBlocksAndUnderTransforms) {
  const std::int64_t side = scaled(500, 120);
  EXPECT_TRUE(
      matches(plateau(float32, {side, side + 30}, 1e3, 0.001, 1e6), Random(2).array(uint8, {24, 30})));
}

TEST(MatchTemplate, KeepsWhatIsNotFiniteToItsWindows) {
  Random random(1);
  Array image = random.array(float32, {30, 40});
  image.set(205, nan);
  image.set(900, infinity);
  EXPECT_TRUE(matches(image, random.array(float32, {4, 5})));
}

TEST(MatchTemplate, GivesZeroForAFlatTemplate) {
  EXPECT_TRUE(
      identical(run_match(Array::of(uint8, {1, 5, 2, 9}), filled(uint8, {2}, 7)), Array(float32, {3})));
}

TEST(MatchTemplate, RefusesWhatHasNoScore) {
  const Array image(float32, {4, 5});
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"rank"}, [&] { run_match(image, Array(float32, {2})); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"fit"}, [&] { run_match(image, Array(float32, {2, 6})); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_value, {"finite"}, [&] { run_match(image, filled(float32, {2, 2}, nan)); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_type, {"real"}, [&] { run_match(image, Array(complex64, {2, 2})); }));
}

}  // namespace
}  // namespace papilio::test
