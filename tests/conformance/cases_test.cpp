// Small cases that stand for kinds of fault known in this field.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using Values = std::vector<Real>;

/// Each method gives `values`: rounded to the type if the result is exact, and otherwise within the bound.
testing::AssertionResult gives(const Array& a, const Array& b, const Values& values,
                               ConvolutionOptions options = {}) {
  Expected expected = expected_convolution(a, b, options);
  if (expected.cells.size() != values.size())
    return testing::AssertionFailure() << "the length is not the oracle's";
  for (Expected::Cell& cell : expected.cells) cell.value = values[cell.index];
  for (const ConvolutionMethod method : every_method) {
    options.method = method;
    testing::AssertionResult right = within(run_convolution(a, b, options), expected);
    if (!right) return right << "in " << to_string(options);
  }
  return testing::AssertionSuccess();
}

/// Zeros of this shape, with `line` in them from the row-major index `start`.
Array padded(const Array& line, const Extents& shape, std::int64_t start) {
  Array result(line.type(), shape);
  for (std::int64_t index = 0; index < line.size(); ++index) result.set(start + index, line.at(index));
  return result;
}

struct FloatCase {
  const char* name;
  Type type;
  Values a;
  Values b;
  Values expected;
  ConvolutionOptions options{};
};

std::ostream& operator<<(std::ostream& stream, const FloatCase& row) { return stream << row.name; }

class FloatCases : public testing::TestWithParam<FloatCase> {
 protected:
  Array a = Array::of(GetParam().type, GetParam().a);
  Array b = Array::of(GetParam().type, GetParam().b);
};

TEST_P(FloatCases, AsTheyAre) { EXPECT_TRUE(gives(a, b, GetParam().expected, GetParam().options)); }

TEST_P(FloatCases, PaddedIntoLongLines) {
  EXPECT_TRUE(convolves(padded(a, {9000}, 4094), padded(b, {70}, 33), {.options = GetParam().options}));
}

TEST_P(FloatCases, PaddedIntoImages) {
  EXPECT_TRUE(convolves(padded(a, {150, 170}, (63 * 170) + 126), padded(b, {9, 12}, (4 * 12) + 5),
                        {.options = GetParam().options}));
}

FloatCase bounded(const char* name, Boundary boundary, const Values& expected) {
  return {name,         Type::float32, {1, 2, 3, 4},
          {1, 10, 100}, expected,      {.mode = Mode::same, .boundary = boundary}};
}

const std::array float_cases{
    FloatCase{"SmallCells", Type::float64, {1, 1e-20}, {1, 1e-20}, {1, 2e-20, 1e-20 * 1e-20}},
    FloatCase{"Zeros", Type::float64, {.5, 0, 0, .5}, {.5, 0, 0, .5}, {.25, 0, 0, .5, 0, 0, .25}},
    FloatCase{
        "Cancellation", Type::float64, {1e16, 1, -1e16}, {1, 1, 1}, {1e16, 1e16L + 1, 1, 1 - 1e16L, -1e16}},
    FloatCase{"DoubleRounding",
              Type::float32,
              {1, 0x1p-24, 0x1p-60},
              {1, 1, 1},
              {1, 1 + 0x1p-24, 1 + 0x1p-23, 0x1p-24, 0x1p-60}},
    FloatCase{"OverflowInOneCell", Type::float64, {1e200, 1}, {1e200, 1}, {1e400L, 2e200, 1}},
    FloatCase{"OverflowInOneFloatCell", Type::float32, {1e25, 1}, {1e25, 1}, {1e50, 2e25, 1}},
    FloatCase{"SubnormalTerms",
              Type::float64,
              Values(9, 0x1p-1074L),
              Values(9, 0.4),
              {9 * 0x1p-1074L * 0.4},
              {.mode = Mode::valid}},
    FloatCase{"SubnormalFloatTerms",
              Type::float32,
              Values(9, 0x1p-149L),
              Values(9, 0.4F),
              {9 * 0x1p-149L * 0.4F},
              {.mode = Mode::valid}},
    FloatCase{"TermsThatUnderflow",
              Type::float64,
              Values(16, 0x1p-500L),
              Values(16, 0x1p-576L),
              {4 * 0x1p-1074L},
              {.mode = Mode::valid}},
    FloatCase{"OneNan", Type::float64, {1, 2, nan, 4, 5, 6}, {1, 1}, {1, 3, nan, nan, 9, 11, 6}},
    FloatCase{"OneFloatNan", Type::float32, {1, 2, nan, 4, 5, 6}, {1, 1}, {1, 3, nan, nan, 9, 11, 6}},
    FloatCase{
        "ZeroTimesInfinity", Type::float32, {1, infinity, 2}, {1, 0, -1}, {1, infinity, nan, -infinity, -2}},
    FloatCase{
        "EvenKernel", Type::float64, {1, 2, 3, 4, 5}, {10, 1}, {10, 21, 32, 43, 54}, {.mode = Mode::same}},
    bounded("Wrap", Boundary::wrap, {412, 123, 234, 341}),
    bounded("Reflect", Boundary::reflect, {112, 123, 234, 344}),
    bounded("Mirror", Boundary::mirror, {212, 123, 234, 343}),
    FloatCase{"SameWithALongerKernel", Type::float64, {1, 2}, {1, 2, 3, 4}, {4, 7}, {.mode = Mode::same}},
    FloatCase{
        "ValidWithALongerKernel", Type::float64, {1, 2}, {1, 2, 3, 4}, {4, 7, 10}, {.mode = Mode::valid}},
};

INSTANTIATE_TEST_SUITE_P(, FloatCases, testing::ValuesIn(float_cases), testing::PrintToStringParamName());

TEST(Cases, SubnormalTermsOfComplexSums) {
  for (const Type type : {Type::complex64, Type::complex128}) {
    const Real tiny = 8 * min_normal(type) * epsilon(type);
    Random random(1);
    EXPECT_TRUE(convolves(random.array(type, {300}).times(tiny), random.array(type, {40}).times(0.05)));
  }
}

TEST(Cases, SubnormalTermsBesideHugeOnes) {
  for (const Type type : {Type::float32, Type::float64, Type::complex64}) {
    const Real tiny = min_normal(type) * epsilon(type);
    const Real huge = 1 / (64 * min_normal(type));
    Array a(type, {600});
    for (std::int64_t cell = 0; cell < a.size(); ++cell) a.set_complex(cell, cell < 300 ? huge : tiny);
    const Array sums = run_convolution(a, Array::of(part_of(type), std::vector<Real>(8, 0.375)),
                                       {.mode = Mode::valid, .method = ConvolutionMethod::direct});
    for (std::int64_t cell = 0; cell < sums.size(); ++cell) {
      const auto huge_terms = static_cast<Real>(std::min<std::int64_t>(300 - cell, 8));
      ASSERT_EQ(sums.complex_at(cell).real(), cell < 300 ? 0.375L * huge_terms * huge : 3 * tiny) << cell;
    }
  }
}

TEST(Cases, IntegersBesideAnyBoundaryStayExact) {
  const Array a = Array::of(Type::int64, {0x1p53L + 1, -0x1p53L});
  const Array b = Array::of(Type::int8, {1, 1, 1});
  ConvolutionOptions options{.boundary = Boundary::constant, .fill = 0.5, .dtype = Type::float64};
  EXPECT_TRUE(gives(a, b, {0x1p53L + 2, 1.5, 1.5, -0x1p53L + 1}, options));
  Random random(1);
  const Array image = random.array(Type::uint16, {60, 70});
  const Array kernel = random.array(Type::int16, {5, 6});
  for (const double fill : {0.1, -1e300, static_cast<double>(infinity), static_cast<double>(nan)}) {
    options.fill = fill;
    EXPECT_TRUE(convolves(image, kernel, {.options = options}));
  }
  EXPECT_TRUE(convolves(
      image, kernel,
      {.options = {
           .boundary = Boundary::constant, .fill = std::complex(0.5, 2.0), .dtype = Type::complex64}}));
}

TEST(Cases, IntegersInterpolateAMissingBoundary) {
  for (const ConvolutionMethod method : every_method) {
    const Array result = run_convolution(Array::of(Type::uint8, {2, 4, 8}), Array::of(Type::uint8, {1, 1}),
                                         {.boundary = Boundary::constant,
                                          .fill = static_cast<double>(nan),
                                          .nan = NanPolicy::interpolate,
                                          .dtype = Type::float64,
                                          .method = method});
    const Values expected{4, 6, 12, 16};
    for (std::int64_t cell = 0; cell < result.size(); ++cell)
      EXPECT_LT(std::abs(result.at(cell) - expected[cell]), 1e-12);
  }
}

std::vector<FloatCase> exact_cases() {
  std::vector<FloatCase> rows;
  for (const int index : some_of(float_cases.size(), float_cases.size(), 6))
    rows.emplace_back(float_cases.at(index)).options.exact = true;
  return rows;
}

INSTANTIATE_TEST_SUITE_P(Exact, FloatCases, testing::ValuesIn(exact_cases()),
                         testing::PrintToStringParamName());

TEST(Cases, TheCentreOfAnEvenKernelIsTheSameAtEveryRank) {
  for (std::size_t rank = 1; rank <= 4; ++rank) {
    Extents a{};
    while (a.size() < rank) a.push_back(1);
    Extents b = a;
    a[rank / 2] = 5;
    b[rank / 2] = 2;
    EXPECT_TRUE(gives(Array(Type::float64, a, {1, 2, 3, 4, 5}), Array(Type::float64, b, {1, 10}),
                      {10, 21, 32, 43, 54}, {.mode = Mode::same, .correlate = true}));
  }
}

TEST(Cases, BinomialProbabilities) {
  const Array heads = binomial({1001});
  EXPECT_TRUE(convolves(heads, heads, {.modes = {Mode::full}}));
}

TEST(ExactCases, BinomialProbabilitiesKeepTheirFarTail) {
  const Array heads = binomial({1001});
  EXPECT_TRUE(
      convolves(heads, heads, {.roundings = {Rounding::nearest, Rounding::up}, .options = {.exact = true}}));
  const Values total = run_convolution(heads, heads, {.exact = true}).values();
  EXPECT_TRUE(std::ranges::none_of(total, [](Real cell) { return std::signbit(cell); }));
  EXPECT_NEAR(std::reduce(total.begin() + 1300, total.end()), 8.1467e-42, 1e-46);
}

TEST(Cases, ALongDirectSumDoesNotDrift) {
  for (const Extents& shape : {Extents{127, 127}, Extents{100000}}) {
    const std::int64_t size = Layout(Type::float32, shape).size();
    const Mode mode = shape.size() == 2 && scaled(1, 0) == 1 ? Mode::same : Mode::valid;
    EXPECT_TRUE(convolves(Array(Type::float32, shape, Values(size, 0.1)),
                          Array(Type::float32, shape, Values(size, 1.0L / size)),
                          {.modes = {mode}, .methods = {ConvolutionMethod::direct}}));
  }
}

TEST(ExactCases, IntegersDoNotGoThroughFloats) {
  const Array millions = Array::of(Type::int64, Values(4000, 1e6));
  Values expected;
  for (int k = 1; k < 8000; ++k) expected.push_back(1e12L * std::min(k, 8000 - k));
  EXPECT_TRUE(gives(millions, millions, expected));
}

TEST(ExactCases, NarrowIntegersDoNotWrap) {
  const Array x = Array::of(Type::int16, {200, 200});
  EXPECT_TRUE(gives(x, x, {40000, 80000, 40000}));
}

TEST(ExactCases, BooleansAreCounted) {
  const Array x = Array::of(Type::boolean, {1, 1, 0, 1});
  EXPECT_TRUE(gives(x, x, {1, 2, 1, 2, 2, 0, 1}));
}

TEST(ExactCases, Int64DoesNotWrap) {
  const Array a = Array::of(Type::int64, {2});
  const Array b = Array::of(Type::int64, {0x1p62L});
  EXPECT_TRUE(fails(ErrorCode::overflow, {"int64"}, [&] { run_convolution(a, b); }));
  EXPECT_TRUE(gives(a, b, {0x1p63L}, {.dtype = Type::uint64}));
  EXPECT_TRUE(gives(a, b, {0x1p63L, 0}, {.limbs = 2}));
}

TEST(Cases, NonSquareShapes) {
  Random random(1);
  const Array kernel = random.array(Type::float64, {3, 3});
  EXPECT_TRUE(convolves(random.array(Type::float64, {4, 20}), kernel, {.modes = every_mode}));
  EXPECT_TRUE(convolves(random.array(Type::float64, {20, 4}), kernel, {.modes = every_mode}));
}

using ShapesAtTileEdges = testing::TestWithParam<int>;

TEST_P(ShapesAtTileEdges, ComeThroughAnIdentityKernel) {
  const Extents shape = std::array{Extents{256, 54}, Extents{512, 127}, Extents{449}}.at(GetParam() / 2);
  const Array a = Random(2).array(float_types.at(GetParam() % 2), shape);
  for (const std::int64_t side : {1, 3, 9}) {
    Array identity(a.type(), shape.size() == 2 ? Extents{side, side} : Extents{side});
    identity.set(identity.size() / 2, 1);
    EXPECT_TRUE(gives(a, identity, a.values(), {.mode = Mode::same}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ShapesAtTileEdges, testing::Range(0, 6));

TEST(Cases, ALengthOneAxisCostsNoMemory) {
  const auto bytes = [](const Extents& a, const Extents& b) {
    return ConvolutionPlan(device(), Layout(Type::float32, a), Layout(Type::float32, b)).workspace_bytes();
  };
  const std::size_t line = bytes({150000}, {4096});
  EXPECT_EQ(bytes({1, 150000}, {1, 4096}), line);
  EXPECT_EQ(bytes({150000, 1}, {4096, 1}), line);
  EXPECT_EQ(bytes({1, 768, 768}, {1, 768, 768}), bytes({768, 768}, {768, 768}));
  EXPECT_EQ(bytes({768, 1, 768, 1}, {31, 1, 31, 1}), bytes({768, 768}, {31, 31}));
}

TEST(Cases, ViewsGiveWhatTheirCopiesGive) {
  Random random(3);
  const Array a = random.array(Type::float32, {150, 170});
  const Array b = random.array(Type::float32, {9, 12});
  const Expected expected = expected_convolution(a, b);
  for (const ConvolutionMethod method : forced_methods) {
    for (const Extents& strides : {Extents{-170, -1}, Extents{171, 1}, Extents{1, 150}, Extents{-1023, 3}}) {
      Guarded view(device(), a, Layout(Type::float32, a.shape(), strides), 1);
      Guarded kernel(device(), b, Layout(Type::float32, b.shape(), {-1, -9}), 3);
      const ConvolutionPlan plan(device(), view.layout(), kernel.layout(), {.method = method});
      Guarded out(device(), plan.result_layout(), 1);
      plan.run(view.view(), kernel.view(), out.view());
      EXPECT_TRUE(within(out.read(), expected)) << to_string(strides);
      EXPECT_TRUE(identical(view.read(), a));
    }
  }
}

TEST(Cases, RootConventions) {
  const Array ramp = Array::of(Type::uint64, {0, 1, 2, 3, 4, 5, 6, 7});
  EXPECT_EQ(run_ntt(ramp, {.field = goldilocks}).words()[1], 18445622567621360637U);
  EXPECT_EQ(run_ntt(ramp, {.field = goldilocks_plonky2}).words()[1], 18445613771394122749U);
  EXPECT_EQ(run_ntt(ramp, {.field = "babybear"}).at(1), 1976151680);
  EXPECT_EQ(run_ntt(ramp, {.field = "babybear-risc0"}).at(1), 37114233);
  EXPECT_EQ(run_ntt(ramp, {.field = "koalabear"}).at(1), 32976276);
}

using PastTwoGibibytes = testing::TestWithParam<int>;

TEST_P(PastTwoGibibytes, AnImpulseGivesTheKernel) {
  PAPILIO_NEED_SLOW();
  const bool image = GetParam() / 2 == 0;
  Array cells(Type::float32, image ? Extents{23300, 23300} : Extents{std::int64_t{23300} * 23300});
  const Array kernel(Type::float32, image ? Extents{3, 3} : Extents{9}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const std::int64_t impulse = cells.size() - 50000;
  cells.set(impulse, 1);
  Buffer<float> a(device(), cells.shape());
  copy(cells.view(), a);
  copy(convolve<float>(a, kernel.view(), {.mode = Mode::same, .method = forced_methods.at(GetParam() % 2)}),
       cells.view());

  for (int tap = 0; tap < 9; ++tap) {
    const std::int64_t index = impulse + (image ? ((tap / 3 - 1) * 23300) + (tap % 3) - 1 : tap - 4);
    cells.set(index, cells.at(index) - kernel.at(tap));
  }
  const Real bound = 2 * std::log2(cells.size()) * 0x1p-23 * std::sqrt(285.0);
  std::int64_t right = 0;
  for (std::int64_t index = 0; index < cells.size(); ++index)
    right += std::abs(cells.at(index)) <= bound ? 1 : 0;
  EXPECT_EQ(right, cells.size());
}

// One line of 2^29 in each order, and a batch of short lines along each axis.
TEST_P(PastTwoGibibytes, AnImpulseGivesThePowersOfARoot) {
  PAPILIO_NEED_SLOW();
  constexpr std::int64_t lines = (1 << 16) + 99;
  const Extents shape =
      std::array{Extents{1 << 29}, Extents{1 << 29}, Extents{lines, 4096}, Extents{4096, lines}}.at(
          GetParam());
  const int axis = GetParam() == 2 ? 1 : 0;
  const Order order = GetParam() % 2 == 0 ? Order::natural : Order::bitrev;
  Array cells(Type::uint64, shape);
  cells.words().back() = 1;
  Buffer<std::uint64_t> x(device(), shape);
  copy(cells.view(), x);
  NttPlan(device(), x.layout(), {.axis = axis, .out_order = order, .directions = Directions::forward})
      .forward(x, x);
  copy(x, cells.view());

  const std::int64_t length = shape[axis];
  const std::uint64_t ratio = goldilocks.power(goldilocks.root_of_order(length), length - 1);
  std::uint64_t expected = 1;
  for (std::int64_t k = 0; k < length; ++k, expected = goldilocks.multiply(expected, ratio)) {
    const std::int64_t position = order == Order::natural ? k : bit_reversed(k, length);
    cells.words()[cells.size() - 1 - ((length - 1 - position) * x.layout().strides()[axis])] ^= expected;
  }
  EXPECT_EQ(std::ranges::count(cells.words(), 0), cells.size());
}
INSTANTIATE_TEST_SUITE_P(, PastTwoGibibytes, testing::Range(0, 4));

}  // namespace
}  // namespace papilio::test
