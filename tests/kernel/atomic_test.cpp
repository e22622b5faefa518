// Atomics under contention: no update is lost, and what was sent before a release is there after an acquire.
#include <algorithm>
#include <span>

#include "support.hpp"

namespace papilio::kernel_test {
namespace {

template <class T>
T random_value() {
  if constexpr (k::detail::Integer<T>) {
    // Few bits are set or few are clear, so that `and` and `or` take many values to fill up.
    const u64 bit = u64{1} << random_below(8 * sizeof(T));
    return T(random_below(64) == 0 ? ~bit : bit);
  } else {
    const T special[] = {T{0}, -T{0}, std::numeric_limits<T>::quiet_NaN(),
                         std::numeric_limits<T>::denorm_min()};
    return random_below(4) == 0 ? special[random_below(4)] : T(i64(random_word()));
  }
}

template <class T>
Cells<T> initial_cells() {
  Cells<T> cells{};
  cells.least = cells.greatest = k::detail::Real<T> ? std::numeric_limits<T>::quiet_NaN() : T{8};
  cells.anded = T(-1);
  cells.rounded = 1;
  return cells;
}

template <class T>
void check_cells(std::span<const T> values, const Observed<T>* observed, const Cells<T>& cells) {
  const u64 count = values.size();
  Cells<T> expected = initial_cells<T>();
  std::vector<u64> given{0}, taken{bits_of(cells.exchanged)}, tickets;
  for (u64 i = 0; i < count; ++i) {
    expected.least = extreme<false>(expected.least, values[i]);
    expected.greatest = extreme<true>(expected.greatest, values[i]);
    if constexpr (k::detail::Integer<T>) {
      expected.anded &= values[i];
      expected.ored |= values[i];
      expected.xored ^= values[i];
    }
    given.push_back(bits_of(values[i]));
    taken.push_back(bits_of(observed[i].exchanged));
    for (const T ticket : observed[i].tickets) tickets.push_back(u64(ticket));
  }
  std::ranges::sort(given);
  std::ranges::sort(taken);
  std::ranges::sort(tickets);

  EXPECT_TRUE(cells.added == T(count * atomic_rounds));
  EXPECT_TRUE(tickets.back() == tickets.size() - 1 && std::ranges::adjacent_find(tickets) == tickets.end());
  EXPECT_TRUE(cells.subtracted == T(-3 * i64(count)));
  EXPECT_TRUE(cells.swapped == T(count));
  EXPECT_TRUE(given == taken);
  EXPECT_TRUE(identical(cells.least, expected.least));
  EXPECT_TRUE(identical(cells.greatest, expected.greatest));
  // Each thread stores before it loads, so none sees the cell's first zero.
  given.erase(given.begin());
  for (u64 i = 0; i < count; ++i) ASSERT_TRUE(std::ranges::binary_search(given, bits_of(observed[i].loaded)));
  EXPECT_EQ(cells.received, count * (count + 1) / 2);
  if constexpr (k::detail::Integer<T>) {
    EXPECT_TRUE(cells.anded == expected.anded && cells.ored == expected.ored &&
                cells.xored == expected.xored);
  } else {
    EXPECT_EQ(bits_of(cells.tiny), count);
    EXPECT_EQ(bits_of(cells.rounded), bits_of(T{1}) + count);
  }
}

template <class T>
void check_atomics() {
  constexpr i64 total = AtomicJob<T>::total;
  std::vector<T> values(total);
  std::ranges::generate(values, random_value<T>);
  const DeviceArray device_values(values);
  const DeviceArray device_cells(std::vector(pairing_count * total, initial_cells<T>()));
  const DeviceArray<Observed<T>> device_observed(pairing_count * total);
  run(AtomicJob<T>{device_values.data(), device_cells.data(), device_observed.data()},
      {total / atomic_threads});

  const auto cells = device_cells.read();
  const auto observed = device_observed.read();
  k::detail::static_for<pairing_count>([&]<int Pairing>(k::detail::Constant<Pairing>) {
    constexpr int scope = scope_number<T, Pairing>;
    SCOPED_TRACE(testing::Message() << "order " << Pairing << ", scope " << scope);
    for (i64 first = 0; first < total && !testing::Test::HasFailure(); first += contenders<scope>) {
      const i64 at = Pairing * total + first;
      check_cells<T>(std::span(values).subspan(first, contenders<scope>), &observed[at], cells[at]);
    }
  });
}

TEST(Atomic, Float) { check_atomics<float>(); }
TEST(Atomic, Double) { check_atomics<double>(); }
TEST(Atomic, Int32) { check_atomics<i32>(); }
TEST(Atomic, Uint32) { check_atomics<u32>(); }
TEST(Atomic, Int64) { check_atomics<i64>(); }
TEST(Atomic, Uint64) { check_atomics<u64>(); }

}  // namespace
}  // namespace papilio::kernel_test
