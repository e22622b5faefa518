// Transforms in each kind of field over batches, row-major matrices and general strides.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

class NttLayouts : public Seeded {
 protected:
  /// In each order, with the other choices drawn. Large arrays are sampled.
  void check(const Extents& shape, int axis, int orders) {
    const Array x = random_words(call.field, shape, random);
    const auto start = static_cast<int>(random.between(0, 3));
    call.axis = axis;
    for (int turn = 0; turn < trials(orders); ++turn) {
      set_orders(call, start + turn);
      draw_variant(call, shape[axis], random);
      const bool sampled = x.size() > 20000 && shape[axis] > 256;
      EXPECT_TRUE(sampled ? transforms_at_samples(x, call) : transforms(x, call));
    }
  }

  /// The longest of so many lines that have `usual` cells or fewer in all.
  [[nodiscard]] std::int64_t length_for(std::int64_t lines, std::int64_t usual, std::int64_t reduced) const {
    const std::uint64_t most = affordable(call.field, usual, reduced) / lines;
    return std::max<std::int64_t>(2, static_cast<std::int64_t>(std::bit_floor(most)));
  }

  NttCall call{.field = field_of_kind(GetParam())};
};

constexpr std::array<std::int64_t, 8> widths{2, 3, 4, 8, 16, 33, 135, 1001};

class NttMatrices : public NttLayouts {
 protected:
  std::int64_t width = widths.at(GetParam() / kind_count);
};

TEST_P(NttMatrices, OfOnePassOrLess) {
  const std::int64_t most = length_for(width, 1 << 14, 1 << 13);
  for (std::int64_t length = most; length >= (device().is_cpu() ? 1 : most); length /= 4)
    check({length, width}, 0, 4);
}

TEST_P(NttMatrices, OfSeveralPasses) { check({length_for(width, 1 << 20, 1 << 15), width}, 0, 2); }

TEST_P(NttMatrices, WithAnOuterBatchAxis) {
  check({3, length_for(3 * width, 1 << 18, 1 << 14), width}, 1, 1);
}
INSTANTIATE_TEST_SUITE_P(, NttMatrices, testing::ValuesIn(some_of(kind_count* widths.size(), 16, 5)));

using NttWideMatrices = NttLayouts;

// Many columns, each too long for one pass.
TEST_P(NttWideMatrices, OfLongColumns) {
  const std::int64_t width = GetParam() < kind_count ? 135 : 1001;
  if (GetParam() % kind_count > 1) PAPILIO_NEED_SLOW();
  check({length_for(width, 5 << 20, 1 << 16), width}, 0, 1);
}
INSTANTIATE_TEST_SUITE_P(, NttWideMatrices, testing::ValuesIn(some_of(2 * kind_count, 12, 1)));

using NttLines = NttLayouts;

// Counts on both sides of a vector's and a block's width.
TEST_P(NttLines, InDenseBatches) {
  constexpr std::array<std::int64_t, 8> lengths{1, 2, 4, 8, 16, 64, 1024, 1 << 15};
  const std::int64_t length = std::min(lengths.at(GetParam() / kind_count), length_for(3, 1 << 17, 1 << 13));
  check({std::clamp<std::int64_t>((affordable(call.field, 1 << 14, 1 << 12) / length) + 3, 3, 1031), length},
        1, 4);
}
INSTANTIATE_TEST_SUITE_P(, NttLines, testing::ValuesIn(some_of(8 * kind_count, 14, 8)));

using NttStrides = NttLayouts;

// The word axis of a wide element is scattered like any other.
TEST_P(NttStrides, OfRandomRanksAndAxes) {
  for (int trial = 0; trial < trials(12); ++trial) {
    const std::int64_t length =
        length_for(1, std::int64_t{1} << random.between(1, 16), std::int64_t{1} << random.between(1, 12));
    const auto [shape, axis] = draw_shape(call.field, length, affordable(call.field, 40000, 8000), random);
    call.placement.seed = random.word();
    check(shape, axis < 0 ? axis + static_cast<int>(shape.size()) : axis, 1);
  }
}
INSTANTIATE_TEST_SUITE_P(, NttStrides, testing::ValuesIn(some_of(5 * kind_count, 18, 8)));

using NttPlans = NttLayouts;

TEST_P(NttPlans, RunOnOtherStridesThanPlanned) {
  const std::int64_t length = length_for(5, 1 << 16, 1 << 12);
  const Array x = random_residues(call.field, {length, 5}, random);
  Extents by_columns = x.layout().strides();
  by_columns[0] = by_columns[1];
  by_columns[1] *= length;
  const std::array layouts{x.layout(), Layout(x.type(), x.shape(), by_columns), random.strided(x.layout())};
  const NttOptions options{.field = call.field.field(), .axis = 0, .shift = {3}, .out_order = Order::bitrev};
  const Array expected = textbook_ntt(call.field, x, options);
  for (int turn = 0; turn < trials(3); ++turn) {
    const NttPlan plan(device(), layouts.at((turn + GetParam()) % 3), options);
    GuardedWorkspace workspace(device(), plan.workspace_bytes());
    for (std::size_t index = 0; index < 3; ++index) {
      Guarded in(device(), x, layouts.at(index));
      Guarded out(device(), layouts.at((index + turn) % 3));
      plan.forward(in.view(), out.view(), {.workspace = workspace.bytes()});
      EXPECT_TRUE(identical(out.read(), expected)) << to_string(in.layout()) << "\n" << plan.describe();
      plan.inverse(out.view(), out.view(), {.workspace = workspace.bytes()});
      EXPECT_TRUE(identical(out.read(), x)) << to_string(out.layout()) << "\n" << plan.describe();
    }
    workspace.check();
  }
}

TEST_P(NttPlans, WriteNothingForAnEmptyBatch) {
  const Array empty = call.field.zeros({3, 16, 0});
  EXPECT_TRUE(transforms(empty, empty, {.field = call.field, .axis = 1, .shift = {3}}));
}
INSTANTIATE_TEST_SUITE_P(, NttPlans, testing::ValuesIn(some_of(kind_count, 4, 2)));

TEST(NttWideElements, MayBeSplitIntoPlanesOfWordsOrStoredBackwards) {
  const KnownField field = "bls12-381";
  Random random(1);
  const Array x = random_words(field, {256}, random);
  const NttOptions options{.field = field.field(), .directions = Directions::forward};
  for (const Extents& strides : {Extents{1, 256}, Extents{4, -1}, Extents{5, 1}}) {
    Guarded cells(device(), x, Layout(x.type(), x.shape(), strides), 1);
    NttPlan(device(), cells.layout(), options).forward(cells.view(), cells.view());
    EXPECT_TRUE(identical(cells.read(), textbook_ntt(field, x, options))) << to_string(strides);
  }
}

}  // namespace
}  // namespace papilio::test
