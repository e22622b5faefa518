// The library on a caller's own SYCL queue.
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <future>
#include <numeric>
#include <optional>
#include <sycl/sycl.hpp>

#include "papilio/papilio.hpp"

namespace papilio::test {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::uint64_t>;

constexpr std::int64_t length = 1 << 15;

Words counting() {
  Words words(length);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

class CallersQueue : public testing::Test {
 protected:
  CallersQueue() {
    NttPlan(Device(), layout).forward(View(input.data(), layout), View(expected.data(), layout));
    // The first launch of a kernel may wait for the device.
    plan->forward(in, out);
    device.synchronize();
  }

  /// Holds up all later work on the queue until `gate` is set.
  void block() {
    queue.submit([&](sycl::handler& handler) {
      handler.host_task([opened = gate.get_future().share()] { opened.wait_for(60s); });
    });
  }

  Device device = Device::open("sycl");
  sycl::queue queue{sycl::property::queue::in_order()};
  std::promise<void> gate;
  const Layout layout{Type::uint64, {length}};
  Words input = counting();
  Words expected = Words(length);
  Words result = Words(length);
  Buffer<std::uint64_t> in{device, {length}};
  Buffer<std::uint64_t> out{device, {length}};
  std::optional<NttPlan> plan{std::in_place, device, layout};
};

TEST_F(CallersQueue, ARunOnlyEnqueuesAndKeepsTheQueuesOrder) {
  block();
  queue.copy(input.data(), out.data(), length);
  const auto start = std::chrono::steady_clock::now();
  ASSERT_GT(plan->workspace_bytes(), 0U);
  plan->forward(out, out, {.stream = &queue});
  EXPECT_LT(std::chrono::steady_clock::now() - start, 50s);
  queue.copy(out.data(), result.data(), length);
  gate.set_value();
  device.synchronize(&queue);
  EXPECT_EQ(result, expected);
}

TEST_F(CallersQueue, OtherQueuesGoOnMeanwhileWithWorkspacesOfTheirOwn) {
  Words other(length);
  block();
  queue.copy(input.data(), out.data(), length);
  plan->forward(out, out, {.stream = &queue});
  sycl::queue second{sycl::property::queue::in_order()};
  second.copy(input.data(), in.data(), length);
  plan->forward(in, in, {.stream = &second});
  second.copy(in.data(), other.data(), length).wait();
  EXPECT_EQ(other, expected);
  EXPECT_FALSE(queue.ext_oneapi_empty());
  gate.set_value();
  queue.copy(out.data(), result.data(), length).wait();
  EXPECT_EQ(result, expected);
}

TEST_F(CallersQueue, ThreadsShareAPlanOnQueuesOfTheirOwn) {
  const auto work = [&] {
    sycl::queue own{sycl::property::queue::in_order()};
    Buffer<std::uint64_t> cells(device, {length});
    Words found(length);
    for (int round = 0; round < 20; ++round) {
      own.copy(input.data(), cells.data(), length);
      plan->forward(cells, cells, {.stream = &own});
    }
    own.copy(cells.data(), found.data(), length).wait();
    return found;
  };
  std::array<std::future<Words>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) EXPECT_EQ(thread.get(), expected);
}

TEST_F(CallersQueue, FreeingAPlanWaitsForItsWork) {
  block();
  queue.copy(input.data(), in.data(), length);
  plan->forward(in, out, {.stream = &queue});
  auto freed = std::async(std::launch::async, [&] { plan.reset(); });
  EXPECT_EQ(freed.wait_for(200ms), std::future_status::timeout);
  gate.set_value();
  freed.get();
  queue.copy(out.data(), result.data(), length).wait();
  EXPECT_EQ(result, expected);
}

TEST_F(CallersQueue, TakesTheCallersOwnMemory) {
  auto* const own = sycl::malloc_device<std::uint64_t>(length, queue);
  queue.copy(input.data(), own, length);
  plan->forward(View(own, layout, device), View(own, layout, device), {.stream = &queue});
  queue.copy(own, result.data(), length).wait();
  sycl::free(own, queue);
  EXPECT_EQ(result, expected);
}

TEST_F(CallersQueue, MustBeInOrderAndInTheDefaultContext) {
  const auto message_with = [&](sycl::queue wrong) {
    try {
      plan->forward(in, out, {.stream = &wrong});
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_NE(message_with(sycl::queue()).find("in_order"), std::string::npos);
  const sycl::device own = queue.get_device();
  EXPECT_NE(
      message_with(sycl::queue(sycl::context(own), own, sycl::property::queue::in_order())).find("context"),
      std::string::npos);
}

}  // namespace
}  // namespace papilio::test
