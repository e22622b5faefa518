// Convolution to an integer type, rounded and saturated.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/stage.hpp"
#include "support/clip_oracle.hpp"

namespace papilio::test {
namespace {

using enum Type;
using Values = std::vector<Real>;

struct Clipped {
  Array result;
  Report report;
};

Clipped run_clipped(const Array& a, const Array& b, const ConvolutionOptions& options,
                    const Placement& placement = {}, bool prepared = false) {
  Stage stage(placement);
  Guarded first = stage.input(a);
  Guarded second = stage.input(b);
  const auto run = [&](const auto& plan, const auto&... inputs) {
    Guarded out = stage.output(plan.result_layout());
    Report report;
    stage.run(plan, [&](const RunOptions& with) { report = plan.run(inputs..., out.view(), with); });
    return Clipped{out.read(), report};
  };
  if (prepared)
    return run(Convolver(stage.device(), stage.planned(first), second.view(), options), first.view());
  return run(ConvolutionPlan(stage.device(), stage.planned(first), stage.planned(second), options),
             first.view(), second.view());
}

void expect_by_each_method(const Array& a, const Array& b, ConvolutionOptions options,
                           const Values& expected) {
  options.clip = true;
  for (const ConvolutionMethod method : every_method) {
    options.method = method;
    EXPECT_EQ(run_clipped(a, b, options).result.values(), expected) << to_string(options);
  }
}

TEST(Clip, RoundsAsAskedAndSaturates) {
  const Array a = Array::of(float32, {-infinity, -0.75, 0.5, 1.5, 2.5, 2.75, 255.25, 255.5, 1e30});
  const Array one = Array::of(float32, {1});
  expect_by_each_method(a, one, {.dtype = uint8}, {0, 0, 0, 2, 2, 3, 255, 255, 255});
  expect_by_each_method(a, one, {.rounding = Rounding::up, .dtype = int8},
                        {-128, 0, 1, 2, 3, 3, 127, 127, 127});
  expect_by_each_method(a, one, {.rounding = Rounding::down, .dtype = int16},
                        {-32768, -1, 0, 1, 2, 2, 255, 255, 32767});
  expect_by_each_method(a, one, {.rounding = Rounding::zero, .dtype = int64},
                        {lowest(int64), 0, 0, 1, 2, 2, 255, 255, highest(int64)});
  EXPECT_EQ(run_clipped(a, one, {.dtype = uint8, .clip = true}).report.saturated, 4);
}

TEST(Clip, LeavesAWholeSumOfFloatsWhereItIsInAnyDirection) {
  Random random(1);
  const Array a = random.array(int16, {500}, 8);
  const Array b = random.array(int16, {90}, 4);
  const Values sums = run_clipped(a, b, {}).result.values();
  for (const Rounding rounding : {Rounding::up, Rounding::down, Rounding::zero}) {
    expect_by_each_method(Array::of(float32, a.values()), Array::of(float32, b.values()),
                          {.rounding = rounding, .dtype = int32}, sums);
  }
}

TEST(Clip, IsTheOnlyRoundingOfAnExactSum) {
  const Array ones = Array::of(float64, {1, 1});
  ConvolutionOptions options{.mode = Mode::valid, .exact = true, .dtype = int64};
  expect_by_each_method(Array::of(float64, {0x1p53, 1}), ones, options, {0x1p53L + 1});
  expect_by_each_method(Array::of(float64, {0.5, 1e-300, -0.5}), ones, options, {1, 0});
  expect_by_each_method(Array::of(float64, {-1.5, 0x1p63, -0.5, -0x1p63, 0.75}), ones, options,
                        {0x1p63L - 2, highest(int64), lowest(int64), -0x1p63L + 1});
  options.rounding = Rounding::down;
  options.dtype = uint64;
  expect_by_each_method(Array::of(float64, {0x1p64, -1e-300, 3}), ones, options, {highest(uint64), 2});
}

TEST(Clip, SaturatesSumsOfIntegersBeyond64Bits) {
  expect_by_each_method(Array::of(int64, {highest(int64), 1, lowest(int64)}), Array::of(int64, {4, 1}), {},
                        {highest(int64), highest(int64), lowest(int64), lowest(int64)});
}

TEST(Clip, TakesInterpolatedCellsAndFractionalBoundaries) {
  expect_by_each_method(Array::of(float64, {10, nan, 300, 40}), Array::of(float64, {0.5, 0.5}),
                        {.mode = Mode::valid, .nan = NanPolicy::interpolate, .dtype = uint8}, {10, 255, 170});
  expect_by_each_method(Array::of(uint8, {1, 2}), Array::of(int8, {1, 3}),
                        {.boundary = Boundary::constant, .fill = 0.5, .dtype = uint8}, {2, 5, 6});
}

TEST(Clip, RefusesWhatNoIntegerStandsFor) {
  const Array line = Array::of(float64, {1, 2});
  for (const ConvolutionMethod method : forced_methods) {
    for (const bool exact : {false, true}) {
      for (const Type type : {uint8, int64}) {
        EXPECT_TRUE(fails(ErrorCode::invalid_value, {"nan"}, [&] {
          run_clipped(Array::of(float64, {1, nan, 3}), line,
                      {.exact = exact, .dtype = type, .method = method, .clip = true});
        }));
      }
    }
  }
  const Array whole = Array::of(int8, {1, 2});
  EXPECT_TRUE(
      fails(ErrorCode::invalid_type, {"clip", "float64"}, [&] { run_clipped(line, line, {.clip = true}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_type, {"uint8", "clip"}, [&] { run_clipped(line, line, {.dtype = uint8}); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_type, {"complex"},
                    [&] { run_clipped(Array(complex64, {2}), line, {.dtype = uint8, .clip = true}); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"limbs"},
                    [&] { run_clipped(whole, whole, {.limbs = 3, .clip = true}); }));
}

/// A quarter of the cases have a batch, whose items may each have their own kernel.
ClipCase random_case(Random& random, std::int64_t longest) {
  ConvolutionOptions options{.mode = random.pick(std::array{Mode::full, Mode::same}),
                             .boundary = random.one_in(2) ? Boundary::zero : random.pick(every_boundary),
                             .method = random.pick(every_method),
                             .correlate = random.one_in(2)};
  Extents a{random.between(longest / 2, longest)};
  Extents b{random.length(60)};
  if (random.one_in(2)) {
    const std::int64_t rows = random.between(10, 40);
    a = {rows, a[0] / rows + 1};
    b = {random.length(6), random.length(9)};
    if (random.one_in(2)) {
      options.axes = {1};
      b[0] = random.one_in(2) ? 1 : rows;
    }
  }
  return {random, a, b, options};
}

using RandomClips = testing::TestWithParam<int>;

TEST_P(RandomClips, GiveTheRoundedSums) {
  Random random(GetParam());
  for (int trial = 0; trial < trials(4); ++trial) {
    const ClipCase drawn = random_case(random, 1000);
    const Clipped run =
        run_clipped(drawn.a, drawn.b, drawn.options, {.seed = random.word()}, random.one_in(3));
    EXPECT_TRUE(drawn.gives(run.result, run.report.saturated));
  }
}

/// The sums of the whole result would not fit the limit.
TEST_P(RandomClips, GoBlockByBlockWithinALimit) {
  Random random(GetParam());
  ClipCase drawn = random_case(random, 40000);
  const Placement placement{.seed = random.word(), .on_host = random.one_in(2)};
  const bool prepared = random.one_in(3);
  for (drawn.options.max_memory = 64 << 10;; drawn.options.max_memory *= 2) {
    try {
      const Clipped run = run_clipped(drawn.a, drawn.b, drawn.options, placement, prepared);
      EXPECT_LE(run.report.workspace_bytes, drawn.options.max_memory);
      EXPECT_TRUE(drawn.gives(run.result, run.report.saturated));
      return;
    } catch (const Error& error) {
      ASSERT_NE(std::string(error.what()).find("needs at least"), std::string::npos) << error.what();
    }
  }
}
INSTANTIATE_TEST_SUITE_P(, RandomClips, testing::ValuesIn(some_of(60, 24, 5)));

TEST(Clip, NeedsNoMemoryThatGrowsWithTheImage) {
  const auto workspace = [](std::int64_t side) {
    return ConvolutionPlan(device(), {uint8, {side, side}}, {float32, {3, 3}}, {.dtype = uint8, .clip = true})
        .workspace_bytes();
  };
  EXPECT_LE(workspace(1 << 18), 2 * workspace(1 << 15));
}

}  // namespace
}  // namespace papilio::test
