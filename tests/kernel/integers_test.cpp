// High products and changes of width, against 128-bit integers on the host.
#include <algorithm>
#include <cstring>

#include "support.hpp"

namespace papilio::kernel_test {
namespace {

template <class T>
std::vector<Row<T>> rows_with_edges(int count) {
  using Limits = std::numeric_limits<T>;
  const T edges[] = {0, 1, T(-1), Limits::min(), Limits::max()};
  std::vector<Row<T>> rows(count);
  for (Row<T>& row : rows)
    std::ranges::generate(row.cell,
                          [&] { return random_below(3) == 0 ? edges[random_below(5)] : T(random_word()); });
  return rows;
}

template <class T>
T high_word(T a, T b) {
  __extension__ using Wide = unsigned __int128;
  return T(Wide(a) * Wide(b) >> 8 * sizeof(T));
}

template <class Narrow>
Narrow narrow_at(const void* row, int index) {
  Narrow x;
  std::memcpy(&x, static_cast<const Narrow*>(row) + index, sizeof x);
  return x;
}

template <class T>
class Integers : public testing::Test {};
using IntegerTypes = testing::Types<i32, u32, i64, u64>;
TYPED_TEST_SUITE(Integers, IntegerTypes);

TYPED_TEST(Integers, MultiplyAndChangeWidthAsTheirLanesDo) {
  using T = TypeParam;
  constexpr int count = 4 * IntegerJob<T>::threads;
  const auto a = rows_with_edges<T>(count);
  const auto b = rows_with_edges<T>(count);
  const DeviceArray on_a(a);
  const DeviceArray on_b(b);
  const DeviceArray<IntegerResults<T>> results(2 * count);
  run(IntegerJob<T>{on_a.data(), on_b.data(), results.data()}, {4});
  int index = 0;
  for (const IntegerResults<T>& out : results.read()) {
    const T* const x = a[index / 2].cell;
    const T* const y = b[index++ / 2].cell;
    ASSERT_GE(out.lanes, 2);
    ASSERT_EQ(out.lone_high.cell[0], high_word(x[0], y[0]));
    for (int i = 0; i < out.lanes; ++i) {
      using Other = std::remove_cvref_t<decltype(out.converted.cell[0])>;
      ASSERT_EQ(out.high.cell[i], high_word(x[i], y[i]));
      ASSERT_EQ(out.from_bytes.cell[i], T(narrow_at<signed char>(x, i + 1)));
      ASSERT_EQ(out.from_shorts.cell[i], T(narrow_at<unsigned short>(x, i + 1)));
      ASSERT_EQ(out.converted.cell[i], Other(x[i]));
      if constexpr (sizeof(T) == 8) {
        ASSERT_EQ(out.converted.cell[out.lanes + i], Other(y[i]));
      }
    }
  }
}

}  // namespace
}  // namespace papilio::kernel_test
