// Exact convolution of each kind of data: small, in several tiles, and with a filter of the signal's size.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;
using Shapes = std::pair<Extents, Extents>;

class ExactData : public testing::TestWithParam<int> {
 protected:
  testing::AssertionResult holds(const Shapes& shapes, ConvolutionSweep sweep) {
    const DrawnData data = draw_data(kind, shapes.first, shapes.second);
    sweep.options.exact = data.options.exact;
    sweep.options.limbs = data.options.limbs;
    return convolves(data.a, data.b, sweep) << "\non " << kind;
  }

  static Rounding directed() { return every_rounding.at(1 + (GetParam() % 3)); }

  std::string_view kind = data_kinds().at(GetParam()).name;
};

TEST_P(ExactData, InASmallImage) { EXPECT_TRUE(holds({{30, 41}, {7, 9}}, {.roundings = every_rounding})); }

TEST_P(ExactData, InAShortLine) {
  EXPECT_TRUE(holds({{700}, {161}}, {.roundings = {Rounding::nearest, directed()}}));
}

TEST_P(ExactData, InAnImageOfSeveralTiles) {
  const Shapes shapes{{scaled(220, 120), scaled(250, 140)}, {21, 23}};
  EXPECT_TRUE(holds(shapes, {.samples = 100}));
  EXPECT_TRUE(holds(shapes, {.roundings = {directed()},
                             .methods = {automatic, transform},
                             .options = {.mode = Mode::same,
                                         .boundary = every_boundary.at(GetParam() % 6),
                                         .fill = 3.0,
                                         .correlate = true},
                             .prepared = true,
                             .samples = 100}));
}

TEST_P(ExactData, InALineOfSeveralTiles) {
  EXPECT_TRUE(holds(
      {{scaled(25000, 12000)}, {501}},
      {.roundings = {every_rounding.at(GetParam() % 4)}, .methods = {automatic, transform}, .samples = 100}));
}

TEST_P(ExactData, InALargeImage) {
  PAPILIO_NEED_SLOW();
  EXPECT_TRUE(
      holds({{1500, 1600}, {127, 127}}, {.roundings = {Rounding::nearest, directed()}, .samples = 100}));
}

TEST_P(ExactData, UnderAFilterOfTheSameSize) {
  PAPILIO_NEED_SLOW();
  EXPECT_TRUE(holds({{400, 500}, {380, 410}}, {.samples = 20}));
}
INSTANTIATE_TEST_SUITE_P(, ExactData,
                         testing::ValuesIn(some_of(data_kinds().size(), data_kinds().size(), 6)));

/// The reports of the automatic choice and of the full transform, under a kernel too large for direct sums.
/// The rim of a full result has only the kernel's tails, which no estimate decides.
std::pair<Report, Report> reports_on(std::string_view kind) {
  const DrawnData data = draw_data(kind, {scaled(400, 200), scaled(400, 200)}, {65, 65});
  std::map<ConvolutionMethod, Report> reports;
  EXPECT_TRUE(convolves(data.a, data.b,
                        {.modes = {Mode::same},
                         .methods = {automatic, transform},
                         .options = data.options,
                         .samples = 40,
                         .reports = &reports}));
  // A GPU's matrix products may still be faster on bytes.
  const bool may_sum = !device().is_cpu() && size_of(data.a.type()) == 1;
  EXPECT_TRUE(may_sum || reports[automatic].method == transform);
  EXPECT_GE(reports[transform].primes, 1);
  return {reports[automatic], reports[transform]};
}

TEST(ExactChoice, SmallIntegersAndOrdinarySinglesNeedNoPrime) {
  const Layout line(float64, {5000});
  const ConvolutionPlan plan(device(), line, line, {.exact = true});
  if (!device().is_cpu() && plan.describe().find("under 2^31") != std::string::npos)
    GTEST_SKIP() << "where doubles are slow, the primes cost less";
  EXPECT_EQ(reports_on("8-bit integers").first.primes, 0);
  EXPECT_EQ(reports_on("f32 normal").first.primes, 0);
}

// The bound on the error lies between a half and one.
TEST(ExactChoice, IntegersOf16BitsUnderALargeKernelNeedNoPrime) {
  if (!device().is_cpu()) GTEST_SKIP() << "the choice rests on a CPU's costs";
  const DrawnData data = draw_data("16-bit integers", {500, 500}, {127, 127});
  std::map<ConvolutionMethod, Report> reports;
  EXPECT_TRUE(
      convolves(data.a, data.b, {.methods = {automatic, transform}, .samples = 8, .reports = &reports}));
  EXPECT_EQ(reports[automatic].method, transform);
  EXPECT_EQ(reports[automatic].primes, 0);
}

TEST(ExactChoice, AFewSmallNumbersCostNoPrime) {
  DrawnData data = draw_data("f64 normal", {200, 200}, {45, 45});
  int saved = 0;
  for (int depth = 12; depth <= 20; depth += static_cast<int>(scaled(1, 4))) {
    data.a.set(20100, std::ldexp(1 + epsilon(float64), -depth - 4));
    data.b.set(1000, std::ldexp(1 + epsilon(float64), -depth));
    std::map<ConvolutionMethod, Report> reports;
    EXPECT_TRUE(convolves(
        data.a, data.b,
        {.methods = {automatic, transform}, .options = data.options, .samples = 8, .reports = &reports}));
    if (reports[automatic].primes == reports[transform].primes - 1) ++saved;
  }
  if (device().is_cpu()) {
    EXPECT_GE(saved, 1);
  }
}

TEST(ExactChoice, TheTailsOfAGaussianAreTruncated) {
  const auto [chosen, full] = reports_on("f64 sky with stars");
  EXPECT_GE(chosen.primes, 1);
  EXPECT_LE(2 * chosen.primes, full.primes);
}

TEST(ExactChoice, ASmallKernelOverAWideRangeTakesDirectSums) {
  const DrawnData data = draw_data("f64 whole range", {100, 100}, {2, 2});
  std::map<ConvolutionMethod, Report> reports;
  EXPECT_TRUE(
      convolves(data.a, data.b,
                {.methods = {automatic}, .options = data.options, .samples = 300, .reports = &reports}));
  EXPECT_EQ(reports[automatic].method, direct);
  EXPECT_EQ(reports[automatic].primes, 0);
}

struct LargeExactCase {
  std::string_view kind;
  Shapes shapes;
  /// On SYCL.
  Shapes reduced;
  ConvolutionOptions options{};
  /// Put in one cell of each input, unless it is 0.
  Real spoiler = 0;
};

// Tiles of up to a million cells and more.
const std::array large_exact_cases{
    LargeExactCase{"16-bit integers", {{520, 500}, {490, 510}}, {{130, 125}, {120, 127}}},
    LargeExactCase{
        "f32 normal", {{520, 500}, {490, 510}}, {{130, 125}, {120, 127}}, {.rounding = Rounding::up}},
    LargeExactCase{"f64 normal", {{600000}, {440001}}, {{37000}, {27001}}, {.correlate = true}},
    LargeExactCase{"8-bit integers", {{400001}, {600000}}, {{27001}, {37000}}, {.mode = Mode::same}},
    LargeExactCase{"f64 Gaussian sigma 2",
                   {{500, 520}, {301, 301}},
                   {{100, 120}, {151, 151}},
                   {.mode = Mode::same, .boundary = Boundary::wrap}},
    LargeExactCase{"c64 normal",
                   {{2, 150, 260}, {2, 200, 210}},
                   {{2, 50, 60}, {2, 40, 61}},
                   {.axes = {1, 2}, .window = {{50, -30}, {7, 230}}}},
    LargeExactCase{"64-bit integers", {{40, 35, 30}, {21, 30, 33}}, {{20, 15, 14}, {11, 16, 13}}},
    LargeExactCase{"f32 normal", {{300, 280}, {200, 230}}, {{100, 90}, {60, 70}}, {}, infinity},
    LargeExactCase{"f64 binomials", {{100001}, {100001}}, {{10001}, {10001}}},
    LargeExactCase{"f32 flat regions",
                   {{70, 80, 90}, {9, 8, 11}},
                   {{30, 30, 40}, {7, 6, 5}},
                   {.mode = Mode::valid, .rounding = Rounding::down}},
};

using ExactLargeFilters = testing::TestWithParam<int>;

TEST_P(ExactLargeFilters, GiveTheSameBitsByEachTransform) {
  const LargeExactCase& large = large_exact_cases.at(GetParam());
  const auto& [a_shape, b_shape] = scaled(1, 0) == 1 ? large.shapes : large.reduced;
  auto [a, b, kind_options] = draw_data(large.kind, a_shape, b_shape);
  if (large.spoiler != 0) {
    a.set(a.size() - 1000, large.spoiler);
    b.set(b.size() - 77, -large.spoiler);
  }
  ConvolutionOptions options = large.options;
  options.exact = true;
  options.limbs = kind_options.limbs;
  EXPECT_TRUE(convolves(
      a, b,
      {.methods = {automatic, transform}, .options = options, .prepared = GetParam() % 3 == 2, .samples = 8}))
      << large.kind;
}
INSTANTIATE_TEST_SUITE_P(, ExactLargeFilters,
                         testing::ValuesIn(some_of(large_exact_cases.size(), large_exact_cases.size(), 4)));

TEST(ExactTiles, EachHasItsOwnRange) {
  Random random(1);
  const std::int64_t side = scaled(400, 160);
  Array a = normal(random, float64, {side, side});
  // Bands of rows: tiny, zero, whole numbers, huge, and plain with one NaN.
  for (std::int64_t index = 0; index < a.size(); ++index) {
    const Real cell = a.at(index);
    a.set(index, std::array<Real, 5>{cell * 0x1p-1040L, 0, std::round(100 * cell), cell * 0x1p1019L, cell}.at(
                     index * 5 / a.size()));
  }
  a.set(a.size() - (10 * side), nan);
  EXPECT_TRUE(convolves(a, normal(random, float64, {15, 17}), {.options = {.exact = true}, .samples = 300}));
}

TEST(ExactTiles, ItemsOfABatchHaveTheirOwnRanges) {
  Random random(2);
  Array a = normal(random, float32, {6, 40, 50});
  Array b = normal(random, float32, {6, 9, 8});
  const std::array<Real, 6> a_scales{1, 0x1p100L, 0, 0x1p-130L, 1, 0x1p-60L};
  const std::array<Real, 6> b_scales{1, 0x1p25L, infinity, 0x1p120L, 0, 0x1p-80L};
  for (std::int64_t index = 0; index < a.size(); ++index)
    a.set(index, a.at(index) * a_scales.at(index * 6 / a.size()));
  for (std::int64_t index = 0; index < b.size(); ++index)
    b.set(index, b.at(index) * b_scales.at(index * 6 / b.size()));
  for (const bool prepared : {false, true})
    EXPECT_TRUE(convolves(a, b, {.options = {.axes = {1, 2}, .exact = true}, .prepared = prepared}));
}

}  // namespace
}  // namespace papilio::test
