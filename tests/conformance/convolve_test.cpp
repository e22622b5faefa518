// Convolution over lengths, shapes and types, and through each kind of call.
#include <gtest/gtest.h>

#include <utility>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

/// The parameter picks a row of a table, or is a seed. Its parity picks the float type.
class Numbered : public testing::TestWithParam<int> {
 protected:
  static Type float_type() { return float_types.at(GetParam() % 2); }
  static int row() { return GetParam() / 2; }
  Placement scattered() { return {.seed = random.word()}; }

  Random random{static_cast<std::uint64_t>(GetParam())};
};

using Shapes = std::pair<Extents, Extents>;

using ConvolveLengths = Numbered;

TEST_P(ConvolveLengths, EachTo1024) {
  const std::int64_t step = scaled(1, row() == 0 ? 1 : 13);
  for (std::int64_t length = (32 * row()) + 1; length <= 32 * (row() + std::int64_t{1}); length += step) {
    Array a = random.array(float_type(), {length});
    Array b = random.array(float_type(), {random.length(2 * length)});
    if (length % 2 == GetParam() % 2) std::swap(a, b);
    ASSERT_TRUE(convolves(a, b, {.modes = {every_mode.at(length % 3)}}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveLengths, testing::ValuesIn(some_of(2 * 32, 2 * 32, 16)));

// Kernels from one cell to more than any tile that fits on a chip, and shapes that are thin or crossed.
const std::array chosen_shapes{
    Shapes{{}, {}},
    Shapes{{1, 1}, {1, 1}},
    Shapes{{211, 307}, {1, 1}},
    Shapes{{1, 1}, {67, 45}},
    Shapes{{1, 3000}, {1, 70}},
    Shapes{{3000, 1}, {70, 1}},
    Shapes{{1, 300}, {200, 1}},
    Shapes{{2, 9000}, {2, 5000}},
    Shapes{{9000, 3}, {5000, 2}},
    Shapes{{200, 310}, {1, 129}},
    Shapes{{310, 200}, {129, 1}},
    Shapes{{20, 300}, {250, 9}},
    Shapes{{301, 403}, {5, 5}},
    Shapes{{300, 401}, {15, 16}},
    Shapes{{401, 300}, {31, 31}},
    Shapes{{257, 255}, {64, 65}},
    Shapes{{300, 333}, {127, 127}},
    Shapes{{129, 140}, {260, 290}},
    Shapes{{256, 256}, {257, 257}},
    Shapes{{4096}, {4097}},
    Shapes{{4097}, {4097}},
    Shapes{{200003}, {3}},
    Shapes{{150001}, {1024}},
    Shapes{{150000}, {4096}},
    Shapes{{20000}, {150001}},
    Shapes{{40, 50, 60}, {7, 8, 9}},
    Shapes{{70, 20, 33}, {15, 15, 15}},
    Shapes{{9, 14, 11, 30}, {3, 5, 4, 6}},
};

using ConvolveChosenShapes = Numbered;

TEST_P(ConvolveChosenShapes, AreWithinTheBound) {
  const auto& [a_shape, b_shape] = chosen_shapes.at(row());
  const Array a = random.array(float_type(), a_shape);
  const Array b = random.array(float_type(), b_shape);
  Mode mode = every_mode.at(GetParam() % 2 * (1 + row() % 2));
  if (mode == Mode::valid && !one_covers_the_other(a_shape, b_shape)) mode = Mode::same;
  EXPECT_TRUE(convolves(a, b, {.modes = {mode}, .placement = row() % 3 == 0 ? scattered() : Placement()}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveChosenShapes, testing::Range<int>(0, 2 * chosen_shapes.size()));

struct LargeCase {
  Type type;
  Shapes shapes;
  /// On SYCL.
  Shapes reduced;
  ConvolutionOptions options{};
};

// Whole transforms that outgrow the caches.
const std::array large_cases{
    LargeCase{Type::float32, {{700001}, {600000}}, {{70001}, {60000}}},
    LargeCase{
        Type::float64, {{270001}, {260000}}, {{27001}, {26000}}, {.mode = Mode::same, .correlate = true}},
    LargeCase{Type::complex64, {{300000}, {310007}}, {{30000}, {31007}}, {.correlate = true}},
    LargeCase{Type::float32,
              {{1 << 19}, {1 << 19}},
              {{1 << 15}, {1 << 15}},
              {.mode = Mode::same, .boundary = Boundary::wrap}},
    LargeCase{Type::float32, {{768, 700}, {701, 768}}, {{192, 170}, {171, 192}}, {.correlate = true}},
    LargeCase{Type::float64, {{520, 400}, {300, 391}}, {{130, 200}, {75, 191}}},
    LargeCase{Type::complex128,
              {{300, 310}, {290, 333}},
              {{100, 110}, {90, 133}},
              {.mode = Mode::same, .correlate = true}},
    LargeCase{Type::float64,
              {{512, 600}, {512, 600}},
              {{128, 150}, {128, 150}},
              {.mode = Mode::same, .boundary = Boundary::wrap}},
    LargeCase{Type::float32,
              {{2, 400, 500}, {2, 380, 410}},
              {{2, 100, 150}, {2, 90, 110}},
              {.axes = {1, 2}, .window = {{50, -30}, {7, 230}}}},
    LargeCase{Type::float32, {{64, 70, 80}, {60, 71, 50}}, {{24, 30, 40}, {20, 31, 25}}},
    LargeCase{Type::complex64,
              {{40, 50, 45}, {41, 30, 45}},
              {{20, 25, 22}, {21, 15, 22}},
              {.mode = Mode::same, .boundary = Boundary::mirror, .correlate = true}},
};

using ConvolveTwoLargeInputs = Numbered;

TEST_P(ConvolveTwoLargeInputs, AreWithinTheBoundAtSamples) {
  const LargeCase& large = large_cases.at(GetParam());
  const auto& [a_shape, b_shape] = scaled(1, 0) == 1 ? large.shapes : large.reduced;
  const Array a = random.array(large.type, a_shape);
  const Array b = random.array(large.type, b_shape);
  EXPECT_TRUE(convolves(a, b,
                        {.methods = {ConvolutionMethod::automatic},
                         .options = large.options,
                         .prepared = GetParam() % 3 == 2,
                         .samples = 60}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveTwoLargeInputs,
                         testing::ValuesIn(some_of(large_cases.size(), large_cases.size(), 5)));

using ConvolveBoundaries = Numbered;

// Tiles at the edges, in the corners and inside; and a boundary that b crosses many times.
TEST_P(ConvolveBoundaries, ReachAsFarAsBNeeds) {
  const ConvolutionOptions options{.mode = every_mode.at((row() + GetParam()) % 2),
                                   .boundary = every_boundary.at(1 + row()),
                                   .fill = -0.1};
  const std::array tiled{Shapes{{150, scaled(330, 100)}, {9, 12}}, Shapes{{20000}, {70}}};
  const std::array crossed{Shapes{{2, 5}, {31, 40}}, Shapes{{3}, {700}}};
  for (const auto& [a, b] : {tiled.at(GetParam() % 2), crossed.at(GetParam() % 2)}) {
    EXPECT_TRUE(
        convolves(random.array(float_type(), a), random.array(float_type(), b), {.options = options}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveBoundaries, testing::ValuesIn(some_of(10, 10, 5)));

TEST(Convolve, AFillNeedNotFitTheInput) {
  const Array pixels = Random(1).array(Type::uint8, {50});
  const auto filled = [&](Type kernel, Number fill) {
    return convolves(pixels, Array::of(kernel, {1, 0, 0}),
                     {.options = {.boundary = Boundary::constant, .fill = fill}});
  };
  EXPECT_TRUE(filled(Type::float64, -0.1));
  EXPECT_TRUE(filled(Type::complex64, std::complex(300.0, -2.0)));
  EXPECT_TRUE(filled(Type::int8, -(std::int64_t{1} << 60) - 1));
  EXPECT_TRUE(filled(Type::int8, 1e15));
  EXPECT_TRUE(filled(Type::int8, std::uint64_t{1} << 63));  // This overflows.
}

TEST(Convolve, AWindowCostsWhatItsCellsCost) {
  // One cell, repeated 2^40 times.
  Guarded cell(device(), Array::of(Type::float32, {2}));
  const View<const void> a(cell.view().data(), Layout(Type::float32, {1 << 20, 1 << 20}, {0, 0}), device());
  const Array b = Random(1).array(Type::float32, {9, 12});
  Guarded kernel(device(), b);
  const Expected expected = expected_convolution(
      Array(Type::float32, {100, 100}, std::vector<Real>(10000, 2)), b, {.window = {{-50}, {0, 60}}});
  for (const ConvolutionMethod method : forced_methods) {
    const ConvolutionPlan plan(device(), a.layout(), kernel.layout(),
                               {.window = {{-50}, {0, 60}}, .method = method});
    Guarded out(device(), plan.result_layout());
    plan.run(a, kernel.view(), out.view());
    EXPECT_TRUE(within(out.read(), expected));
  }
}

TEST(Convolve, AnInputMayRepeatItsCells) {
  Random random(2);
  const Array line = random.array(Type::float64, {90});
  Array a(Type::float64, {40, 90});
  for (std::int64_t index = 0; index < a.size(); ++index) a.set(index, line.at(index % 90));
  Guarded repeated(device(), a, Layout(Type::float64, a.shape(), {0, 1}));
  for (const ConvolutionMethod method : forced_methods) {
    const ConvolutionPlan plan(device(), repeated.layout(), repeated.layout(), {.method = method});
    Guarded out(device(), plan.result_layout());
    plan.run(repeated.view(), repeated.view(), out.view());
    EXPECT_TRUE(within(out.read(), expected_convolution(a, a)));
  }
}

using ConvolveTypes = Numbered;

// Each pair may cost a GPU its own kernels, so there each type meets one float and one integer.
TEST_P(ConvolveTypes, PromoteAsInNumPy) {
  const Type type = every_type().at(row());
  std::vector<Type> partners = every_type();
  std::erase_if(partners, [&](Type partner) { return is_integer(partner) == (GetParam() % 2 == 0); });
  if (!device().is_cpu()) partners = {partners.at(row() % partners.size())};
  for (const Type partner : partners) {
    const Array a = random.array(type, {37, 50}, 26);
    const Array b = random.array(partner, {6, 5}, 26);
    EXPECT_TRUE(convolves(a, b, {.placement = scattered()}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveTypes, testing::ValuesIn(some_of(2 * 14, 2 * 14, 12)));

TEST(Convolve, TheReportNamesTheMethodAndTheBytes) {
  Guarded a(device(), Random(3).array(Type::float32, {150, 170}));
  Guarded b(device(), Random(4).array(Type::float32, {9, 12}));
  for (const ConvolutionMethod method : forced_methods) {
    const ConvolutionPlan plan(device(), a.layout(), b.layout(), {.method = method});
    Guarded out(device(), plan.result_layout());
    const Report report = plan.run(a.view(), b.view(), out.view());
    EXPECT_EQ(report.method, method);
    EXPECT_EQ(report.workspace_bytes, plan.workspace_bytes());
    EXPECT_FALSE(plan.describe().empty());
  }
  const ConvolutionPlan plan(device(), a.layout(), b.layout());
  Guarded out(device(), plan.result_layout());
  EXPECT_NE(plan.run(a.view(), b.view(), out.view()).method, ConvolutionMethod::automatic);
}

TEST(Convolve, OneCallRunsWhereItsInputsAre) {
  const Array a = Array::of(Type::float32, {1, 2, 3});
  Guarded b(device(), Array::of(Type::float32, {1, 10}));
  for (const bool reversed : {false, true}) {
    const Buffer<double> result =
        reversed ? correlate<double>(a.view(), b.view()) : convolve<double>(a.view(), b.view());
    EXPECT_EQ(result.device().name(), device().name());
    Array host(Type::float64, result.shape());
    copy(result, host.view());
    EXPECT_TRUE(
        within(host, expected_convolution(a, b.read(), {.dtype = Type::float64, .correlate = reversed})));
  }
}

TEST(Convolve, AConvolverServesManyInputsAndKeepsNothingOfThem) {
  Random random(6);
  const Array b = random.array(Type::float32, {9, 12});
  const Array clean = random.array(Type::float32, {150, 170});
  Array spoilt = clean.times(0x1p120L);
  spoilt.set(5000, nan);
  for (const ConvolutionMethod method : forced_methods) {
    // The kernel is on the host, and a copy outlives the original.
    const auto made = [&] {
      const Convolver original(device(), clean.layout(), Array(b).view(), {.method = method});
      return Convolver(original);
    };
    const Convolver convolver = made();
    EXPECT_GE(convolver.table_bytes(), b.bytes().size());
    GuardedWorkspace workspace(device(), convolver.workspace_bytes());
    std::vector<Array> results;
    for (const Array& a : {clean, spoilt, clean}) {
      Guarded in(device(), a);
      Guarded out(device(), convolver.result_layout());
      EXPECT_EQ(convolver.run(in.view(), out.view(), {.workspace = workspace.bytes()}).method, method);
      EXPECT_TRUE(within(results.emplace_back(out.read()), expected_convolution(a, b)));
    }
    EXPECT_TRUE(identical(results[2], results[0]));
  }
}

TEST(Convolve, HostArraysAreCopiedThereAndBack) {
  Random random(5);
  const Array a = random.array(Type::float32, {150, 170});
  const Array b = random.array(Type::float32, {9, 12});
  const ConvolutionPlan plan(device(), a.layout(), b.layout());
  const Expected expected = expected_convolution(a, b);
  for (int on_host = 1; on_host < 8; ++on_host) {
    const auto where = [&](int bit) { return (on_host & bit) != 0 ? Device() : device(); };
    Guarded first(where(1), a, random.strided(a.layout()));
    Guarded second(where(2), b, random.strided(b.layout()));
    Guarded out(where(4), random.strided(plan.result_layout()));
    plan.run(first.view(), second.view(), out.view());
    EXPECT_TRUE(within(out.read(), expected)) << on_host;
  }
}

}  // namespace
}  // namespace papilio::test
