// Shapes and layouts for which a CPU has a method of its own. Every device must give the same cells.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
const std::vector only_automatic{ConvolutionMethod::automatic};

/// On a CPU, the plan must name this method.
testing::AssertionResult takes(std::string_view method, const Layout& a, const Layout& b,
                               const ConvolutionOptions& options) {
  if (!device().is_cpu()) return testing::AssertionSuccess();
  const std::string plan = ConvolutionPlan(device(), a, b, options).describe();
  return plan.find(method) != std::string::npos ? testing::AssertionSuccess()
                                                : testing::AssertionFailure() << plan;
}

/// Normal floats, or small integers.
Array draw(Random& random, Type type, const Extents& shape) {
  if (!is_integer(type)) return normal(random, type, shape);
  Array whole(type, shape);
  for (std::int64_t index = 0; index < whole.size(); ++index)
    whole.set(index, random.between(lowest(type) < 0 ? -99 : 0, 99));
  return whole;
}

Placement any_placement(Random& random) {
  return {.seed = random.one_in(2) ? std::optional(random.word()) : std::nullopt};
}

TEST(FewLags, AreDotProductsOfAnyType) {
  Random random(1);
  for (int trial = 0; trial < trials(40); ++trial) {
    const std::int64_t taps = random.pick(std::array{300, 1024, 2500, 70'001});
    const std::int64_t lags = random.between(1, 6);
    const std::int64_t rows = taps < 3000 ? random.between(1, 3) : 1;
    const Array a = normal(random, random.pick(inexact_types), {random.between(1, 2), rows, taps + 40});
    const Array b = normal(random, random.pick(inexact_types), {a.shape()[0], rows, taps});
    const std::int64_t first = taps - random.between(-40, 30);
    const ConvolutionOptions options{.axes = {1, 2},
                                     .boundary = random.pick(every_boundary),
                                     .window = {{rows - 1, rows}, {first, first + lags}},
                                     .correlate = random.one_in(2)};
    EXPECT_TRUE(takes("dot products", a.layout(), b.layout(), options));
    EXPECT_TRUE(convolves(a, b,
                          {.methods = only_automatic,
                           .options = options,
                           .prepared = random.one_in(3),
                           .placement = any_placement(random)}));
  }
}

TEST(FewLags, KeepInfinitiesAndHugeValuesToTheirOwnCells) {
  Random random(2);
  Array a = normal(random, float64, {3000});
  Array b = normal(random, float64, {3000});
  a.set(1500, 1e300);
  b.set(2999, infinity);
  EXPECT_TRUE(convolves(a, b, {.methods = only_automatic, .options = {.window = {{2996, 3002}}}}));
}

TEST(ShortPairs, EachItemMeetsItsOwnFilter) {
  Random random(3);
  for (int trial = 0; trial < trials(60); ++trial) {
    const std::int64_t items = random.between(30, 200);
    const bool has_rows = random.one_in(3);
    const Type type = random.one_in(3) ? random.pick(integer_types) : random.pick(inexact_types);
    Array a = draw(random, type, {items, has_rows ? random.between(2, 5) : 1, random.between(2, 12)});
    Array b = draw(random, type, {items, has_rows ? 2 : 1, random.between(2, 9)});
    if (!is_integer(type) && random.one_in(3))
      (random.one_in(2) ? a : b).set_complex(7, random.one_in(2) ? nan : infinity);
    EXPECT_TRUE(convolves(a, b,
                          {.modes = every_mode,
                           .methods = only_automatic,
                           .options = {.axes = {1, 2}, .correlate = random.one_in(2)},
                           .placement = any_placement(random)}));
  }
}

TEST(ShortPairs, OfIntegersAreExactUpToTheEndsOfTheirType) {
  for (const Real size : {0x1p28L, 0x1p57L - 1, 0x1p57L, 0x1p63L - 1}) {
    const Array a = Array::of(int64, {size, -size, 3, -size - 1});
    const Array b = Array::of(int64, {-size, 1, size});
    EXPECT_TRUE(convolves(a, b, {.methods = only_automatic}));
    EXPECT_TRUE(convolves(a, b, {.methods = only_automatic, .options = {.limbs = 2}}));
  }
}

TEST(ManyShortAxes, AreExactInEachMode) {
  PAPILIO_NEED_CPU();
  Random random(4);
  const Extents shape{2, 3, 4, 3, 3, 3, 3};
  const Extents taps{1, 3, 2, 3, 3, 3, 3};
  for (const Type type : {int16, uint8, float32, complex128}) {
    Array a = draw(random, type, shape);
    const Array b = draw(random, type, taps);
    const ConvolutionOptions options{.axes = {1, 2, 3, 4, 5, 6}, .exact = true};
    EXPECT_TRUE(takes("Kronecker", a.layout(), b.layout(), options));
    const ConvolutionSweep sweep{.modes = {Mode::full, Mode::same},
                                 .methods = only_automatic,
                                 .options = options,
                                 .samples = 200,
                                 .placement = any_placement(random)};
    EXPECT_TRUE(convolves(a, b, sweep));
    if (type != float32) continue;
    a.set(40, infinity);
    EXPECT_TRUE(convolves(a, b, sweep));
  }
}

TEST(ManyShortAxes, OverflowOnlyInTheCellsThatAreWanted) {
  PAPILIO_NEED_CPU();
  const Extents shape{3, 3, 3, 3, 3, 3, 3, 3};
  Array a = filled(int64, shape, 1);
  a.set(0, 0x1p40L);
  const ConvolutionOptions inner{.window = std::vector<Slice>(shape.size(), {1, 5})};
  EXPECT_TRUE(takes("Kronecker", a.layout(), a.layout(), inner));
  EXPECT_EQ(run_convolution(a, a, inner).at(0), 0x1p41L + 254);
  EXPECT_TRUE(fails(ErrorCode::overflow, {"int64"}, [&] { run_convolution(a, a); }));
}

TEST(WrappedImage, IsItsOwnTileUnderAKernelOfItsSize) {
  Random random(5);
  for (const Type type : {float64, complex64}) {
    Array a = normal(random, type, {3, 48, 64});
    const Array b = normal(random, type, {1, 48, random.between(40, 64)});
    const ConvolutionOptions options{.mode = Mode::same, .axes = {1, 2}, .boundary = Boundary::wrap};
    EXPECT_TRUE(takes(" x 64 in", a.layout(), b.layout(), options));
    EXPECT_TRUE(convolves(a, b, {.methods = only_automatic, .options = options, .samples = 100}));
    a.set_complex(100, 1e30L);
    a.set_complex(5000, nan);
    EXPECT_TRUE(
        convolves(a, b, {.methods = only_automatic, .options = options, .prepared = true, .samples = 100}));
  }
}

TEST(FortranOrder, GivesTheSameCellsAcrossAPowerOfTwo) {
  PAPILIO_NEED_CPU();
  Random random(6);
  for (const Type type : inexact_types) {
    for (const std::int64_t side : {3, 25}) {
      const Array a = normal(random, type, {200, 256});
      const Array b = normal(random, type, {side, side});
      Array across(type, {256, 200});
      const Layout fortran(type, a.shape(), {1, 200});
      copy(a.view(), {across.view().data(), fortran});
      const ConvolutionOptions options{
          .mode = Mode::same, .boundary = Boundary::reflect, .max_memory = side == 3 ? 100'000U : 0U};
      EXPECT_TRUE(takes("transposed", fortran, b.layout(), options));
      Array result(type, a.shape());
      ConvolutionPlan(device(), fortran, b.layout(), options)
          .run({across.view().data(), fortran}, b.view(), result.view());
      EXPECT_TRUE(within(result, sampled_convolution(a, b, options, 500).guarded()));
    }
  }
}

}  // namespace
}  // namespace papilio::test
