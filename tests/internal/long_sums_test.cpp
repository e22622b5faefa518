// Direct sums that a GPU cuts into several launches, between which they can be cancelled.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/checks.hpp"
#include "faults/idle_gpu.hpp"
#include "runtime/access.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

class LongSums : public testing::Test {
 protected:
  static constexpr i64 taps = 4096;

  void SetUp() override {
    PAPILIO_NEED_DEVICE(device_name());
    if (detail::Access::backend(device()).is_host()) GTEST_SKIP() << "a CPU has no launches";
  }

  static i64 processors() { return detail::Access::backend(device()).machine().processors; }
  /// The shape of a signal with this many cells of the valid result for each multiprocessor.
  static Extents shape_for(i64 cells) { return {cells * processors() + taps - 1}; }

  /// Returns the fractions that a whole run reports.
  static std::vector<double> expect_time_slices(const Array& a, const Array& b,
                                                ConvolutionOptions options = {}) {
    options.mode = Mode::valid;
    options.exact = true;
    options.method = ConvolutionMethod::transform;
    const Array expected = run_convolution(a, b, options, {.device = Device()});

    options.method = ConvolutionMethod::direct;
    const ConvolutionPlan plan(device(), a.layout(), b.layout(), options);
    const auto run = [&](const std::function<bool(double)>& progress) {
      Guarded out(device(), plan.result_layout());
      plan.run(a.view(), b.view(), out.view(), {.progress = progress});
      return out.read();
    };
    int calls = 0;
    EXPECT_TRUE(fails(ErrorCode::cancelled, {}, [&] { run([&](double) { return ++calls < 1; }); }));
    EXPECT_EQ(calls, 1);

    std::vector<double> fractions;
    const auto note = [&](double fraction) {
      fractions.push_back(fraction);
      return true;
    };
    EXPECT_TRUE(identical(run(note), expected));
    EXPECT_TRUE(std::ranges::is_sorted(fractions)) << testing::PrintToString(fractions);
    EXPECT_TRUE(std::ranges::all_of(fractions, [](double x) { return x > 0 && x <= 1; }));
    EXPECT_TRUE(std::ranges::any_of(fractions, [](double x) { return x < 1; }));
    return fractions;
  }

  Random random{1};
};

TEST_F(LongSums, OfTiles) {
  expect_time_slices(random.array(Type::int16, shape_for(scaled(200000, 60000))),
                     random.array(Type::int16, {taps}));
}

TEST_F(LongSums, OfCellsTooWideForDoubles) {
  expect_time_slices(random.array(Type::int64, shape_for(8000), 60), random.array(Type::int64, {taps}, 60),
                     {.dtype = Type::float64});
}

TEST_F(LongSums, OfUndecidedCells) {
  // An odd filter gives zero where the signal is even, at one cell in 16, and no estimate can tell.
  constexpr i64 period = 32;
  Array a = spread(random, Type::float32, shape_for(scaled(200000, 160000)), -60, 0);
  for (i64 index = 0; index < a.size(); ++index)
    a.set(index, a.at(std::min(index % period, period - 1 - index % period)));
  Array b = spread(random, Type::float32, {taps}, -60, 0);
  for (i64 index = 0; index < taps / 2; ++index) b.set(index, -b.at(taps - 1 - index));
  // The time slices of those cells report the same fraction.
  const std::vector<double> fractions = expect_time_slices(a, b);
  EXPECT_NE(std::ranges::adjacent_find(fractions), fractions.end());
}

TEST(StreamedSums, CanBeCancelledInsideTheirFirstChunks) {
  const Array a(Type::complex64, {1 << 22});
  const Array b(Type::complex64, {1 << 18});
  const ConvolutionPlan plan(
      IdleGpu::device(), a.layout(), b.layout(),
      {.mode = Mode::valid, .method = ConvolutionMethod::direct, .max_memory = a.bytes().size()});
  Guarded out(Device(), plan.result_layout());
  double reached = 0;
  const auto until_begun = [&](double fraction) { return (reached = fraction) == 0; };
  EXPECT_TRUE(fails(ErrorCode::cancelled, {},
                    [&] { plan.run(a.view(), b.view(), out.view(), {.progress = until_begun}); }));
  // The first chunks of all workers are an eighth of the work.
  EXPECT_LT(reached, 0.05);
}

}  // namespace
}  // namespace papilio::test
