// Convolution of integers and Booleans: every width, every type of result, limbs and overflow.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
using Shapes = std::pair<Extents, Extents>;

/// Booleans count.
constexpr int integer_count = 1 + integer_types.size();

using ExactIntegerTypes = testing::TestWithParam<int>;

TEST_P(ExactIntegerTypes, OverTheirWholeRange) {
  const Type a_type = every_type().at(GetParam() / integer_count);
  const Type b_type = every_type().at(GetParam() % integer_count);
  Random random(GetParam());
  Array a = random.array(a_type, {17, 20});
  Array b = random.array(b_type, {4, 5});
  for (Array* array : {&a, &b}) {
    array->set(0, lowest(array->type()));
    array->set(array->size() - 1, highest(array->type()));
  }
  const ConvolutionSweep plain{.placement = {.seed = random.word()}};
  EXPECT_TRUE(convolves(a, b, plain));
  EXPECT_TRUE(convolves(a, b, {.options = {.limbs = 3}, .placement = {.seed = random.word()}}));
  for (int trial = 1; trial < trials(3); ++trial) EXPECT_TRUE(convolves(a, b, {.options = {.limbs = trial}}));
}
INSTANTIATE_TEST_SUITE_P(, ExactIntegerTypes,
                         testing::ValuesIn(some_of(integer_count* integer_count, 20, 6)));

using ExactIntegersIntoFloats = testing::TestWithParam<int>;

// Short inputs make many ties, and long ones overflow the narrower types.
TEST_P(ExactIntegersIntoFloats, AreRoundedOnceInEachMode) {
  const Type type = inexact_types.at(GetParam());
  const int digits = 1 - std::ilogb(epsilon(type));
  Random random(GetParam());
  for (const int bits : {digits - 1, digits + 3, 64}) {
    EXPECT_TRUE(convolves(random.array(int64, {200}, bits), random.array(int64, {7}, bits == 64 ? 64 : 3),
                          {.roundings = every_rounding, .options = {.dtype = type}}))
        << bits << " bits";
  }
  const Array most = filled(uint64, {200}, highest(uint64));
  EXPECT_TRUE(convolves(most, filled(uint64, {7}, highest(uint64)),
                        {.roundings = every_rounding, .options = {.dtype = type}}));
}
INSTANTIATE_TEST_SUITE_P(, ExactIntegersIntoFloats,
                         testing::ValuesIn(some_of(inexact_types.size(), inexact_types.size(), 2)));

const std::array integer_shapes{
    Shapes{{7}, {3}},       Shapes{{9000}, {70}},        Shapes{{2000}, {2500}},
    Shapes{{9, 7}, {4, 3}}, Shapes{{100, 110}, {9, 12}}, Shapes{{12, 14, 16}, {13, 5, 17}},
};

class ExactIntegerShapes : public testing::TestWithParam<int> {
 protected:
  Array first(int bits) { return random.array(int64, integer_shapes.at(GetParam()).first, bits); }
  Array second(int bits) { return random.array(int64, integer_shapes.at(GetParam()).second, bits); }

  Random random{static_cast<std::uint64_t>(GetParam())};
};

// The widths straddle what one double, and then what int64, holds.
TEST_P(ExactIntegerShapes, AreExactOrRefusedAtEveryWidth) {
  for (const auto& [a_bits, b_bits] :
       {std::pair{2, 2}, {16, 16}, {24, 24}, {52, 3}, {5, 50}, {32, 32}, {64, 64}}) {
    const Array a = first(a_bits);
    const Array b = second(b_bits);
    const Mode mode = every_mode.at(random.between(0, one_covers_the_other(a.shape(), b.shape()) ? 2 : 1));
    EXPECT_TRUE(convolves(a, b, {.modes = {mode}, .placement = {.seed = random.word()}}))
        << a_bits << " and " << b_bits;
  }
}

TEST_P(ExactIntegerShapes, AreRoundedOnceToAFloatResult) {
  for (const int bits : {6, 20, 64}) {
    const Array a = first(bits);
    const Array b = second(bits == 64 ? 50 : bits);
    const Type type = bits == 6 ? float16 : inexact_types.at(1 + ((GetParam() + (bits / 64)) % 4));
    EXPECT_TRUE(convolves(a, b,
                          {.roundings = {every_rounding.at((GetParam() + bits) % 4)},
                           .options = {.mode = Mode::same, .dtype = type}}));
  }
}

TEST_P(ExactIntegerShapes, WithEveryInputAtItsLimit) {
  const auto& [a_shape, b_shape] = integer_shapes.at(GetParam());
  EXPECT_TRUE(convolves(filled(int32, a_shape, lowest(int32)), filled(uint16, b_shape, highest(uint16))));
  EXPECT_TRUE(convolves(filled(uint64, a_shape, highest(uint64)), filled(int64, b_shape, lowest(int64)),
                        {.options = {.dtype = float64}}));
}
INSTANTIATE_TEST_SUITE_P(, ExactIntegerShapes,
                         testing::ValuesIn(some_of(integer_shapes.size(), integer_shapes.size(), 4)));

using ExactIntoIntegers = testing::TestWithParam<int>;

TEST_P(ExactIntoIntegers, FitsTheEndsOfTheTypeAndRefusesOneMore) {
  const Type type = integer_types.at(GetParam());
  const Array ones = Array::of(int8, {1, 1});
  const Real low = lowest(type);
  const Real high = highest(type);
  const Type wide = low < 0 ? int64 : uint64;
  // Rounding has no effect on an integer result.
  const ConvolutionSweep sweep{.options = {.rounding = every_rounding.at(GetParam() % 4), .dtype = type}};
  EXPECT_TRUE(convolves(Array::of(wide, {high - 1, 1, 0, low}), ones, sweep));
  EXPECT_TRUE(convolves(Array::of(wide, {high, 1}), ones, sweep));
  EXPECT_TRUE(convolves(Array::of(int64, {low, -1}), ones, sweep));
}

TEST_P(ExactIntoIntegers, OneCellOfAnImageDecidesOverflow) {
  const Type type = integer_types.at(GetParam());
  Random random(GetParam());
  const auto bit = [&] { return random.between(0, 1); };
  Array image = generated(lowest(type) < 0 ? int64 : uint64, {scaled(90, 30), 100}, bit);
  const Array kernel = generated(int8, {9, 8}, bit);
  const ConvolutionSweep sweep{.options = {.dtype = type}};
  const std::int64_t peak = random.between(1000, image.size() - 1000);
  const Real start = highest(type) - kernel.size();
  image.set(peak, start);
  Real greatest = 0;
  for (const Expected::Cell& cell : expected_convolution(image, kernel, sweep.options).cells)
    greatest = std::max(greatest, cell.value.real());
  for (const int excess : {0, 1}) {
    image.set(peak, start + (highest(type) - greatest) + excess);
    ASSERT_EQ(expected_convolution(image, kernel, sweep.options).overflows(), excess == 1);
    EXPECT_TRUE(convolves(image, kernel, sweep));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactIntoIntegers, testing::Range<int>(0, integer_types.size()));

TEST(ExactIntegers, OnlyTheCellsThatAreKeptMustFit) {
  // Terms of 2^122 cancel in the middle, and overflow at both ends.
  const Array a = Array::of(int64, {0x1p61L, 0x1p61L, 0x1p61L + 1, 0x1p61L});
  const Array b = Array::of(int64, {0x1p61L, -0x1p61L});
  EXPECT_TRUE(convolves(a, b, {.modes = every_mode}));
  EXPECT_TRUE(convolves(a, b, {.options = {.window = {{1, -1}}}}));
  EXPECT_TRUE(
      identical(run_convolution(a, b, {.mode = Mode::valid}), Array::of(int64, {0, 0x1p61L, -0x1p61L})));
}

TEST(ExactIntegers, MultiplesOfTheWordAreNotTakenForZero) {
  EXPECT_TRUE(convolves(Array::of(int64, {0x1p32L}), Array::of(int64, {0x1p32L})));
  EXPECT_TRUE(convolves(Array::of(uint64, {goldilocks.modulus, 1}), Array::of(int8, {1})));
  const Array quarters(int64, {4}, std::vector<Real>(4, -0x1p63L));  // The products sum to 2^128.
  for (const int limbs : {0, 1, 2})
    EXPECT_TRUE(convolves(quarters, quarters, {.options = {.mode = Mode::valid, .limbs = limbs}}));
}

TEST(ExactLimbs, AreTwosComplementWithTheLowestFirst) {
  const Real ones = highest(uint64);
  for (const ConvolutionMethod method : every_method) {
    EXPECT_TRUE(identical(run_convolution(Array::of(int64, {-1, -0x1p63L}), Array::of(uint64, {1, 0x1p63L}),
                                          {.limbs = 3, .method = method}),
                          Array(uint64, {3, 3}, {ones, ones, ones, 0, ones, ones, 0, 0x3p62L, ones})));
  }
}

TEST(ExactLimbs, HoldTheEndsOfTheirRangeAndRefuseOneMore) {
  // One cell: sign * 2^(64 limbs - 1) + offset.
  const auto holds = [](int limbs, Real sign, Real offset, bool fits) {
    const Real half = limbs == 1 ? 0x1p30L : 0x1p62L;
    const Array a = Array::of(int64, {sign * half, sign * half, sign * half, sign * half, offset});
    const Array b = Array::of(uint64, {1, 2 * half, 2 * half, 2 * half, 2 * half});
    const ConvolutionOptions options{.mode = Mode::valid, .limbs = limbs};
    EXPECT_EQ(expected_convolution(a, b, options).overflows(), !fits);
    return convolves(a, b, {.options = options});
  };
  for (const int limbs : {1, 2}) {
    EXPECT_TRUE(holds(limbs, 1, -1, true));
    EXPECT_TRUE(holds(limbs, 1, 0, false));
    EXPECT_TRUE(holds(limbs, -1, 0, true));
    EXPECT_TRUE(holds(limbs, -1, -1, false));
  }
}

TEST(ExactLimbs, FollowTheBatchAxesAndOneCell) {
  Random random(1);
  EXPECT_TRUE(convolves(random.array(int64, {3, 30, 2}), random.array(uint64, {1, 7, 2}),
                        {.options = {.axes = {-2}, .dtype = uint64, .limbs = 3}, .placement = {.seed = 1}}));
  EXPECT_TRUE(convolves(random.array(int64, {}), random.array(int64, {}), {.options = {.limbs = 2}}));
}

TEST(ExactIntegers, AFillIsTakenToTheLastDigit) {
  Random random(2);
  const Array a = random.array(int8, {40});
  const Array b = random.array(int64, {9});
  for (const Number fill : {Number(std::numeric_limits<std::int64_t>::min() + 1),
                            Number(std::numeric_limits<std::uint64_t>::max()), Number(-0x1p62)}) {
    EXPECT_TRUE(convolves(a, b, {.options = {.boundary = Boundary::constant, .fill = fill, .limbs = 3}}));
  }
}

}  // namespace
}  // namespace papilio::test
