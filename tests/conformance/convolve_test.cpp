// Convolution over lengths, shapes, strides, types and the range of floats.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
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
    const Array x = random.array(float_type(), {length});
    const Array shorter = random.array(float_type(), {random.length(length)});
    const Array longer = random.array(float_type(), {length + random.length(1024) - 1});
    const bool swapped = random.one_in(2);
    ASSERT_TRUE(convolves(x, shorter, {.modes = {every_mode.at(length % 3)}}));
    ASSERT_TRUE(convolves(swapped ? shorter : longer, x, {.modes = {every_mode.at((length + 1) % 3)}}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveLengths, testing::Range(0, 2 * 32));

using ConvolveRandomShapes = Numbered;

TEST_P(ConvolveRandomShapes, WithRandomStrides) {
  const std::int64_t longest = scaled(300, 100);
  for (int trial = 0; trial < scaled(4, 1); ++trial) {
    Array a = random.array(float_type(), {random.length(longest), random.length(longest)});
    Array b = random.array(float_type(), {random.length(longest / 4), random.length(longest / 4)});
    if (random.one_in(3)) std::swap(a, b);
    ASSERT_TRUE(convolves(a, b, {.placement = trial == 1 ? Placement() : scattered()}));
  }
}

TEST_P(ConvolveRandomShapes, OfOneAxisWithRandomStrides) {
  const Array a = random.array(float_type(), {random.length(scaled(60000, 10000))});
  const Array b = random.array(float_type(), {random.length(scaled(20000, 3000))});
  EXPECT_TRUE(convolves(a, b, {.modes = {random.pick(every_mode)}, .placement = scattered()}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveRandomShapes, testing::Range(0, 2 * 24));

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
    Shapes{{520, 400}, {300, 391}},
    Shapes{{4096}, {4097}},
    Shapes{{4097}, {4097}},
    Shapes{{200003}, {3}},
    Shapes{{150001}, {1024}},
    Shapes{{150000}, {4096}},
    Shapes{{20000}, {150001}},
    Shapes{{270001}, {260000}},
};

using ConvolveChosenShapes = Numbered;

TEST_P(ConvolveChosenShapes, AreWithinTheBound) {
  const auto& [a_shape, b_shape] = chosen_shapes.at(row());
  const Array a = random.array(float_type(), a_shape);
  const Array b = random.array(float_type(), b_shape);
  ConvolutionSweep sweep;
  if (a.size() + b.size() > scaled(100000, 0))
    sweep.modes = {every_mode.at(GetParam() % 2 * (1 + row() % 2))};
  if (!one_covers_the_other(a_shape, b_shape) && sweep.modes[0] == Mode::valid) sweep.modes = {Mode::same};
  EXPECT_TRUE(convolves(a, b, sweep));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveChosenShapes, testing::Range<int>(0, 2 * chosen_shapes.size()));

// One of each way through the library: few terms, tiles, and a whole transform, on one axis and on two.
constexpr int typical_count = 6;

Shapes typical_shapes(int row) {
  // Non-finite cells of a whole transform are redone as long direct sums.
  const std::int64_t length = scaled(9000, 4200);
  const std::int64_t side = scaled(130, 62);
  const std::array<Shapes, typical_count> shapes{
      Shapes{{7}, {3}},       Shapes{{9000}, {70}},        Shapes{{length}, {length + 500}},
      Shapes{{9, 7}, {4, 3}}, Shapes{{150, 170}, {9, 12}}, Shapes{{side, side + 10}, {side + 5, side + 11}},
  };
  return shapes.at(row);
}

class ConvolveValues : public Numbered {
 protected:
  static Array times(Array array, Real factor) {
    for (std::int64_t index = 0; index < array.size(); ++index) array.set(index, array.at(index) * factor);
    return array;
  }

  void sprinkle(Array& array, std::initializer_list<Real> values) {
    for (const Real value : values) array.set(random.between(0, array.size() - 1), value);
  }

  testing::AssertionResult right(const Array& first, const Array& second) {
    const Mode mode = random.pick(every_mode);
    return convolves(first, second, {.modes = {mode}});
  }

  Array a = random.array(float_type(), typical_shapes(row()).first);
  Array b = random.array(float_type(), typical_shapes(row()).second);
};

TEST_P(ConvolveValues, NanAndInfinityInTheFirstReachOnlyTheirOwnCells) {
  sprinkle(a, {nan, infinity, infinity, -infinity});
  sprinkle(b, {0});
  EXPECT_TRUE(right(a, b));
}

TEST_P(ConvolveValues, InfinityInTheSecondMeetsNoPadding) {
  sprinkle(a, {0, 0});
  sprinkle(b, {-infinity});
  EXPECT_TRUE(convolves(a, b, {.modes = {Mode::full}}));
  a.set(0, infinity);
  b.set(b.size() - 1, nan);
  EXPECT_TRUE(convolves(a, b, {.modes = {Mode::full}, .placement = scattered()}));
}

TEST_P(ConvolveValues, OfOneSignAreWithinTheBound) {
  for (Array* array : {&a, &b}) {
    for (std::int64_t index = 0; index < array->size(); ++index) array->set(index, 1000 + array->at(index));
  }
  EXPECT_TRUE(right(a, b));
}

TEST_P(ConvolveValues, ZerosGiveZeros) { EXPECT_TRUE(right(a, times(b, 0))); }

TEST_P(ConvolveValues, CellsThatFitAreFiniteThoughASpectrumWouldOverflow) {
  const Real top = std::exp2(std::floor(std::log2(highest(float_type()))));
  EXPECT_TRUE(right(times(a, top), times(b, 0x1p-20L)));
  EXPECT_TRUE(right(times(a, 0x1p-20L), times(b, top)));
}

TEST_P(ConvolveValues, SubnormalInputsKeepTheirPrecisionInDirectSums) {
  const Real tiny = float_type() == Type::float32 ? 0x1p-135L : 0x1p-1040L;
  const ConvolutionSweep direct{.modes = {Mode::valid}, .methods = {ConvolutionMethod::direct}};
  EXPECT_TRUE(convolves(times(a, tiny), times(b, 0x1p100L), direct));
  EXPECT_TRUE(convolves(times(a, 0x1p100L), times(b, tiny), direct));
}

TEST_P(ConvolveValues, SubnormalInputsOfATransformCountAsTheLeastNormalNumber) {
  const Real least_normal = float_type() == Type::float32 ? 0x1p-126L : 0x1p-1022L;
  const Array tiny = times(a, least_normal / 512);
  const Array large = times(b, 0x1p100L);
  Array raised(a.type(), a.shape());
  raised.set(0, least_normal);
  const Real bound = std::max(error_bound(raised, large, a.type()), error_bound(tiny, large, a.type()));
  const ConvolutionOptions transform{.method = ConvolutionMethod::transform};
  const Reference expected = full_convolution(tiny, large);
  EXPECT_TRUE(within(run_convolution(tiny, large, transform), expected, bound));
  EXPECT_TRUE(within(run_convolution(large, tiny, transform), expected, bound));
}

TEST_P(ConvolveValues, SmallNormalInputsKeepTheirPrecision) {
  const Real small = float_type() == Type::float32 ? 0x1p-120L : 0x1p-1015L;
  EXPECT_TRUE(right(times(a, small), times(b, 0x1p30L)));
  EXPECT_TRUE(right(times(a, 0x1p30L), times(b, small)));
}

TEST_P(ConvolveValues, TheResultTypeSetsTheBound) {
  EXPECT_TRUE(convolves(a, b, {.modes = {Mode::same}, .dtype = float_types.at(1 - (GetParam() % 2))}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveValues, testing::Range<int>(0, 2 * typical_count));

TEST(Convolve, DoublesOutsideTheRangeOfAFloatResultAreNotRoundedFirst) {
  EXPECT_TRUE(convolves(Array::of(Type::float64, {1e60, -3e60, 2e60}),
                        Array::of(Type::float64, {1e-60, 5e-60}), {.dtype = Type::float32}));
}

TEST(Convolve, ARunOfInfinitiesKeepsItsSign) {
  Random random(1);
  Array a = random.array(Type::float32, {3000});
  for (int index = 1000; index < 1400; ++index) a.set(index, index < 1200 ? infinity : -infinity);
  EXPECT_TRUE(convolves(a, Array::of(Type::float32, std::vector<Real>(70, 0.5))));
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
    EXPECT_TRUE(within(out.read(), full_convolution(a, a), error_bound(a, a, Type::float64)));
  }
}

std::vector<Type> real_types() {
  std::vector<Type> types{Type::boolean, Type::float32, Type::float64};
  types.insert(types.end(), integer_types.begin(), integer_types.end());
  return types;
}

using ConvolveTypes = Numbered;

// Each pair may cost a GPU its own kernels, so there each type meets one float and one integer.
TEST_P(ConvolveTypes, PromoteAsInNumPy) {
  const Type type = real_types().at(row());
  const bool with_floats = GetParam() % 2 == 0;
  std::vector<Type> partners = real_types();
  std::erase_if(partners, [&](Type partner) { return is_float(partner) != with_floats; });
  if (!device().is_cpu()) partners = {partners.at(row() % partners.size())};
  for (const Type partner : partners) {
    const Array a = random.array(type, {37, 50}, 26);
    const Array b = random.array(partner, {6, 5}, 26);
    EXPECT_TRUE(convolves(a, b, {.modes = {Mode::full}, .placement = scattered()}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveTypes, testing::Range<int>(0, 2 * static_cast<int>(real_types().size())));

class ConvolveIntegers : public Numbered {
 protected:
  Array first(int bits) { return random.array(Type::int64, typical_shapes(GetParam()).first, bits); }
  Array second(int bits) { return random.array(Type::int64, typical_shapes(GetParam()).second, bits); }
};

// The widths straddle what one double, and then what int64, holds.
TEST_P(ConvolveIntegers, AreExactOrRefusedAtEveryWidth) {
  for (const auto& [a_bits, b_bits] :
       {std::pair{2, 2}, {16, 16}, {24, 24}, {52, 3}, {5, 50}, {32, 32}, {64, 64}}) {
    const Array a = first(a_bits);
    const Array b = second(b_bits);
    const Mode mode = random.pick(every_mode);
    EXPECT_TRUE(convolves(a, b, {.modes = {mode}, .placement = scattered()})) << a_bits << " and " << b_bits;
  }
}

TEST_P(ConvolveIntegers, AreRoundedOnceToAFloatResult) {
  for (const int bits : {20, 64}) {
    const Array a = first(bits);
    const Array b = second(bits == 64 ? 50 : bits);
    for (const Type type : float_types) EXPECT_TRUE(convolves(a, b, {.modes = {Mode::same}, .dtype = type}));
  }
}

TEST_P(ConvolveIntegers, WithEveryInputAtItsLimit) {
  const auto& [a_shape, b_shape] = typical_shapes(GetParam());
  const auto filled = [](Type type, const Extents& shape, Real value) {
    return Array(type, shape, std::vector<Real>(Layout(type, shape).size(), value));
  };
  EXPECT_TRUE(convolves(filled(Type::int32, a_shape, lowest(Type::int32)),
                        filled(Type::uint16, b_shape, highest(Type::uint16)), {.modes = {Mode::full}}));
  EXPECT_TRUE(convolves(filled(Type::uint64, a_shape, highest(Type::uint64)),
                        filled(Type::int64, b_shape, lowest(Type::int64)),
                        {.modes = {Mode::full}, .dtype = Type::float64}));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveIntegers, testing::Range<int>(0, typical_count));

using ConvolveIntoIntegers = Numbered;

TEST_P(ConvolveIntoIntegers, FitsTheEndsOfTheTypeAndRefusesOneMore) {
  const Type type = integer_types.at(GetParam());
  const Array ones = Array::of(Type::int8, {1, 1});
  const Real low = lowest(type);
  const Real high = highest(type);
  const Type wide = low < 0 ? Type::int64 : Type::uint64;
  const ConvolutionSweep sweep{.modes = {Mode::full}, .dtype = type};
  EXPECT_TRUE(convolves(Array::of(wide, {high - 1, 1, 0, low}), ones, sweep));
  EXPECT_TRUE(convolves(Array::of(wide, {high, 1}), ones, sweep));
  EXPECT_TRUE(convolves(Array::of(Type::int64, {low, -1}), ones, sweep));
}
INSTANTIATE_TEST_SUITE_P(, ConvolveIntoIntegers, testing::Range<int>(0, integer_types.size()));

TEST(Convolve, OnlyTheIntegerCellsThatAreKeptMustFit) {
  // Terms of 2^122 cancel in the middle, and overflow at both ends.
  const Array a = Array::of(Type::int64, {0x1p61L, 0x1p61L, 0x1p61L + 1, 0x1p61L});
  const Array b = Array::of(Type::int64, {0x1p61L, -0x1p61L});
  EXPECT_TRUE(convolves(a, b));
  EXPECT_TRUE(identical(run_convolution(a, b, {.mode = Mode::valid}),
                        Array::of(Type::int64, {0, 0x1p61L, -0x1p61L})));
}

TEST(Convolve, IntegersThatAreMultiplesOfTheWordAreNotTakenForZero) {
  EXPECT_TRUE(convolves(Array::of(Type::int64, {0x1p32L}), Array::of(Type::int64, {0x1p32L})));
  EXPECT_TRUE(convolves(Array::of(Type::uint64, {goldilocks.modulus, 1}), Array::of(Type::int8, {1})));
}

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
  const Buffer<double> result = convolve<double>(a.view(), b.view());
  EXPECT_EQ(result.device().name(), device().name());
  Array host(Type::float64, result.shape());
  copy(result, host.view());
  EXPECT_TRUE(within(host, {.shape = {4}, .cells = {1, 12, 23, 30}}, 1e-13));
}

TEST(Convolve, HostArraysAreCopiedThereAndBack) {
  Random random(5);
  const Array a = random.array(Type::float32, {150, 170});
  const Array b = random.array(Type::float32, {9, 12});
  const ConvolutionPlan plan(device(), a.layout(), b.layout());
  for (int on_host = 1; on_host < 8; ++on_host) {
    const auto where = [&](int bit) { return (on_host & bit) != 0 ? Device() : device(); };
    Guarded first(where(1), a, random.strided(a.layout()));
    Guarded second(where(2), b, random.strided(b.layout()));
    Guarded out(where(4), random.strided(plan.result_layout()));
    plan.run(first.view(), second.view(), out.view());
    EXPECT_TRUE(within(out.read(), full_convolution(a, b), error_bound(a, b, Type::float32))) << on_host;
  }
}

}  // namespace
}  // namespace papilio::test
