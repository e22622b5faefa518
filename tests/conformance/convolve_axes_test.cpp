// Convolution along some axes, while the others broadcast.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

using enum Type;

struct Batch {
  const char* name;
  Type type;
  Extents a;
  Extents b;
  Extents axes;
};

const std::array batches{
    Batch{"Rows", float32, {9, 2100}, {1, 40}, {1}},
    Batch{"ShortRows", float64, {301, 24}, {1, 7}, {-1}},
    Batch{"Columns", float32, {1300, 37}, {40, 1}, {0}},
    Batch{"ColourImage", float32, {100, 130, 3}, {9, 12, 1}, {0, 1}},
    Batch{"Planes", float64, {5, 60, 70}, {1, 9, 12}, {2, 1}},
    Batch{"AKernelForEachRow", float32, {7, 2100}, {7, 70}, {1}},
    Batch{"AKernelForEachColour", complex64, {60, 70, 3}, {7, 5, 3}, {0, 1}},
    Batch{"EachImageWithEachKernel", float32, {3, 1, 50, 60}, {1, 4, 9, 8}, {2, 3}},
    Batch{"BetweenConvolvedAxes", float16, {40, 5, 50}, {6, 1, 7}, {0, 2}},
    Batch{"PairsOfLongRows", float64, {3, 3000}, {3, 3300}, {1}},
};

class ConvolveBatches : public testing::TestWithParam<int> {
 protected:
  /// The cell's place on the first axis that is not convolved.
  [[nodiscard]] std::int64_t item_of(std::int64_t index, const Array& array) const {
    return index / array.layout().strides()[batch_axis] % array.shape()[batch_axis];
  }

  [[nodiscard]] Array without_item(Array array, std::int64_t item) const {
    for (std::int64_t index = 0; index < array.size(); ++index) {
      if (item_of(index, array) == item) array.set_complex(index, 0);
    }
    return array;
  }

  [[nodiscard]] std::size_t first_batch_axis() const {
    const std::vector<std::size_t> convolved = convolved_axes(batch.axes, batch.a.size());
    std::size_t axis = 0;
    while (std::ranges::count(convolved, axis) > 0) ++axis;
    return axis;
  }

  const Batch& batch = batches.at(GetParam());
  std::size_t batch_axis = first_batch_axis();
  Random random{static_cast<std::uint64_t>(GetParam())};
  Array a = random.array(batch.type, batch.a);
  Array b = random.array(batch.type, batch.b);
};

TEST_P(ConvolveBatches, AreEachWithinTheirOwnBound) {
  for (std::int64_t index = 0; index < a.size(); ++index) {
    if (item_of(index, a) % 2 == 1) a.set_complex(index, a.complex_at(index) * epsilon(batch.type));
  }
  const ConvolutionOptions options{.mode = every_mode.at(GetParam() % 3), .axes = batch.axes};
  EXPECT_TRUE(convolves(a, b, {.options = options, .prepared = GetParam() % 2 == 1}));
}

TEST_P(ConvolveBatches, DoNotMix) {
  for (const ConvolutionMethod method : forced_methods) {
    const ConvolutionOptions options{.axes = batch.axes, .method = method};
    const Array others = without_item(run_convolution(a, b, options), 1);
    for (const Real factor : {nan, highest(batch.type)}) {
      Array spoilt = a;
      for (std::int64_t index = 0; index < a.size(); ++index) {
        if (item_of(index, a) == 1) spoilt.set_complex(index, a.complex_at(index) * factor);
      }
      EXPECT_TRUE(identical(without_item(run_convolution(spoilt, b, options), 1), others))
          << to_string(options) << ", with an item times " << factor;
    }
  }
}
INSTANTIATE_TEST_SUITE_P(, ConvolveBatches, testing::ValuesIn(some_of(batches.size(), batches.size(), 4)),
                         [](const auto& test) { return batches.at(test.param).name; });

TEST(ConvolveAxes, ANonFiniteKernelSpoilsOnlyItsOwnItem) {
  Random random(1);
  Array b = random.array(float32, {4, 70});
  b.set(75, nan);
  b.set(200, infinity);
  EXPECT_TRUE(convolves(random.array(float32, {1, 2100}), b, {.options = {.axes = {1}}}));
}

TEST(ConvolveAxes, AnEmptyBatchOrWindowGivesAnEmptyResult) {
  const Array b = Random(2).array(float32, {1, 5});
  EXPECT_TRUE(convolves(Array(float32, {0, 20}), b, {.modes = every_mode, .options = {.axes = {1}}}));
  EXPECT_TRUE(convolves(b, Array(float32, {0, 20}), {.options = {.axes = {1}}, .prepared = true}));
  EXPECT_TRUE(convolves(b, b, {.options = {.window = {{}, {50, 60}}}}));
}

TEST(ConvolveAxes, ValidLooksAtTheConvolvedAxesAlone) {
  Random random(3);
  EXPECT_TRUE(convolves(random.array(float64, {1, 30}), random.array(float64, {4, 7}),
                        {.options = {.mode = Mode::valid, .axes = {1}}}));
}

}  // namespace
}  // namespace papilio::test
