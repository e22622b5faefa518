// The default method on data whose small cells a plain transform would drown.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"
#include "support/uneven_data.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;

struct Sizes {
  Extents a;
  Extents b;
};

// On each of these a transform is the faster method: in tiles or whole, on one axis and on more.
const std::array sizes{Sizes{{9000}, {300}}, Sizes{{2100}, {1900}}, Sizes{{150, 170}, {19, 21}},
                       Sizes{{50, 60}, {47, 43}}, Sizes{{24, 30, 40}, {7, 8, 9}}};

class UnevenData : public testing::TestWithParam<int> {
 protected:
  /// Checks the default, and that it took a transform wherever the planner is that of a CPU.
  testing::AssertionResult is_clean(const Array& a, const Array& b, ConvolutionSweep sweep) {
    std::map<ConvolutionMethod, Report> reports;
    if (sweep.methods.empty()) sweep.methods = {automatic};
    sweep.reports = &reports;
    sweep.samples = sweep.samples > 0 ? sweep.samples : 1500;
    testing::AssertionResult result = convolves(a, b, sweep);
    if (result && device().is_cpu() && reports.at(sweep.methods[0]).method != transform)
      return testing::AssertionFailure() << "it took direct sums";
    return result << "\non " << kind.name;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  const UnevenKind& kind = uneven_kinds()[GetParam() % uneven_kinds().size()];
  const Sizes& size = sizes[GetParam() / uneven_kinds().size() % sizes.size()];
};

TEST_P(UnevenData, EachCellIsRightBesideItsOwnTerms) {
  for (int trial = 0; trial < trials(2); ++trial) {
    const Type type = trial == 0 ? random.pick(float_types) : random.pick(inexact_types);
    const auto [a, b] = kind.draw(random, type, size.a, size.b);
    const Boundary boundary = random.one_in(2) ? Boundary::zero : random.pick(every_boundary);
    EXPECT_TRUE(
        is_clean(a, b,
                 {.options = {.mode = random.one_in(2) ? Mode::full : Mode::same,
                              .boundary = boundary,
                              .subnormals = random.one_in(8) ? Subnormals::flush : Subnormals::keep,
                              .correlate = random.one_in(4)},
                  .prepared = random.one_in(3),
                  .placement = {.seed = random.one_in(2) ? std::optional(random.word()) : std::nullopt}}));
  }
}

TEST_P(UnevenData, SoIsEachInLittleMemory) {
  const auto [a, b] = kind.draw(random, random.pick(float_types), size.a, size.b);
  ConvolutionSweep sweep{.options = {.method = transform}, .placement = {.on_host = random.one_in(2)}};
  sweep.options.max_memory =
      random.between(2, 12) * min_memory([&](std::size_t limit) {
        (void)ConvolutionPlan(device(), a.layout(), b.layout(), {.method = transform, .max_memory = limit});
      });
  if (sweep.placement.on_host && !device().is_cpu())
    sweep.options.max_memory += 16 * (a.bytes().size() + b.bytes().size());
  sweep.methods = {automatic};
  sweep.samples = 1000;
  EXPECT_TRUE(convolves(a, b, sweep)) << kind.name;
}

TEST_P(UnevenData, SoIsEachBesideMissingValues) {
  auto [a, b] = kind.draw(random, random.pick(float_types), size.a, size.b);
  punch_holes(random, a);
  EXPECT_TRUE(is_clean(a, b, {.options = {.mode = Mode::same}, .samples = 500}));
  const Array smooth = gaussian(a.type(), size.b, static_cast<Real>(size.b[0]) / random.between(6, 16));
  const double min_weight = random.pick(std::array{0.0, 0.0, 1e-4, 0.3});
  EXPECT_TRUE(is_clean(a, smooth,
                       {.methods = {transform},
                        .options = {.mode = Mode::same,
                                    .boundary = random.pick(every_boundary),
                                    .nan = NanPolicy::interpolate,
                                    .min_weight = min_weight},
                        .prepared = random.one_in(3),
                        .samples = 500}));
}

INSTANTIATE_TEST_SUITE_P(, UnevenData, testing::ValuesIn(some_of(60, 24, 4)));

TEST(NoNoise, ABinomialWithItselfHasNoNegativeCellAndItsFarTails) {
  for (const std::int64_t tosses : {300, 1000}) {
    const Array p = binomial({tosses + 1});
    const Array sum = run_convolution(p, p);
    EXPECT_GE(std::ranges::min(sum.values()), 0);
    EXPECT_TRUE(within(sum, expected_convolution(p, p).guarded()));
    if (tosses == 300) {
      EXPECT_NEAR(static_cast<double>(sum.at(0) / std::ldexp(Real{1}, -600)), 1, 1e-9);
    }
  }
}

TEST(NoNoise, AHotCellDisturbsOnlyTheCellsThatItReaches) {
  const auto count_disturbed = [](Type type, const Extents& shape, const Extents& box, Real hot) {
    Array ones = filled(type, shape, 1);
    ones.set(ones.size() / 2 + shape[shape.size() - 1] / 3, hot);
    const Array mean = filled(type, box, Real{1} / Layout(type, box).size());
    return std::ranges::count_if(run_convolution(ones, mean, {.mode = Mode::valid}).values(),
                                 [&](Real cell) { return !(std::abs(cell - 1) < 64 * epsilon(type)); });
  };
  EXPECT_EQ(count_disturbed(float64, {10000}, {200}, 9.97e36), 200);
  EXPECT_EQ(count_disturbed(float32, {512, 512}, {7, 7}, 1e20), 49);
  EXPECT_EQ(count_disturbed(float32, {512, 512}, {31, 31}, 1e20), 961);
}

TEST(NoNoise, AnItemKeepsItsBitsWhateverTheOthersHold) {
  Random random(1);
  // Items that follow each other, and items that lie side by side.
  for (const auto& [shape, taps, axis] : {std::tuple{Extents{5, 6000}, Extents{1, 400}, 1},
                                          std::tuple{Extents{3000, 32}, Extents{400, 1}, 0}}) {
    for (const NanPolicy policy : {NanPolicy::propagate, NanPolicy::interpolate}) {
      const Array b = gaussian(float32, taps, 30);
      Array a = normal(random, float32, shape);
      const auto item_of = [&, axis = axis](const Array& array, std::int64_t index) {
        return position_of(index, array.shape())[1 - axis];
      };
      for (std::int64_t index = 0; index < a.size(); ++index) {
        if (position_of(index, a.shape())[axis] % 2000 > 1000) a.set(index, 0);
      }
      const ConvolutionOptions options{.axes = {axis}, .nan = policy};
      const Array before = run_convolution(a, b, options);
      for (std::int64_t index = 0; index < a.size(); index += 997) {
        if (item_of(a, index) % 2 == 1) a.set(index, random.pick(std::array<Real, 3>{1e25, nan, infinity}));
      }
      const Array after = run_convolution(a, b, options);
      std::int64_t changed = 0;
      for (std::int64_t index = 0; index < after.size(); ++index)
        changed += item_of(after, index) % 2 == 0 && after.at(index) != before.at(index) ? 1 : 0;
      EXPECT_EQ(changed, 0);
      EXPECT_TRUE(within(after, sampled_convolution(a, b, options, 100).guarded()));
    }
  }
}

TEST(NoNoise, EveryCountOfThreadsGivesTheSameBits) {
  PAPILIO_NEED_CPU();
  Random random(2);
  for (const UnevenKind& kind : uneven_kinds()) {
    const auto [a, b] = kind.draw(random, random.pick(float_types), {300, 400}, {25, 25});
    const ConvolutionOptions options{.max_memory = random.one_in(2) ? 0U : 1U << 20};
    EXPECT_TRUE(identical(run_convolution(a, b, options, {.device = Device::cpu({.threads = 1})}),
                          run_convolution(a, b, options, {.device = Device::cpu({.threads = 5})})))
        << kind.name;
  }
}

TEST(NoNoise, ATransformLargerThanTheCacheIsGuardedToo) {
  Random random(3);
  const std::int64_t cells = scaled(400'000, 30'000);
  for (const Type type : float_types) {
    Array a = normal(random, type, {cells});
    const Array b = normal(random, type, {cells * 3 / 4});
    for (std::int64_t index = 0; index < cells / 3; ++index)
      a.set(index, index % 2 == 0 ? 0 : a.at(index) * 0x1p-40L);
    EXPECT_TRUE(convolves(a, b, {.methods = {automatic}, .samples = 30}));
  }
}

TEST(NoNoise, SilencesUnderALongFilterAreClean) {
  Random random(4);
  for (const auto& [shape, taps] : {std::pair{Extents{3, 60000}, Extents{3, 5000}},
                                    std::pair{Extents{2, 400, 300}, Extents{1, 70, 70}}}) {
    Array a = normal(random, float32, shape);
    Array b = normal(random, float32, taps);
    for (std::int64_t index = 0; index < a.size(); ++index)
      a.set(index, index % 45000 < 30000 ? 0 : a.at(index));
    for (std::int64_t index = 0; index < b.size(); ++index)
      b.set(index, b.at(index) * std::exp(-Real(index % 5000) / 400));
    const Extents axes = shape.size() == 2 ? Extents{1} : Extents{1, 2};
    EXPECT_TRUE(convolves(a, b, {.methods = {automatic}, .options = {.axes = axes}, .samples = 500}));
  }
}

TEST(NoNoise, AGapJustAsLargeAsTheFilterIsFoundAtAnyPlaceInDenseData) {
  Random random(5);
  for (const auto& [shape, taps] :
       {std::pair{Extents{1, 9000}, Extents{1, 330}}, std::pair{Extents{200, 230}, Extents{24, 31}}}) {
    const Array b = filled(float32, taps, 1);
    for (int trial = 0; trial < trials(64); ++trial) {
      Array a = normal(random, float32, shape);
      const std::int64_t top = random.between(0, shape[0] - taps[0]);
      const std::int64_t left = random.between(0, shape[1] - taps[1]);
      for (std::int64_t tap = 0; tap < b.size(); ++tap)
        a.set((top + tap / taps[1]) * shape[1] + left + tap % taps[1], 0);
      const Array sums = run_convolution(a, b, {.mode = Mode::valid});
      EXPECT_EQ(sums.at(top * sums.shape()[1] + left), 0) << "at " << top << ", " << left;
    }
  }
}

TEST(NoNoise, TinyValuesUnderTinyWeightsAreInterpolated) {
  for (const ConvolutionMethod method : every_method) {
    const Array filled_in =
        run_convolution(Array::of(float32, {0x1p-90, nan, nan, 0, nan}), Array::of(float32, {1, 0x1p-70}),
                        {.mode = Mode::valid, .nan = NanPolicy::interpolate, .method = method});
    EXPECT_TRUE(identical(filled_in, Array::of(float32, {0x1p-90, nan, 0, 0})));
  }
}

TEST(MinWeight, CellsWithTooLittleOfTheKernelAreNan) {
  const Array a = Array::of(float64, {1, nan, nan, nan, 5, 7, 9});
  const Array b = Array::of(float64, {1, 2, 1});
  const auto with = [&](double min_weight) {
    return run_convolution(a, b,
                           {.mode = Mode::valid, .nan = NanPolicy::interpolate, .min_weight = min_weight});
  };
  EXPECT_TRUE(identical(with(0), Array::of(float64, {4, nan, 20, 17 * (4.0 / 3), 28})));
  EXPECT_TRUE(identical(with(0.25), with(0)));
  EXPECT_TRUE(identical(with(0.3), Array::of(float64, {nan, nan, nan, 17 * (4.0 / 3), 28})));
  EXPECT_TRUE(identical(with(1), Array::of(float64, {nan, nan, nan, nan, 28})));
}

TEST(MinWeight, ItIsAPartOfTheKernelAndNeedsInterpolation) {
  const Array a = Array::of(float64, {1, 2});
  for (const double wrong : {-0.1, 1.5, double{NAN}}) {
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"min_weight", "0 to 1"},
                      [&] { run_convolution(a, a, {.nan = NanPolicy::interpolate, .min_weight = wrong}); }));
  }
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"min_weight", "interpolate"},
                    [&] { run_convolution(a, a, {.min_weight = 0.5}); }));
}

}  // namespace
}  // namespace papilio::test
