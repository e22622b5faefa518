// Packets against the same work done one lane at a time on the host.
#include <algorithm>
#include <functional>

#include "support.hpp"

namespace papilio::kernel_test {
namespace {

/// Ties, signed zeros, infinities, NaN and the ends of the integers, among ordinary values.
template <class T>
T random_lane() {
  using Format = k::detail::Format<T>;
  const u64 edges[] = {0, 1, Format::sign, Format::sign - 1U, ~u64{0}, Format::infinity};
  if (random_below(16) == 0) return from_bits<T>(edges[random_below(6)]);
  if (random_below(2) == 0) return T(random_below(5) - 2);
  if constexpr (k::detail::Integer<T>) return from_bits<T>(random_word());
  return T(double(i64(random_word())) * 0x1p-62);
}

template <class T>
std::vector<Row<T>> random_rows(int count) {
  std::vector<Row<T>> rows(count);
  for (Row<T>& row : rows) std::ranges::generate(row.cell, random_lane<T>);
  return rows;
}

/// Compares a result with a formula, and checks that the rest of its row was left alone.
template <class T>
void expect_row(const char* name, const Row<T>& row, int lanes, const std::function<T(int)>& formula,
                int first = 0, int stride = 1) {
  Row<T> expected;
  std::ranges::fill(expected.cell, from_bits<T>(0x0101010101010101 * DeviceArray<T>::untouched));
  for (int i = 0; i < lanes; ++i) expected.cell[first + i * stride] = formula(i);
  for (int i = 0; i < row_length; ++i) {
    if (identical(row.cell[i], expected.cell[i])) continue;
    FAIL() << name << ", cell " << i << ": " << std::hex << bits_of(row.cell[i]) << " should be "
           << bits_of(expected.cell[i]);
  }
}
#define EXPECT_ROW(field, formula) \
  expect_row<T>(#field, out.field, out.lanes, [&](int i) { return T(formula); })

template <class T>
T tree(const T* lanes, int count, T (*operation)(T, T)) {
  if (count == 1) return *lanes;
  return operation(tree(lanes, count / 2, operation), tree(lanes + count / 2, count / 2, operation));
}

template <class T>
void check_moves(const T* a, int count, const PacketResults<T>& out) {
  EXPECT_ROW(aligned, a[i]);
  EXPECT_ROW(read_only, a[i]);
  EXPECT_ROW(loaded_part, i < count ? a[i + 1] : T(0));
  EXPECT_ROW(through_shared, i < count ? a[i] : T(7));
  EXPECT_ROW(through_private, i < count ? a[i] : T(7));
  EXPECT_ROW(iota, count + 1 + i);
  EXPECT_ROW(duplicated, a[1 + i / 2]);
  EXPECT_ROW(gathered, a[row_length - 1 - 3 * i]);
  for (int row = 0; row < out.lanes; ++row) EXPECT_ROW(transposed[row], a[3 * i + row]);
  expect_row<T>("broadcast", out.broadcast, out.lanes, [&](int) { return a[3]; });
  expect_row<T>("unaligned", out.unaligned, out.lanes, [&](int i) { return a[i + 1]; }, 1);
  expect_row<T>("stored_part", out.stored_part, std::min(count, out.lanes), [&](int i) { return a[i]; }, 1);
  expect_row<T>("scattered", out.scattered, out.lanes, [&](int i) { return a[i]; }, 1, 3);
}

template <class T>
T fused(T a, T b, T c) {
  if constexpr (k::detail::Real<T>) return std::fma(a, b, c);
  return T(exact(a) * exact(b) + exact(c));
}

template <class T>
void check_arithmetic(const T* a, const T* b, const T* c, const PacketResults<T>& out) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, k::detail::Bits<T>, T>;
  EXPECT_ROW(negated, -Wrapping(a[i]));
  EXPECT_ROW(sum, Wrapping(a[i]) + b[i]);
  EXPECT_ROW(difference, Wrapping(a[i]) - b[i]);
  EXPECT_ROW(product, Wrapping(a[i]) * b[i]);
  EXPECT_ROW(min, std::min(a[i], b[i]));
  EXPECT_ROW(max, std::max(a[i], b[i]));
  if constexpr (k::detail::Floating<T>) {
    EXPECT_ROW(absolute, std::fabs(exact(a[i])));
    EXPECT_ROW(quotient, exact(a[i]) / exact(b[i]));
    EXPECT_ROW(root, std::sqrt(exact(a[i])));
    EXPECT_ROW(fused, fused(a[i], b[i], c[i]));
    const auto either_way = [](T result, T x, T y, T z) {
      return identical(result, x * y + z) ? result : fused(x, y, z);
    };
    EXPECT_ROW(mul_add, either_way(out.mul_add.cell[i], a[i], b[i], c[i]));
    EXPECT_ROW(neg_mul_add, either_way(out.neg_mul_add.cell[i], -a[i], b[i], c[i]));
  } else {
    EXPECT_ROW(absolute, a[i] > 0 || std::is_unsigned_v<T> ? Wrapping(a[i]) : -Wrapping(a[i]));
    EXPECT_ROW(bit_and, a[i] & b[i]);
    EXPECT_ROW(bit_or, a[i] | b[i]);
    EXPECT_ROW(bit_xor, a[i] ^ b[i]);
    EXPECT_ROW(shifted_left, a[i] << 5);
    EXPECT_ROW(shifted_right, a[i] >> 5);
  }

  const auto across = [&](T result, T (*operation)(T, T)) {
    return identical(result, tree(a, out.lanes, operation));
  };
  EXPECT_TRUE(identical(out.first, a[0]));
  EXPECT_TRUE(across(out.lane_sum, [](T x, T y) { return T(Wrapping(x) + y); }));
  EXPECT_TRUE(across(out.lane_product, [](T x, T y) { return T(Wrapping(x) * y); }));
  EXPECT_TRUE(across(out.lane_difference, [](T x, T y) { return T(Wrapping(x) - y); }));
  EXPECT_TRUE(across(out.lane_min, extreme<false, T>));
  EXPECT_TRUE(across(out.lane_max, extreme<true, T>));
}

template <class T>
void check_masks(const T* a, const T* b, const T* c, const PacketResults<T>& out) {
  EXPECT_ROW(equal, int{a[i] == b[i]});
  EXPECT_ROW(unequal, int{a[i] != b[i]});
  EXPECT_ROW(less, int{a[i] < b[i]});
  EXPECT_ROW(less_equal, int{a[i] <= b[i]});
  EXPECT_ROW(greater, int{a[i] > b[i]});
  EXPECT_ROW(greater_equal, int{a[i] >= b[i]});
  EXPECT_ROW(both, int{a[i] < b[i] && a[i] < c[i]});
  EXPECT_ROW(either, int{a[i] < b[i] || a[i] < c[i]});
  EXPECT_ROW(neither, int{!(a[i] < b[i] || a[i] < c[i])});
  int less = 0;
  for (int i = 0; i < out.lanes; ++i) less += a[i] < b[i];
  EXPECT_TRUE(out.any_less == (less > 0) && out.all_less == (less == out.lanes));
}

template <class T>
void check_packets() {
  constexpr int groups = 8;
  constexpr int count = groups * PacketJob<T>::threads;
  auto a = random_rows<T>(count);
  auto b = random_rows<T>(count);
  const auto c = random_rows<T>(count);
  // Masks with every lane on, and with none.
  for (const int row : {0, 1}) {
    std::ranges::fill(a[row].cell, T(1));
    std::ranges::fill(b[row].cell, T(2 - row));
  }
  const DeviceArray device_a(a), device_b(b), device_c(c);
  const DeviceArray<PacketResults<T>> results(2 * count);
  run(PacketJob<T>{device_a.data(), device_b.data(), device_c.data(), results.data()}, {groups});

  const auto outputs = results.read();
  for (int i = 0; i < 2 * count && !testing::Test::HasFailure(); ++i) {
    const PacketResults<T>& out = outputs[i];
    const int row = i / 2;
    SCOPED_TRACE(testing::Message() << "row " << row << " in " << out.lanes << " lanes");
    ASSERT_TRUE(out.lanes >= 2 && out.lanes <= 16);
    check_moves(a[row].cell, row % (out.lanes + 3) - 1, out);
    check_arithmetic(a[row].cell, b[row].cell, c[row].cell, out);
    check_masks(a[row].cell, b[row].cell, c[row].cell, out);
  }
}

TEST(Packet, Half) { check_packets<Half>(); }
TEST(Packet, Float) { check_packets<float>(); }
TEST(Packet, Double) { check_packets<double>(); }
TEST(Packet, Int32) { check_packets<i32>(); }
TEST(Packet, Uint32) { check_packets<u32>(); }
TEST(Packet, Int64) { check_packets<i64>(); }
TEST(Packet, Uint64) { check_packets<u64>(); }

}  // namespace
}  // namespace papilio::kernel_test
