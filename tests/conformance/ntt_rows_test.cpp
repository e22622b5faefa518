// Transforms and extensions of row-major matrices, as provers hold them, and of lists that mix widths of
// prime.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

/// On both sides of a vector's width, and of its multiples.
constexpr std::array<std::int64_t, 10> row_widths{2, 3, 4, 9, 16, 17, 23, 33, 100, 300};

class RowMajor : public Seeded {
 protected:
  /// A transform and an extension along axis 0. Each `variant` below 4 has another pair of orders.
  void check(std::int64_t rows, std::int64_t blowup, int variant) {
    const Array x = random_words(field, {rows, width}, random);
    const Placement placement{.row_gap = random.one_in(3) ? random.between(1, 5) : 0,
                              .misalignment = random.one_in(2) ? random.between(1, 15) : 0};
    const bool sampled = rows > 256;
    NttCall transform{.field = field, .axis = 0, .placement = placement};
    set_orders(transform, variant);
    draw_variant(transform, rows, random);
    EXPECT_TRUE(sampled ? transforms_at_samples(x, transform) : transforms(x, transform));

    using enum Coefficients;
    LdeCall extension{.field = field,
                      .blowup = blowup,
                      .axis = 0,
                      .coefficients = random.pick(std::array{unused, unused, given, written}),
                      .placement = placement};
    set_orders(extension, variant);
    EXPECT_TRUE(sampled ? extends_at_samples(x, extension) : extends(x, extension));
  }

  /// The greatest power of two from `low` to `high` that is at most `room`, or else `low`.
  static std::int64_t fitting(std::int64_t room, std::int64_t low, std::int64_t high) {
    return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::clamp(room, low, high)));
  }

  KnownField field = field_of_kind(GetParam());
  std::int64_t width = row_widths.at(GetParam() / kind_count);
  /// It takes every value modulo 4 in each field, and at each width.
  int first_variant = (GetParam() / kind_count) + (GetParam() % kind_count);
};

TEST_P(RowMajor, InOnePass) {
  for (int turn = 0; turn < trials(4); ++turn) {
    const std::int64_t blowup = 1 << ((turn + (GetParam() / kind_count)) % 4);
    check(fitting(affordable(field, 1 << 14, 1 << 12) / width / blowup, 4, 512), blowup,
          first_variant + turn);
  }
}

// Only narrow matrices can afford the most rows, the greatest blow-up and a second pair of orders.
TEST_P(RowMajor, InTwoPasses) {
  const std::int64_t cells = affordable(field, 1 << 17, 1 << 14);
  if (width << 11 > 5 * cells) PAPILIO_NEED_SLOW();
  for (int turn = 0; turn < trials(width <= 17 && !field.is_wide() ? 2 : 1); ++turn) {
    const std::int64_t rows = fitting(cells / 2 / width >> random.between(0, 1), 1 << 11, 1 << 14);
    const std::int64_t blowup = fitting(2 * cells / width / rows, 2, 8) >> (random.one_in(4) ? 1 : 0);
    check(rows, blowup, first_variant + (2 * turn));
  }
}
INSTANTIATE_TEST_SUITE_P(, RowMajor, testing::ValuesIn(some_of(kind_count* row_widths.size(), 10, 3)));

using InterleavedPrimes = Seeded;

TEST_P(InterleavedPrimes, AreTransformedAndExtended) {
  const KnownField& list = interleaved_list();
  const std::array shapes{Extents{list.count(), 64, 5}, Extents{list.count(), scaled(1 << 13, 1 << 10)}};
  const Array x = random_words(list, shapes.at(GetParam() / 4), random);
  NttCall transform{.field = list, .axis = 1};
  set_orders(transform, GetParam());
  draw_variant(transform, x.shape()[1], random);
  EXPECT_TRUE(transforms(x, transform));
  LdeCall extension{.field = list, .axis = 1, .coefficients = static_cast<Coefficients>(GetParam() % 3)};
  set_orders(extension, GetParam());
  EXPECT_TRUE(extends(x, extension));
}
INSTANTIATE_TEST_SUITE_P(, InterleavedPrimes, testing::ValuesIn(some_of(8, 3, 1)));

}  // namespace
}  // namespace papilio::test
