// Exact convolution of floats: every type and rounding, the whole range of exponents, NaN and infinity.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;

/// In every rounding that goes with the options.
testing::AssertionResult rounds(const Array& a, const Array& b, ConvolutionOptions options = {}) {
  options.exact = true;
  const bool flushes = options.subnormals == Subnormals::flush;
  return convolves(a, b,
                   {.roundings = flushes ? std::vector{Rounding::nearest, Rounding::zero} : every_rounding,
                    .options = options});
}

const ConvolutionOptions flush{.subnormals = Subnormals::flush};

/// Of a float type with any type, in either order.
std::vector<std::pair<Type, Type>> float_pairs() {
  std::vector<std::pair<Type, Type>> pairs;
  for (const Type a : every_type()) {
    for (const Type b : every_type()) {
      if (!is_integer(a) || !is_integer(b)) pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

using ExactTypes = testing::TestWithParam<int>;

// Integers span their types, so those of 64 bits fit no float.
TEST_P(ExactTypes, RoundNoInputFirst) {
  const auto [a_type, b_type] = float_pairs().at(GetParam());
  Random random(GetParam());
  const auto draw = [&](Type type, const Extents& shape) {
    return is_integer(type) ? random.array(type, shape) : spread(random, type, shape, -12, 2);
  };
  const Array a = draw(a_type, {11, 14});
  const Array b = draw(b_type, {4, 3});
  ConvolutionSweep sweep{.roundings = {random.pick(every_rounding)},
                         .options = {.exact = true, .correlate = random.one_in(2)},
                         .placement = {.seed = random.word()}};
  EXPECT_TRUE(convolves(a, b, sweep));
  for (const Type type : inexact_types) {
    if (!device().is_cpu() || (!is_complex(type) && is_complex(result_type(a_type, b_type)))) continue;
    sweep.options.dtype = type;
    EXPECT_TRUE(convolves(a, b, sweep));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactTypes, testing::ValuesIn(some_of(float_pairs().size(), 30, 8)));

/// Each float type, as a line and as an image.
class ExactValues : public testing::TestWithParam<int> {
 protected:
  Array first(int low, int high) { return spread(random, type, a_shape, low, high); }
  Array second(int low, int high) { return spread(random, type, b_shape, low, high); }
  void sprinkle(Array& array, std::initializer_list<Real> values) {
    for (const Real value : values) {
      const bool imaginary = is_complex(type) && random.one_in(2);
      array.set_complex(random.between(0, array.size() - 1), imaginary ? Complex(1, value) : value);
    }
  }
  /// Zeros in the first and last `width` cells of every axis.
  static Array with_margins(Array array, std::int64_t width) {
    for (std::int64_t index = 0; index < array.size(); ++index) {
      const Extents position = position_of(index, array.shape());
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        if (position[axis] < width || position[axis] >= array.shape()[axis] - width)
          array.set_complex(index, 0);
      }
    }
    return array;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  Type type = inexact_types.at(GetParam() / 2);
  Extents a_shape = GetParam() % 2 == 0 ? Extents{120} : Extents{11, 12};
  Extents b_shape = GetParam() % 2 == 0 ? Extents{5} : Extents{4, 5};
  int least = min_exponent(type);
  int min_normal_exponent = std::ilogb(min_normal(type));
  int greatest = greatest_exponent(type);
  int digits = 1 - std::ilogb(epsilon(type));
};

TEST_P(ExactValues, OverTheWholeRange) {
  // With two terms to a sum, the results too spread over the range, and beyond both its ends.
  Array b(type, b_shape);
  b.set_complex(0, second(greatest, greatest).complex_at(0));
  b.set_complex(b.size() - 1, min_normal(type) * epsilon(type));
  EXPECT_TRUE(rounds(first(least, greatest), b));
  EXPECT_TRUE(rounds(first(least, greatest), second(least, 0)));
}

TEST_P(ExactValues, ResultsOnBothSidesOfOverflow) {
  EXPECT_TRUE(rounds(first(greatest - 2, greatest), second(-3, -1)));
}

TEST_P(ExactValues, TermsThatOverflowAndCancel) {
  Array a = filled(type, a_shape, highest(type));
  sprinkle(a, {1, highest(type) * (1 - epsilon(type)), -min_normal(type)});
  Array b(type, b_shape);
  b.set_complex(0, highest(type));
  b.set_complex(2, -highest(type));
  b.set_complex(3, 0.25);
  EXPECT_TRUE(rounds(a, b));
}

TEST_P(ExactValues, SubnormalResultsAreKeptOrFlushed) {
  const int half = min_normal_exponent / 2;
  const Array a = first(half - 3, half);
  for (const int shift : {1, digits, 2 * digits}) {
    const Array b = second(std::max(half - shift - 2, least), std::max(half - shift, least));
    EXPECT_TRUE(rounds(a, b)) << shift;
    if (shift == 1) {
      EXPECT_TRUE(rounds(a, b, flush));
    }
  }
}

TEST_P(ExactValues, ProductsFarBelowTheRangeKeepTheirSign) {
  EXPECT_TRUE(rounds(first(least, least + 3), second(least, least + 3)));
}

TEST_P(ExactValues, SubnormalInputsAreKeptOrFlushed) {
  const Array a = first(least, min_normal_exponent + 2);
  Array b = second(greatest - 3, greatest);
  EXPECT_TRUE(rounds(a, b));
  EXPECT_TRUE(rounds(a, b, flush));
  EXPECT_TRUE(
      rounds(first(greatest - 3, greatest), second(min_normal_exponent - 2, min_normal_exponent + 1), flush));
  // A flushed cell is a zero, so with an infinity it gives NaN.
  sprinkle(b, {infinity});
  EXPECT_TRUE(rounds(a, b, flush));
}

TEST_P(ExactValues, TiesAndTheirNeighbours) {
  const Real half = epsilon(type) / 2;
  const Real tiny = std::ldexp(1.0L, std::max(least, -5 * digits));
  const std::array<Real, 10> values{1, 1 + (2 * half), -1, half, -half, tiny, -tiny, 0, 0, 0};
  const Array a = generated(type, a_shape, [&] { return random.pick(values); });
  Array b(type, b_shape);
  for (const std::int64_t index : {0, 1, 3}) b.set_complex(index, 1);
  EXPECT_TRUE(rounds(a, b));
}

TEST(ExactFloats, ATieIsBrokenByABitJustBeyondTwoDoubles) {
  Random random(1);
  for (int gap = 50; gap <= 56; ++gap) {
    const std::array<Real, 4> values{1, 0x1p-53L, std::ldexp(1.0L, -53 - gap), -std::ldexp(1.0L, -53 - gap)};
    const Array a = generated(float64, {2000}, [&] { return random.pick(values); });
    EXPECT_TRUE(convolves(a, Array::of(float64, {1, 1, 1}), {.options = {.exact = true}})) << gap;
  }
}

TEST_P(ExactValues, ASumOfZeroIsPositive) {
  const Array zeros = generated(type, a_shape, [&] { return random.one_in(2) ? 0.0L : -0.0L; });
  EXPECT_TRUE(rounds(zeros, second(-3, 3)));
  EXPECT_TRUE(rounds(first(-3, 3), filled(type, b_shape, -0.0L)));
  EXPECT_TRUE(rounds(zeros, filled(type, b_shape, 0)));
  Array difference(type, b_shape);
  difference.set_complex(1, 0.3L);
  difference.set_complex(2, -0.3L);
  EXPECT_TRUE(rounds(filled(type, a_shape, -0.7L), difference));
}

TEST_P(ExactValues, NanAndInfinityReachOnlyTheirOwnCells) {
  Array a = first(-3, 3);
  Array b = second(-3, 3);
  sprinkle(a, {-nan, infinity, infinity, -infinity, 0, 0});
  sprinkle(b, {0});
  EXPECT_TRUE(rounds(a, b));
  sprinkle(b, {-infinity});
  EXPECT_TRUE(rounds(a, b));
  EXPECT_TRUE(rounds(a, b, {.boundary = Boundary::constant}));
  b.set_complex(0, nan);
  EXPECT_TRUE(convolves(a, b, {.options = {.exact = true}, .prepared = true}));
}

TEST_P(ExactValues, InfinityMeetsTheZerosOfAMargin) {
  const Array a = with_margins(first(-3, 3), 3);
  const Array b = with_margins(second(-3, 3), 1);
  Array spoilt_a = a;
  spoilt_a.set_complex(a.size() / 2 + 5, infinity);
  Array spoilt_b = b;
  spoilt_b.set_complex(b.size() / 2 + (GetParam() % 2 * 2), -infinity);
  const ConvolutionSweep sweep{.options = {.exact = true}};
  EXPECT_TRUE(convolves(spoilt_a, b, sweep));
  EXPECT_TRUE(convolves(a, spoilt_b, sweep));
  EXPECT_TRUE(convolves(spoilt_a, filled(type, b_shape, 0), sweep));
  EXPECT_TRUE(convolves(filled(type, a_shape, 0), spoilt_b, sweep));
  // An infinity that is itself in a margin.
  spoilt_a.set_complex(0, -infinity);
  EXPECT_TRUE(convolves(spoilt_a, b, sweep));
}

TEST_P(ExactValues, MarginsOfZerosKeepEachBoundaryInPlace) {
  const Array a = with_margins(first(-3, 3), 1);
  const Array b = with_margins(second(-3, 3), GetParam() / 2 % 2);
  for (const Boundary boundary : every_boundary) {
    EXPECT_TRUE(convolves(
        a, b,
        {.modes = {random.pick(every_mode)}, .options = {.boundary = boundary, .fill = 0.1, .exact = true}}));
  }
}

TEST_P(ExactValues, AFillIsNeitherRoundedNorFlushed) {
  const Array a = first(-3, 3);
  const Array b = second(greatest - 3, greatest - 1);
  for (const double fill :
       {0x1p-1074, 1e-300, 1e300, static_cast<double>(nan), static_cast<double>(-infinity)}) {
    EXPECT_TRUE(
        convolves(with_margins(a, 4), b,
                  {.options = {.boundary = Boundary::constant,
                               .fill = is_complex(type) ? Number(std::complex(0.0, fill)) : Number(fill),
                               .exact = true,
                               .subnormals = Subnormals::flush}}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactValues,
                         testing::ValuesIn(some_of(2 * inexact_types.size(), 2 * inexact_types.size(), 2)));

using ExactEnds = testing::TestWithParam<int>;

// Each sum of three cells lies at a threshold of the result's type, or a hair from it.
TEST_P(ExactEnds, OfANarrowerOrEqualResult) {
  const Type type = inexact_types.at(GetParam());
  const Real unit = min_normal(type) * epsilon(type);
  const Real top_step = std::ldexp(epsilon(type), greatest_exponent(type));
  std::vector<Real> cells;
  // The cells are doubled and the kernel halves them, so that half of the least double can be written.
  for (const auto& [big, small] : {std::pair<Real, Real>{0, unit},
                                   {2 * unit, unit},
                                   {2 * min_normal(type), -unit},
                                   {2 * min_normal(type), -2 * unit},
                                   {2, epsilon(type)},
                                   {4, -epsilon(type)}}) {
    for (const Real sign : {1, -1}) {
      for (const Real nudge : {-1, 0, 1})
        cells.insert(cells.end(), {sign * big, sign * small, nudge * 0x1p-1074L, 0, 0});
    }
  }
  const Array halves = Array::of(float64, {0x1p-60L, 0.5, 0.5});
  EXPECT_TRUE(rounds(Array::of(float64, cells), halves, {.dtype = type}));
  EXPECT_TRUE(rounds(Array::of(float64, cells), halves, {.subnormals = Subnormals::flush, .dtype = type}));

  cells.clear();
  for (const Real sign : {1, -1}) {
    for (const Real step : {Real{0}, top_step / 2, top_step}) {
      for (const Real nudge : {-1, 0, 1})
        cells.insert(cells.end(), {sign * highest(type), sign * step, nudge * 0x1p-1074L, 0, 0});
    }
  }
  EXPECT_TRUE(rounds(Array::of(float64, cells), filled(float64, {3}, 1), {.dtype = type}));
}
INSTANTIATE_TEST_SUITE_P(, ExactEnds, testing::Range(0, 3));

TEST(ExactFloats, IntegersBeyondTheDigitsOfADoubleCancelToTheLastOne) {
  const Array a = Array::of(int64, {0x1p62L + 1, 0x1p62L, -0x1p63L, -0x1p63L + 3, 0x1p53L + 1, 0x1p53L});
  const Array b = Array::of(float32, {0.1, -0.1});
  EXPECT_TRUE(rounds(a, b));
  EXPECT_TRUE(rounds(b, Array::of(uint64, {0x1p64L - 1, 0x1p64L - 2, 0x1p64L - 2})));
  EXPECT_TRUE(rounds(a, b, {.boundary = Boundary::constant, .fill = (std::int64_t{1} << 62) + 3}));
  EXPECT_TRUE(rounds(a, b, {.boundary = Boundary::constant, .fill = 0.1}));
}

TEST(ExactFloats, ARealInputOfAComplexResultHasImaginaryZeros) {
  const Array a = Array::of(float64, {1, infinity, 2, 3, 4});
  EXPECT_TRUE(rounds(a, Array::of(float64, {1, 2}), {.dtype = complex128}));
  EXPECT_TRUE(rounds(Array::of(int8, {1, 2}), a, {.dtype = complex128}));
}

TEST(ExactFloats, APayloadOfANanIsDropped) {
  Array a = Array::of(float64, {1, 2, 0, 4, 5, 0, 7});
  a.words()[2] = 0xfff8'0000'dead'beef;
  a.words()[5] = 0x7ff0'0000'0000'0001;
  EXPECT_TRUE(rounds(a, Array::of(float64, {1, 2})));
  EXPECT_TRUE(rounds(a, Array::of(float64, {3})));
}

}  // namespace
}  // namespace papilio::test
