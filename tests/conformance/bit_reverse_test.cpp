// Bit reversal of any type, along any axis, in place and not.
#include <gtest/gtest.h>

#include <cstring>

#include "conformance/field_checks.hpp"
#include "conformance/stage.hpp"

namespace papilio::test {
namespace {

testing::AssertionResult reverses(const Array& x, int axis, bool in_place, const Placement& placement = {}) {
  Stage stage(placement);
  testing::AssertionResult result = outcome_of([&] {
    Guarded in = stage.input(x);
    Guarded separate = stage.output(x.layout());
    Guarded& out = in_place ? in : separate;
    bit_reverse(stage.device(), in.view(), out.view(), axis);
    if (!in_place) check_unchanged(in, x);
    const Array expected = reordered(x, Order::bitrev, axis);
    const Array actual = out.read();
    return testing::AssertionResult(
               x.size() == 0 ||
               std::memcmp(actual.bytes().data(), expected.bytes().data(), x.bytes().size()) == 0)
           << "the bytes differ";
  });
  return result ? result
                : result << "\nalong axis " << axis << (in_place ? ", in place" : "") << stage.notes();
}

/// Any bits: a permutation must keep those of a NaN too.
Array noise(Type type, const Extents& shape, Random& random) {
  Array x(type, shape);
  const Array words = random.array(Type::uint64, {(std::ssize(x.bytes()) / 8) + 1});
  std::ranges::copy(words.bytes().first(x.bytes().size()), x.bytes().begin());
  return x;
}

TEST(BitReverse, OfEightCells) {
  Guarded cells(device(), Array::of(Type::float32, {0, 1, 2, 3, 4, 5, 6, 7}));
  bit_reverse(device(), cells.view(), cells.view());
  EXPECT_EQ(cells.read().values(), (std::vector<Real>{0, 4, 2, 6, 1, 5, 3, 7}));
}

constexpr std::array one_type_of_each_width{Type::int8, Type::float16, Type::uint32, Type::uint64,
                                            Type::complex128};

class BitReverseTypes : public Seeded {
 protected:
  Type type = one_type_of_each_width.at(GetParam());
};

TEST_P(BitReverseTypes, AtEveryLength) {
  for (std::int64_t length = 1; length <= scaled(1 << 16, 1 << 12); length *= device().is_cpu() ? 2 : 64) {
    const Array x = noise(type, {length}, random);
    EXPECT_TRUE(reverses(x, 0, false));
    EXPECT_TRUE(reverses(x, -1, true));
  }
}

TEST_P(BitReverseTypes, OfDenseRows) {
  constexpr std::array<std::int64_t, 5> widths{1, 3, 4, 16, 100};
  for (int turn = 0; turn < trials(4 * widths.size()); ++turn) {
    const Array x =
        noise(type, {1 << (10 + (turn % 4)), widths.at((turn + GetParam()) % widths.size())}, random);
    // The largest arrays take only one of the two ways.
    const bool in_place = random.one_in(2);
    EXPECT_TRUE(reverses(x, 0, in_place));
    if (x.size() > 1 << 17) continue;
    EXPECT_TRUE(reverses(x, 0, !in_place, {.misalignment = 1}));
  }
}

TEST_P(BitReverseTypes, OfRandomRanksAxesAndStrides) {
  for (int trial = 0; trial < (device().is_cpu() ? 30 : 3); ++trial) {
    const auto [shape, axis] = draw_shape(goldilocks, 1 << random.between(0, 12), 10000, random);
    const Array x = noise(type, shape, random);
    const bool in_place = random.one_in(2);
    ASSERT_TRUE(reverses(x, axis, in_place, {.seed = random.word()}));
  }
}
INSTANTIATE_TEST_SUITE_P(, BitReverseTypes, testing::Range<int>(0, one_type_of_each_width.size()));

TEST(BitReverse, MovesWholeRowsAndWideElements) {
  Random random(1);
  for (const std::int64_t width : {0, 3, 4, 135}) {
    const Array x = noise(Type::uint64, {2, scaled(2048, 128), width}, random);
    EXPECT_TRUE(reverses(x, -2, false));
    EXPECT_TRUE(reverses(x, 1, true));
  }
}

TEST(BitReverse, TakesHostArraysAndAnyThreads) {
  const Array x = Random(1).array(Type::uint32, {scaled(1 << 20, 1 << 12)});
  for (const Device& runner : {device(), Device::cpu({.threads = 3})}) {
    Array cells = x;
    bit_reverse(runner, cells.view(), cells.view());
    EXPECT_TRUE(identical(cells, reordered(x, Order::bitrev)));
  }
}

}  // namespace
}  // namespace papilio::test
