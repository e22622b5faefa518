// Convolution over the range of floats: NaN, infinity, missing values, and the largest and smallest numbers.
#include <gtest/gtest.h>

#include <cmath>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

using enum Type;

struct Problem {
  Type type;
  Extents a;
  Extents b;
};

// One of each way through the library: few terms, tiles and a whole transform, on one axis and on more.
const std::array typical_problems{
    Problem{float32, {7}, {3}},
    Problem{float64, {9, 7}, {4, 3}},
    Problem{float32, {9000}, {70}},
    Problem{float64, {9000}, {70}},
    Problem{float32, {100, 170}, {9, 12}},
    Problem{complex128, {70, 90}, {9, 7}},
    Problem{float32, {4200}, {4700}},
    Problem{float64, {42, 52}, {47, 53}},
    Problem{float32, {20, 30, 25}, {5, 4, 3}},
    Problem{complex64, {1500}, {1400}},
};

class ConvolveValues : public testing::TestWithParam<int> {
 protected:
  void sprinkle(Array& array, std::initializer_list<Real> values) {
    for (const Real value : values) array.set_complex(random.between(0, array.size() - 1), value);
  }

  testing::AssertionResult right(const Array& first, const Array& second, ConvolutionOptions options = {}) {
    options.mode = random.pick(every_mode);
    return convolves(first, second, {.options = options});
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  Type type = typical_problems.at(GetParam()).type;
  Array a = random.array(type, typical_problems.at(GetParam()).a);
  Array b = random.array(type, typical_problems.at(GetParam()).b);
  /// The greatest power of two, and the least normal one.
  Real top = 2 / min_normal(type);
  Real least = min_normal(type);
};

TEST_P(ConvolveValues, NanAndInfinityInTheFirstReachOnlyTheirOwnCells) {
  sprinkle(a, {nan, infinity, infinity, -infinity});
  sprinkle(b, {0});
  EXPECT_TRUE(right(a, b));
}

TEST_P(ConvolveValues, InfinityInTheSecondMeetsNoPaddingButMeetsAFillOfZero) {
  sprinkle(a, {0, 0});
  sprinkle(b, {-infinity});
  EXPECT_TRUE(convolves(a, b));
  EXPECT_TRUE(right(a, b, {.boundary = Boundary::constant}));
  a.set_complex(0, infinity);
  b.set_complex(b.size() - 1, nan);
  EXPECT_TRUE(convolves(a, b, {.prepared = true, .placement = {.seed = random.word()}}));
}

TEST_P(ConvolveValues, OfOneSignAreWithinTheBound) {
  for (Array* array : {&a, &b}) {
    for (std::int64_t index = 0; index < array->size(); ++index)
      array->set_complex(index, 1000.0L + array->complex_at(index));
  }
  EXPECT_TRUE(right(a, b));
}

TEST_P(ConvolveValues, ZerosGiveZeros) { EXPECT_TRUE(right(a, b.times(0))); }

TEST_P(ConvolveValues, CellsThatFitAreFiniteThoughASpectrumWouldOverflow) {
  EXPECT_TRUE(right(a.times(top), b.times(0x1p-20L)));
  EXPECT_TRUE(right(a.times(0x1p-20L), b.times(top)));
}

TEST_P(ConvolveValues, OnlyTheSumsThatOverflowAreInfinite) { EXPECT_TRUE(right(a.times(top / 2), b)); }

TEST_P(ConvolveValues, InputsThatAreAllSubnormalKeepTheirPrecision) {
  EXPECT_TRUE(right(a.times(least / 512), b.times(0x1p100L)));
  EXPECT_TRUE(right(a.times(top), b.times(least / 512)));
}

TEST_P(ConvolveValues, SmallNormalInputsKeepTheirPrecision) {
  EXPECT_TRUE(right(a.times(least * 64), b.times(0x1p30L)));
  EXPECT_TRUE(right(a.times(0x1p30L), b.times(least * 64)));
}

TEST_P(ConvolveValues, SubnormalResultsAreKeptOrFlushed) {
  const Array first = a.times(std::sqrt(least));
  const Array second = b.times(std::sqrt(least) / 2);
  EXPECT_TRUE(right(first, second));
  EXPECT_TRUE(right(first, second, {.subnormals = Subnormals::flush}));
}

TEST_P(ConvolveValues, SubnormalInputsAreFlushed) {
  const ConvolutionOptions flush{.subnormals = Subnormals::flush};
  EXPECT_TRUE(right(a.times(0x1p60L), b.times(2 * least), flush));
  // A flushed cell is a zero, so with an infinity it gives NaN.
  sprinkle(b, {infinity});
  EXPECT_TRUE(right(a.times(2 * least), b.times(0x1p60L), flush));
}

TEST_P(ConvolveValues, TheResultTypeSetsTheBound) {
  const bool single = part_of(type) == float32;
  const Type other = is_complex(type) ? (single ? complex128 : complex64) : (single ? float64 : float32);
  EXPECT_TRUE(right(a, b, {.dtype = other}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveValues,
                         testing::ValuesIn(some_of(typical_problems.size(), typical_problems.size(), 5)));

TEST(Convolve, InputsOutsideTheRangeOfTheResultAreNotRoundedFirst) {
  EXPECT_TRUE(convolves(Array::of(float64, {1e60, -3e60, 2e60}), Array::of(float64, {1e-60, 5e-60}),
                        {.options = {.dtype = float32}}));
  EXPECT_TRUE(convolves(Array::of(float32, {1e9, -3e9, 2e9}), Array::of(float32, {1e-9, 5e-9}),
                        {.options = {.dtype = float16}}));
}

TEST(Convolve, AFlushedResultKeepsItsSignAndAnInputIsSubnormalByItsOwnType) {
  const ConvolutionOptions flush{.subnormals = Subnormals::flush, .method = ConvolutionMethod::direct};
  for (const Type type : {float16, float32, float64}) {
    const Real least = min_normal(type);
    EXPECT_TRUE(identical(
        run_convolution(Array::of(type, {-least, least, -2 * least}), Array::of(type, {0.5}), flush),
        Array::of(type, {-0.0L, 0, -least})));
  }
  EXPECT_TRUE(
      convolves(Array::of(float16, {0x1p-15L, 0x1p-14L}), Array::of(float64, {1, 3}), {.options = flush}));
  EXPECT_TRUE(convolves(Array::of(float64, {0x1p-130L}), Array::of(float64, {0x1p100L}),
                        {.options = {.subnormals = Subnormals::flush, .dtype = float32}}));
}

// The middle cell has one term, whose imaginary part alone is subnormal until it is divided by its weight.
TEST(Convolve, FlushingKeepsBothPartsOfAnInterpolatedCell) {
  for (const auto& [type, root] : {std::pair{complex64, 0x1p-61L}, {complex128, 0x1p-509L}}) {
    Array a(type, {2});
    a.set_complex(0, {root, root / 256});
    a.set_complex(1, nan);
    Array b(type, {2});
    b.set_complex(0, 1);
    b.set_complex(1, root);
    const Array result =
        run_convolution(a, b, {.nan = NanPolicy::interpolate, .subnormals = Subnormals::flush});
    EXPECT_LT(std::abs(result.complex_at(1) - a.complex_at(0)), root * 1e-6L);
  }
}

TEST(Convolve, ARunOfInfinitiesKeepsItsSign) {
  Array a = Random(1).array(float32, {3000});
  for (int index = 1000; index < 1400; ++index) a.set(index, index < 1200 ? infinity : -infinity);
  EXPECT_TRUE(convolves(a, Array::of(float32, std::vector<Real>(70, 0.5))));
}

/// Calls `visit(index)` for the cells between these fractions of every axis.
template <class Visit>
void for_each_in_box(const Extents& shape, double begin, double end, Visit visit, std::size_t axis = 0,
                     std::int64_t start = 0) {
  if (axis == shape.size()) return visit(start);
  for (std::int64_t i = std::lround(begin * shape[axis]); i < std::lround(end * shape[axis]); ++i) {
    for_each_in_box(shape, begin, end, visit, axis + 1, (start * shape[axis]) + i);
  }
}

/// To sum every cell that a non-finite value reaches would take far longer than any test may.
class ConvolveManyNonFinite : public testing::TestWithParam<int> {
 protected:
  static Problem problem() {
    const std::array<Problem, 3> problems{
        Problem{float32, {scaled(1200000, 60000)}, {scaled(300000, 15000)}},
        Problem{float64, {scaled(1000, 200), scaled(1100, 220)}, {scaled(400, 80), scaled(410, 81)}},
        Problem{float32,
                {scaled(90, 30), scaled(80, 32), scaled(100, 34)},
                {scaled(50, 15), scaled(51, 14), scaled(52, 13)}},
    };
    return problems.at(GetParam());
  }

  void scatter(Array& array, double begin, double end, Real value) {
    for_each_in_box(array.shape(), begin, end, [&](std::int64_t index) {
      if (random.one_in(10)) array.set(index, value);
    });
  }

  testing::AssertionResult right(const ConvolutionOptions& options = {}) {
    return convolves(a, b, {.methods = {ConvolutionMethod::automatic}, .options = options, .samples = 120});
  }

  Random random{1};
  Array a = random.array(problem().type, problem().a);
  Array b = random.array(problem().type, problem().b);
};

TEST_P(ConvolveManyNonFinite, InTheFirstUnderAPositiveKernel) {
  for (std::int64_t index = 0; index < b.size(); ++index) b.set(index, 1.5 + b.at(index));
  scatter(a, 0, 0.2, nan);
  scatter(a, 0.3, 0.5, infinity);
  scatter(a, 0.8, 1, -infinity);
  EXPECT_TRUE(
      right({.mode = Mode::same, .nan = GetParam() == 1 ? NanPolicy::interpolate : NanPolicy::propagate}));
}

TEST_P(ConvolveManyNonFinite, InBothWithBothSigns) {
  scatter(a, 0, 0.2, nan);
  a.set(a.size() * 3 / 5, infinity);
  b.set(0, -infinity);
  scatter(b, 0.9, 1, 0);
  EXPECT_TRUE(right());
}
INSTANTIATE_TEST_SUITE_P(, ConvolveManyNonFinite, testing::ValuesIn(some_of(3, 3, 1)));

/// A square of this side, whose cells are `weight` of their squared distance from its centre.
Array radial(Type type, std::int64_t side, Real (*weight)(Real)) {
  Array kernel(type, {side, side});
  for (std::int64_t index = 0; index < kernel.size(); ++index) {
    const std::int64_t row = (index / side) - (side / 2);
    const std::int64_t column = (index % side) - (side / 2);
    kernel.set_complex(index, weight((row * row) + (column * column)));
  }
  return kernel;
}

const std::array<Real (*)(Real), 5> weights{
    [](Real square) { return std::exp(-square / 50); },
    // The tails are far below the rounding errors of the sum.
    [](Real square) { return std::exp(-square / 4); },
    // A cell whose present neighbours all have a weight of zero has none.
    [](Real square) -> Real { return square <= 100 ? 1 : 0; },
    [](Real square) { return std::exp(-square / 8) - (std::exp(-square / 32) / 8); },
    // Present weights that cancel leave none either.
    [](Real square) -> Real { return std::fmod(square, 2) == 0 ? 1 : -1; },
};

using InterpolateHoles = testing::TestWithParam<int>;

TEST_P(InterpolateHoles, LargerThanTheKernel) {
  const Type type = GetParam() == 0 ? complex64 : float_types.at(GetParam() % 2);
  Random random(GetParam());
  Array a = random.array(type, {scaled(130, 70), scaled(150, 80)});
  for_each_in_box(a.shape(), 0.1, 0.55, [&](std::int64_t index) { a.set_complex(index, nan); });
  for_each_in_box(a.shape(), 0.5, 1, [&](std::int64_t index) {
    if (!random.one_in(10)) a.set_complex(index, is_complex(type) ? Complex(1, nan) : nan);
  });
  const ConvolutionOptions options{
      .mode = every_mode.at(GetParam() / 2 % 2),
      .boundary = std::array{Boundary::zero, Boundary::constant, Boundary::reflect}.at(GetParam() % 3),
      .fill = static_cast<double>(nan),
      .nan = NanPolicy::interpolate};
  EXPECT_TRUE(convolves(a, radial(type, 21, weights.at(GetParam() / 2)),
                        {.options = options, .prepared = GetParam() % 4 == 3}));
}
INSTANTIATE_TEST_SUITE_P(, InterpolateHoles,
                         testing::ValuesIn(some_of(2 * weights.size(), 2 * weights.size(), 3)));

}  // namespace
}  // namespace papilio::test
