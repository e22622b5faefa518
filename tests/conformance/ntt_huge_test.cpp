// The longest Goldilocks transform. Its 32 GiB pass through the host in chunks, on all its cores.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "conformance/field_checks.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

constexpr std::int64_t length = std::int64_t{1} << 32;
constexpr std::int64_t chunk_length = 1 << 20;
constexpr std::int64_t chunks = length / chunk_length;

void for_each_chunk(const std::function<void(std::int64_t)>& task) {
  std::atomic<std::int64_t> next = 0;
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::int64_t chunk = next++; chunk < chunks; chunk = next++) task(chunk);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

TEST(NttHuge, TwoToThe32PointsInPlace) {
  if (environment("PAPILIO_TEST_HUGE") != "1") GTEST_SKIP() << "takes 32 GiB: set PAPILIO_TEST_HUGE=1";
  // One value from each quarter of the result.
  constexpr std::array<std::int64_t, 4> positions{0x12345679, 0x7fffffff, 0x9e3779b9, length - 1};
  const auto point = [](std::int64_t position) {
    return goldilocks.power(goldilocks.root, bit_reversed(position, length));
  };
  Buffer<std::uint64_t> x(device(), {length});
  const auto part = [&](std::int64_t first, std::int64_t count) {
    return View<std::uint64_t>(x.data() + first, {count}, device());
  };

  // The chunks' values at z are the coefficients of a polynomial in z^chunk_length.
  std::vector partial(positions.size(), std::vector<std::uint64_t>(chunks));
  for_each_chunk([&](std::int64_t chunk) {
    const Array words = Random(chunk).array(Type::uint64, {chunk_length});
    copy(words.view(), part(chunk * chunk_length, chunk_length));
    for (std::size_t sample = 0; sample < positions.size(); ++sample) {
      partial[sample][chunk] = evaluate(goldilocks, words.words(), point(positions.at(sample)));
    }
  });

  NttPlan(device(), x.layout(), {.out_order = Order::bitrev, .directions = Directions::forward})
      .forward(x, x);

  for (std::size_t sample = 0; sample < positions.size(); ++sample) {
    const std::int64_t position = positions.at(sample);
    EXPECT_EQ(downloaded(part(position, 1)).words()[0],
              evaluate(goldilocks, partial[sample], goldilocks.power(point(position), chunk_length)))
        << "position " << position;
  }
  // The values sum to n times the first coefficient, which leaves no cell unread.
  std::vector<std::uint64_t> sums(chunks);
  for_each_chunk([&](std::int64_t chunk) {
    sums[chunk] = evaluate(goldilocks, downloaded(part(chunk * chunk_length, chunk_length)).words(), 1);
  });
  EXPECT_EQ(evaluate(goldilocks, sums, 1), goldilocks.multiply(length, Random(0).word()));
}

}  // namespace
}  // namespace papilio::test
