// Low-degree extension over lengths, blow-ups, orders, fields and layouts.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

class Lde : public Seeded {
 protected:
  /// In so many orders, mostly with the default root and shift.
  void check(const Array& x, int orders) {
    const Extents shape = call.field.element_shape(x.shape());
    const std::int64_t length = shape[call.axis < 0 ? shape.size() + call.axis : call.axis];
    const auto start = static_cast<int>(random.between(0, 3));
    for (int turn = 0; turn < trials(orders); ++turn) {
      set_orders(call, start + turn);
      call.root.clear();
      call.shift.clear();
      if (random.one_in(4)) call.root = draw_roots(call.field, length * call.blowup, random);
      if (random.one_in(3))
        call.shift = random.one_in(3) ? std::vector<Uint256>{1} : draw_shifts(call.field, random);
      EXPECT_TRUE(extends(x, call));
    }
  }

  /// With the list's axis in front, if there is one.
  [[nodiscard]] Extents listed(const Extents& shape) const {
    Extents all;
    if (call.field.is_list()) all.push_back(call.field.count());
    for (const std::int64_t length : shape) all.push_back(length);
    return all;
  }

  /// The longest of so many lines whose extensions have `usual` cells or fewer in all.
  [[nodiscard]] std::int64_t length_for(std::int64_t lines, std::int64_t usual, std::int64_t reduced) const {
    const std::uint64_t most =
        affordable(call.field, usual, reduced) / lines / call.blowup / call.field.count();
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::bit_floor(most)));
  }

  static constexpr int fields = kind_count + 1;
  static int row() { return GetParam() / fields; }

  LdeCall call{.field = field_or_list(GetParam())};
};

using LdeBlowups = Lde;

TEST_P(LdeBlowups, OfShortLinesInEveryOrder) {
  call.blowup = 1 << row();
  const std::int64_t most = length_for(1, 1 << 12, 1 << 10);
  for (std::int64_t length = device().is_cpu() ? 1 : std::min<std::int64_t>(most, 1 << (GetParam() % 5));
       length <= most; length *= 2) {
    check(random_words(call.field, listed({length < 16 ? 19 / (1 + row()) : 1, length}), random), 4);
    if (!device().is_cpu()) break;
  }
}

TEST_P(LdeBlowups, OfALongLine) {
  call.blowup = 1 << row();
  check(random_words(call.field, listed({length_for(1, row() == 1 ? 1 << 17 : 1 << 16, 1 << 14)}), random),
        row() == 1 ? 4 : 1);
}
INSTANTIATE_TEST_SUITE_P(, LdeBlowups, testing::ValuesIn(some_of(7 * (kind_count + 1), 9, 5)));

using LdeMatrices = Lde;

TEST_P(LdeMatrices, ExtendTheirColumns) {
  const std::int64_t width = std::array{2, 3, 4, 16, 135, 1001}.at(row());
  call.axis = -2;
  call.blowup = 2 << (GetParam() % 3);
  check(random_words(call.field, listed({length_for(width, 1 << 18, 1 << 14), width}), random), 1);
  if (!device().is_cpu()) return;
  check(random_words(call.field, listed({2, length_for(width, 1 << 12, 1), width}), random), 4);
}
INSTANTIATE_TEST_SUITE_P(, LdeMatrices, testing::ValuesIn(some_of(6 * (kind_count + 1), 8, 4)));

using LdeViews = Lde;

TEST_P(LdeViews, OfRandomRanksAxesStridesAndTypes) {
  for (int trial = 0; trial < trials(8); ++trial) {
    call.blowup = 1 << random.between(0, 4);
    const std::int64_t length = length_for(1, 1 << random.between(0, 15), 1 << random.between(0, 11));
    const auto [shape, axis] =
        draw_shape(call.field, length, affordable(call.field, 20000, 4000) / call.blowup, random);
    call.axis = axis;
    call.dtype = random.pick(call.field.result_types());
    call.placement.seed = random.word();
    const Type type =
        call.field.is_wide() || random.one_in(2) ? call.field.type() : random.pick(integer_types);
    check(random.array(type, call.field.array_shape(shape)), 1);
  }
}
INSTANTIATE_TEST_SUITE_P(, LdeViews, testing::ValuesIn(some_of(3 * (kind_count + 1), 7, 4)));

class LdeCoefficients : public Lde {
 protected:
  LdeCoefficients() { call.coefficients = row() == 0 ? Coefficients::given : Coefficients::written; }
};

TEST_P(LdeCoefficients, OfShortAndLongLines) {
  for (int turn = 0; turn < trials(4); ++turn) {
    const int size = (turn + GetParam()) % 4;
    call.blowup = std::array{4, 1, 8, 2}.at(size);
    const std::int64_t length = size == 3 ? length_for(1, 1 << 17, 1 << 12) : std::array{1, 8, 64}.at(size);
    check(random_words(call.field, listed({size == 3 ? 1 : 3, length}), random), size == 3 ? 1 : 4);
  }
}

TEST_P(LdeCoefficients, OfRandomRanksAxesStridesAndTypes) {
  for (int trial = 0; trial < trials(6); ++trial) {
    call.blowup = 1 << random.between(0, 3);
    const auto [shape, axis] = draw_shape(call.field, length_for(1, 1 << random.between(2, 13), 1 << 9),
                                          affordable(call.field, 8000, 2000) / call.blowup, random);
    call.axis = axis;
    call.dtype = random.pick(call.field.result_types());
    call.placement = {.seed = random.word(), .on_host = random.one_in(3)};
    check(random.array(call.field.is_wide() ? Type::uint64 : random.pick(integer_types),
                       call.field.array_shape(shape)),
          1);
  }
}

TEST_P(LdeCoefficients, OfAnEmptyBatch) { EXPECT_TRUE(extends(call.field.zeros(listed({0, 16})), call)); }
INSTANTIATE_TEST_SUITE_P(, LdeCoefficients, testing::ValuesIn(some_of(2 * (kind_count + 1), 8, 4)));

using LdeEdges = Lde;

TEST_P(LdeEdges, AsInputs) {
  check(edge_lines(call.field, listed({12, length_for(12, 1 << 15, 1 << 12)}), random), 2);
}

// With no shift, every other value of the result is an input again.
TEST_P(LdeEdges, AsOutputs) {
  call.shift = {1};
  call.out_order = Order::bitrev;
  EXPECT_TRUE(extends(edge_lines(call.field, listed({12, length_for(12, 1 << 15, 1 << 12)}), random), call));
}
INSTANTIATE_TEST_SUITE_P(, LdeEdges, testing::ValuesIn(some_of(kind_count + 1, 3, 2)));

TEST(LdeDefaults, AreTheRootAndShiftOfEachNamedField) {
  Random random(1);
  for (const KnownField field : field_names) {
    const Array x = random_words(field, {16}, random);
    Guarded in(device(), x);
    EXPECT_TRUE(identical(downloaded(lde(in.view(), 4, {.field = field.field()})), textbook_lde(field, x, 4)))
        << field.name();
  }
}

TEST(LdeOneCall, EncodesCoefficients) {
  // 1 + 2 X at 3, 5, 14 and 12: the shift is 3 and the root 13.
  Guarded in(device(), Array::of(Type::int8, {1, 2}));
  EXPECT_TRUE(identical(downloaded(encode<std::int64_t>(in.view(), 2, {.field = Field::of(17)})),
                        Array::of(Type::int64, {7, 11, 12, 8})));
  // The same layout and options must not find the plan of the other function.
  EXPECT_TRUE(identical(downloaded(lde<std::int64_t>(in.view(), 2, {.field = Field::of(17)})),
                        textbook_lde(KnownField::of(17), in.read(), 2, {.dtype = Type::int64})));
}

TEST(LdeEncoding, ReadsBitReversedCoefficientsForEachCoset) {
  Random random(1);
  const LdeCall call{.field = "babybear",
                     .blowup = 4,
                     .axis = 0,
                     .in_order = Order::bitrev,
                     .coefficients = Coefficients::given};
  for (const Extents& shape : {Extents{8, 3}, Extents{1 << 11}})
    EXPECT_TRUE(extends(random_words(call.field, shape, random), call));
}

TEST(LdeLengths, ReachTheLastRootOfATinyField) {
  EXPECT_TRUE(extends(Array::of(Type::int8, {-1}), {.field = KnownField::of(2), .blowup = 1}));
  EXPECT_TRUE(extends(Array::of(Type::int8, {-1}), {.field = KnownField::of(3), .blowup = 2}));
  EXPECT_TRUE(extends(Array::of(Type::int8, {1, 2, 3, -4}), {.field = KnownField::of(17), .blowup = 4}));
  for (const Coefficients use : {Coefficients::given, Coefficients::written})
    EXPECT_TRUE(
        extends(Array::of(Type::int8, {-1}), {.field = KnownField::of(2), .blowup = 1, .coefficients = use}));
}

TEST(LdePlans, TakeHostArraysAndAnEmptyBatch) {
  const Array x = Random(1).array(Type::uint64, {16});
  Guarded out(Device(), Layout(Type::uint64, {64}));
  LdePlan(device(), x.layout(), 4).run(x.view(), out.view());
  EXPECT_TRUE(identical(out.read(), textbook_lde(goldilocks, x, 4)));
  EXPECT_TRUE(extends(Array(Type::uint64, {0, 16}), {.blowup = 4}));
}

}  // namespace
}  // namespace papilio::test
