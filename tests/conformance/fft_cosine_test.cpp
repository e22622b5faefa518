// Cosine and sine transforms of every type, length and layout, against long double.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

constexpr std::array trig_kinds{FftKind::dct1, FftKind::dct2, FftKind::dct3, FftKind::dct4,
                                FftKind::dst1, FftKind::dst2, FftKind::dst3, FftKind::dst4};

FftCall random_trig_call(Random& random, FftKind kind, const Extents& axes) {
  FftCall call{.options = {.axes = axes,
                           .kind = kind,
                           .norm = random.pick(std::array{Norm::backward, Norm::ortho, Norm::forward})},
               .inverse = random.one_in(2),
               .in_place = random.one_in(3)};
  if (random.one_in(3)) call.options.orthogonalize = random.one_in(2);
  return call;
}

Type any_real_type(Random& random) { return random.one_in(2) ? Type::float32 : Type::float64; }

using CosineTransforms = testing::TestWithParam<FftKind>;

TEST_P(CosineTransforms, OfShortLinesAloneAndInBatches) {
  Random random(static_cast<int>(GetParam()));
  for (std::int64_t n = GetParam() == FftKind::dct1 ? 2 : 1; n <= 140; ++n) {
    // CUDA compiles a kernel for each.
    if (!device().is_cpu() && !slow_tests_wanted() && n != 2 && n != 15 && n != 16 && n != 74) continue;
    for (const auto& [shape, axis] : {std::pair<Extents, int>{{n}, 0}, {{19, n}, 1}, {{n, 21}, 0}}) {
      if (shape.size() > 1 && n > 40 && !random.one_in(3)) continue;
      EXPECT_TRUE(fft_holds(random.array(any_real_type(random), shape),
                            random_trig_call(random, GetParam(), {axis})));
    }
  }
}

TEST_P(CosineTransforms, OfLongLines) {
  Random random(static_cast<int>(GetParam()));
  // With these, type 1 has the core of the others.
  const int more = GetParam() == FftKind::dct1 ? 1 : GetParam() == FftKind::dst1 ? -1 : 0;
  for (const std::int64_t n : {1024, 3 * 2749, 9375, 2 * 4099, 1 << 16})
    EXPECT_TRUE(fft_holds(random.array(any_real_type(random), {n + more}),
                          random_trig_call(random, GetParam(), {0})));
}

TEST_P(CosineTransforms, OfAnyRankTypeShapeAndStrides) {
  for (int round = 0; round < (device().is_cpu() ? 30 : 2); ++round) {
    const std::uint64_t seed = static_cast<int>(GetParam()) * 100 + round;
    Random random(seed);
    const std::int64_t rank = random.between(2, 4);
    Extents shape;
    Extents axes;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      shape.push_back(random.between(2, 80 / rank / (rank - 1)));
      if (random.one_in(2) || (axes.empty() && axis + 1 == rank)) axes.push_back(axis);
    }
    const Type type =
        random.pick(std::array{Type::float32, Type::float64, Type::complex64, Type::complex128, Type::uint8});
    FftCall call = random_trig_call(random, GetParam(), axes);
    call.placement.seed = seed;
    call.in_place = call.in_place && type != Type::uint8;
    for (const std::int64_t axis : axes)
      call.options.shape.push_back(call.in_place || random.one_in(2) ? shape[axis]
                                                                     : random.between(2, 2 * shape[axis]));
    EXPECT_TRUE(fft_holds(random.array(type, shape, 20), call)) << "seed " << seed;
  }
}

TEST_P(CosineTransforms, GoWithAnyKindOnAnotherAxis) {
  Random random(static_cast<int>(GetParam()));
  for (const FftKind other : {FftKind::complex, FftKind::real_input, FftKind::real_output, FftKind::dst3}) {
    for (const Type type : {Type::float32, Type::complex128}) {
      if ((other == FftKind::real_input && type == Type::complex128) ||
          (!device().is_cpu() && !random.one_in(4)))
        continue;
      const Extents axes = random.one_in(2) ? Extents{1, 2} : Extents{2, 0};
      EXPECT_TRUE(
          fft_holds(random.array(type, {9, 20, 12}),
                    {.options = {.axes = axes, .kinds = {GetParam(), other}}, .inverse = random.one_in(2)}));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, CosineTransforms, testing::ValuesIn(trig_kinds),
                         [](const auto& test) { return std::to_string(test.index); });

TEST(CosineTransform, GivesAKnownSpectrum) {
  const Array spectrum = run_fft(Array::of(Type::int32, {4, 3, 5, 10}), {.options = {.kind = FftKind::dct1}});
  ASSERT_EQ(spectrum.layout(), Layout(Type::float64, {4}));
  const std::array expected{30.0, -8.0, 6.0, -2.0};
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(static_cast<double>(spectrum.at(k)), expected[k], 1e-14);
}

TEST(CosineTransform, HasBothDirectionsInOnePlan) {
  const Array x = Random(1).array(Type::float64, {24, 10});
  Buffer<double> resident(device(), x.shape());
  copy(x.view(), resident);
  const FftPlan plan(device(), x.layout(), {.kinds = {FftKind::dct2, FftKind::dst3}});
  plan.forward(resident, resident);
  plan.inverse(resident, resident);
  Array back(Type::float64, x.shape());
  copy(resident, back.view());
  for (std::int64_t index = 0; index < x.size(); ++index)
    EXPECT_LT(std::abs(back.at(index) - x.at(index)), 2e-15);
}

}  // namespace
}  // namespace papilio::test
