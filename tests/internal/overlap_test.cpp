// The tests of overlap, against lists of every byte.
#include "base/overlap.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <set>
#include <vector>

#include "base/bytes.hpp"
#include "base/numbers.hpp"

namespace papilio {
namespace {

/// The offset of each byte of each element from the first element's address.
std::vector<i64> bytes_in(const Layout& layout) {
  const i64 size = bytes_of(layout.type());
  std::vector<i64> offsets;
  for (i64 cell = 0; cell < layout.size(); ++cell) {
    i64 offset = 0;
    i64 rest = cell;
    for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
      offset += rest % layout.shape()[axis] * layout.strides()[axis] * size;
      rest /= layout.shape()[axis];
    }
    for (i64 byte = 0; byte < size; ++byte) offsets.push_back(offset + byte);
  }
  return offsets;
}

/// The tests compare addresses, and read nothing.
const void* address(i64 offset) {
  return reinterpret_cast<const void*>(power_of_two(46) + offset);  // NOLINT(performance-no-int-to-ptr)
}

class Overlap : public testing::Test {
 protected:
  i64 draw(i64 low, i64 high) { return std::uniform_int_distribution<i64>(low, high)(random_); }

  Layout draw_layout() {
    Extents shape;
    Extents strides;
    for (i64 rank = draw(0, 4); rank > 0; --rank) {
      shape.push_back(draw(1, 5));
      strides.push_back(draw(-24, 24));
    }
    return {std::array{Type::uint8, Type::int16, Type::float64}[draw(0, 2)], shape, strides};
  }

 private:
  std::mt19937_64 random_{std::mt19937_64::default_seed};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_F(Overlap, WithItselfIsExact) {
  for (int trial = 0; trial < 5000; ++trial) {
    const Layout layout = draw_layout();
    const std::vector<i64> bytes = bytes_in(layout);
    ASSERT_EQ(may_overlap_itself(layout), std::set(bytes.begin(), bytes.end()).size() < bytes.size())
        << trial;
  }
}

TEST_F(Overlap, OfTwoArraysIsExact) {
  for (int trial = 0; trial < 5000; ++trial) {
    const Layout a = draw_layout();
    const Layout b = draw_layout();
    const i64 distance = draw(-60, 60);
    const std::vector<i64> bytes = bytes_in(a);
    const std::set in_a(bytes.begin(), bytes.end());
    bool shared = false;
    for (const i64 byte : bytes_in(b)) shared = shared || in_a.contains(byte + distance);
    ASSERT_EQ(may_overlap(address(0), a, address(distance), b), shared) << trial;
  }
}

TEST_F(Overlap, InterleavedAxesAreApart) {
  EXPECT_FALSE(may_overlap_itself({Type::float32, {2, 3}, {3, 2}}));
  EXPECT_TRUE(may_overlap_itself({Type::float32, {3, 4}, {3, 2}}));
  EXPECT_FALSE(may_overlap_itself({Type::float32, {2, 1'000'000'000}, {3, 2}}));
}

TEST_F(Overlap, SlicesOfAHugeArrayAreDecided) {
  // x[::2, :3] and x[::3, 3:6] of an array with rows of 8 bytes.
  const Layout even_rows(Type::uint8, {3'000'000'000, 3}, {16, 1});
  const Layout third_rows(Type::uint8, {2'000'000'000, 3}, {24, 1});
  EXPECT_FALSE(may_overlap(address(0), even_rows, address(3), third_rows));
  EXPECT_TRUE(may_overlap(address(0), even_rows, address(2), third_rows));
}

TEST_F(Overlap, ASearchThatIsTooLongEndsOnTheSafeSide) {
  // These strides are coprime, and no less than the other axis's length, so no two cells meet.
  EXPECT_FALSE(may_overlap_itself({Type::uint8, {1000, 1000}, {1001, 1000}}));
  EXPECT_TRUE(may_overlap_itself({Type::uint8, {100'000'000, 100'000'000}, {100'000'001, 100'000'000}}));
}

}  // namespace
}  // namespace papilio
