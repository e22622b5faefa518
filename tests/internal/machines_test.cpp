// Runs recipes that were planned for a smaller machine, so that short arrays take the paths of long ones.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"
#include "fft/planner.hpp"
#include "runtime/access.hpp"
#include "support/data_kinds.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

/// The device under test, with less cache and shared memory.
class Shrunk final : public detail::Backend {
 public:
  Shrunk(i64 near_bytes, i64 cache_bytes, bool other_primes) : machine_(real_.machine()) {
    // A CPU with fast doubles has no routines for the small primes.
    if (other_primes && !machine_.has_fma) machine_.has_fast_doubles = !machine_.has_fast_doubles;
    machine_.near_bytes = near_bytes;
    machine_.cache_bytes = cache_bytes;
  }

  [[nodiscard]] std::string name() const override { return real_.name(); }
  [[nodiscard]] std::string description() const override { return real_.description(); }
  [[nodiscard]] Machine machine() const override { return machine_; }
  [[nodiscard]] bool is_host() const override { return real_.is_host(); }
  [[nodiscard]] void* allocate(i64 bytes) const override { return real_.allocate(bytes); }
  void release(void* data) const noexcept override { real_.release(data); }
  void transfer(const void* from, void* to, i64 bytes, Stream stream) const override {
    real_.transfer(from, to, bytes, stream);
  }
  void copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const override {
    real_.copy(from, to, element_bytes, walk, stream);
  }
  void synchronize(Stream stream) const override { real_.synchronize(stream); }
  [[nodiscard]] const cpu::Processor* processor() const override { return real_.processor(); }
  [[nodiscard]] const launch::Driver* driver() const override { return real_.driver(); }

 private:
  const detail::Backend& real_ = detail::Access::backend(device());
  Machine machine_;
};

Placement on_shrunk(i64 near_bytes, i64 cache_bytes, bool other_primes = false) {
  return {.device = detail::Access::device(std::make_shared<Shrunk>(near_bytes, cache_bytes, other_primes))};
}

class OnTheDevice : public testing::Test {
 protected:
  void SetUp() override { PAPILIO_NEED_DEVICE(device_name()); }

  testing::AssertionResult convolves_by_tiles(Type type, const Extents& a, const Extents& b,
                                              const Placement& placement) {
    return convolves(
        random.array(type, a), random.array(type, b),
        {.modes = {Mode::full}, .methods = {ConvolutionMethod::transform}, .placement = placement});
  }

  Random random{1};
};

/// The parameter is the kibibytes of shared memory, or of L1.
class SmallMachines : public OnTheDevice, public testing::WithParamInterface<int> {
 protected:
  static Placement small() { return on_shrunk(i64{GetParam()} << 10, i64{GetParam()} << 11); }
};

TEST_P(SmallMachines, TransformInSeveralPasses) {
  for (const auto& [shape, axis] :
       {std::pair<Extents, int>{{1 << 13}, 0}, {{3, 1 << 17}, 1}, {{1 << 13, 9}, 0}}) {
    const Array x = random.array(Type::uint64, shape);
    for (const Order in : {Order::natural, Order::bitrev}) {
      for (const Order out : {Order::natural, Order::bitrev}) {
        EXPECT_TRUE(transforms(
            x, {.axis = axis, .in_order = in, .out_order = out, .inverse = in == out, .placement = small()}));
      }
    }
  }
}

TEST_P(SmallMachines, TransformCosetsOfEachKindOfFieldInSeveralPasses) {
  for (const int index : some_of(8 * kind_count, 6, 3)) {
    NttCall call{.field = field_of_kind(index), .axis = 0, .placement = small()};
    const bool matrix = index / kind_count % 2 == 1;
    const std::int64_t length =
        affordable(call.field, matrix ? 1 << 13 : 1 << 16, matrix ? 1 << 11 : 1 << 14);
    const Array x = random_words(call.field, matrix ? Extents{length, 9} : Extents{length}, random);
    set_orders(call, index / kind_count / 2);
    draw_variant(call, length, random);
    EXPECT_TRUE(transforms_at_samples(x, call));
  }
}

TEST_P(SmallMachines, ExtendAndMultiplyInSeveralPasses) {
  for (const int index : some_of(4 * kind_count, 2, 1)) {
    LdeCall call{.field = field_of_kind(index), .blowup = 2 << (index % 2), .axis = 0, .placement = small()};
    set_orders(call, index / kind_count);
    const std::int64_t length = affordable(call.field, 1 << 13, 1 << 12);
    EXPECT_TRUE(extends(random_words(call.field, {length, random.between(1, 3)}, random), call));
    const Array a = random_words(call.field, {length - 1}, random);
    EXPECT_TRUE(multiplies(a, a, {.modulus = call.field, .placement = small()}));
  }
}

TEST_P(SmallMachines, ConvolveInSeveralPassesAndRounds) {
  for (const Type type : float_types) {
    EXPECT_TRUE(convolves_by_tiles(type, {300, 310}, {9, 12}, small()));
    EXPECT_TRUE(convolves_by_tiles(type, {300, 310}, {60, 70}, small()));
    EXPECT_TRUE(convolves_by_tiles(type, {70000}, {9000}, small()));
  }
}

/// The transform and the repair both take two passes, and leave out strips of zeros.
TEST_P(SmallMachines, ConvolveLargeTilesOfEachKind) {
  ConvolutionSweep sweep{.methods = {ConvolutionMethod::transform}, .samples = 300, .placement = small()};
  for (const Type type : {Type::float32, Type::complex128}) {
    Array a = random.array(type, {20, 30, 41});
    const Array b = random.array(type, {21, 18, 19});
    for (const bool prepared : {false, true}) {
      sweep.prepared = prepared;
      sweep.options.boundary = prepared ? Boundary::mirror : Boundary::zero;
      EXPECT_TRUE(convolves(a, b, sweep));
    }
    a.set_complex(5000, nan);
    sweep.options.boundary = Boundary::zero;
    EXPECT_TRUE(convolves(a, b, sweep));
  }
  sweep.options.axes = {0};
  sweep.prepared = false;
  for (const i64 kernels : {1, 37})
    EXPECT_TRUE(convolves(random.array(Type::float64, {900, 37}), random.array(Type::float64, {800, kernels}),
                          sweep));
}

/// The smaller machine has the primes that the device does not take by itself.
TEST_P(SmallMachines, ConvolveExactlyInSeveralPasses) {
  const Placement placement = on_shrunk(i64{GetParam()} << 10, i64{GetParam()} << 11, GetParam() < 32);
  for (const Type type : {Type::int32, Type::float32, Type::float64, Type::complex128}) {
    const auto draw = [&](const Extents& shape) {
      return type == Type::int32 ? random.array(type, shape, 22) : spread(random, type, shape, -100, 20);
    };
    const ConvolutionSweep sweep{.modes = {Mode::full},
                                 .methods = {ConvolutionMethod::automatic, ConvolutionMethod::transform},
                                 .options = {.exact = true},
                                 .samples = 100,
                                 .placement = placement};
    EXPECT_TRUE(convolves(draw({100, 110}), draw({60, 70}), sweep));
  }
}

/// Where blocks may wait for each other, these arrays are long enough to chain two passes.
TEST_P(SmallMachines, TransformArraysThatOutgrowTheCache) {
  if (device_name().starts_with("sycl")) GTEST_SKIP() << "SYCL chains no passes, and takes long over these";
  const Placement placement = on_shrunk(i64{GetParam()} << 10, 4 << 20);
  for (const Extents& shape : {Extents{9, 1 << 16}, {67, 1 << 13}, {1 << 21}}) {
    const Array x = random.array(Type::uint64, shape);
    for (const Order in : {Order::natural, Order::bitrev}) {
      for (const Order out : {Order::natural, Order::bitrev}) {
        EXPECT_TRUE(transforms(x, {.in_order = in,
                                   .out_order = out,
                                   .inverse = in == out,
                                   .in_place = in != out,
                                   .placement = placement}));
      }
    }
  }
}

TEST_P(SmallMachines, TakeFourierTransformsInSeveralPasses) {
  using enum FftKind;
  struct Case {
    Type type;
    Extents shape;
    FftKind kind = complex;
  };
  for (const auto& [type, shape, kind] : {Case{Type::complex128, {1 << 12, 1}},
                                          {Type::complex64, {1 << 13, 3}},
                                          {Type::complex64, {3 * 5 * 7 * 64, 1}},
                                          {Type::complex128, {scaled(1 << 18, 1 << 15), 1}},
                                          {Type::complex128, {scaled(59049, 6561), 1}},
                                          {Type::complex64, {2003, 9}},
                                          {Type::float32, {12000, 2}, real_input},
                                          {Type::float64, {2 * 3001, 1}, real_input},
                                          {Type::float32, {3001, 2}, real_input},
                                          {Type::float32, {12000, 1}, dct2},
                                          {Type::float64, {6000, 2}, dst3},
                                          {Type::float32, {12000, 1}, dct4},
                                          {Type::complex128, {3001, 1}, real_output}}) {
    const Array x = random.array(type, shape);
    FftCall call{.options = {.axes = {0}, .kind = kind}, .inverse = random.one_in(2), .placement = small()};
    const FftReference expected = fft_reference(x, call.options, call.inverse);
    EXPECT_TRUE(fft_holds(x, expected, call));
    call.in_place = kind == complex || kind >= dct1;
    EXPECT_TRUE(fft_holds(x, expected, call));
    call.placement.seed = random.word();
    EXPECT_TRUE(fft_holds(x, expected, call));
  }
}

TEST_P(SmallMachines, ChainFourierPassesOverLinesAndPlanes) {
  if (!device_name().starts_with("cuda")) GTEST_SKIP() << "only CUDA chains passes";
  const Placement placement = on_shrunk(i64{GetParam()} << 10, 2 << 20);
  for (const auto& [shape, axes] : {std::pair<Extents, Extents>{{40, 1 << 13}, {1}},
                                    {{3, 11, 15000}, {2}},
                                    {{33, 100, 120}, {1, 2}},
                                    {{80, 64, 64}, {0, 1, 2}}}) {
    const Array x = random.array(Type::complex64, shape);
    FftCall call{.options = {.axes = axes}, .placement = placement};
    EXPECT_NE(FftPlan(placement.device, x.layout(), call.options).describe().find("chained"),
              std::string::npos);
    const FftReference expected = fft_reference(x, call.options, false);
    EXPECT_TRUE(fft_holds(x, expected, call));
    call.in_place = true;
    call.placement.seed = random.word();
    EXPECT_TRUE(fft_holds(x, expected, call));
  }
  EXPECT_TRUE(fft_holds(random.array(Type::float64, {70, 64, 100}),
                        {.options = {.axes = {1, 2}, .kind = FftKind::real_input}, .placement = placement}));
}

INSTANTIATE_TEST_SUITE_P(Kibibytes, SmallMachines, testing::Values(20, 48));

TEST(VectorPlans, ChainThePlanesOfACubeAtEveryWidth) {
  for (const int vector_bytes : {16, 32, 64}) {
    const Machine machine{.vector_bytes = vector_bytes,
                          .has_fft_vectors = true,
                          .near_bytes = 48 << 10,
                          .cache_bytes = 2 << 20};
    for (const Type type : {Type::complex64, Type::complex128}) {
      const Layout volume(type, {128, 128, 128});
      EXPECT_TRUE(fft_planner::plan(volume, {volume, {}}, machine).stages[0].chained) << vector_bytes;
    }
  }
}

/// Few and short enough for the device sanitizers.
using EachKindOfKernel = OnTheDevice;

TEST_F(EachKindOfKernel, Transforms) {
  const Placement gpu = on_shrunk(48 << 10, 1 << 20);
  EXPECT_TRUE(transforms(random.array(Type::uint64, {1 << 13}), {.placement = gpu}));
  EXPECT_TRUE(transforms(random.array(Type::int32, {3, 64}), {.in_order = Order::bitrev, .placement = gpu}));
}

TEST_F(EachKindOfKernel, ExtendsAndMultiplies) {
  const Placement gpu = on_shrunk(48 << 10, 1 << 20);
  EXPECT_TRUE(
      extends(random.array(Type::uint32, {64, 3}), {.field = "babybear", .axis = 0, .placement = gpu}));
  const Array a = random.array(Type::int64, {50});
  EXPECT_TRUE(multiplies(a, a, {.modulus = KnownField::modulo(two_to(64)), .placement = gpu}));
}

TEST_F(EachKindOfKernel, TakesFourierTransforms) {
  const Placement gpu = on_shrunk(20 << 10, 1 << 20);
  EXPECT_TRUE(fft_holds(random.array(Type::complex64, {2400}), {.placement = gpu}));
  EXPECT_TRUE(fft_holds(random.array(Type::float32, {4800}), {.placement = gpu}));
  EXPECT_TRUE(fft_holds(random.array(Type::float32, {9, 6, 8}),
                        {.options = {.axes = {1, 2}, .kind = FftKind::dct3}, .placement = gpu}));
  EXPECT_TRUE(fft_holds(random.array(Type::float32, {37, 60}),
                        {.options = {.kind = FftKind::real_input}, .placement = gpu}));
}

TEST_F(EachKindOfKernel, Convolves) {
  Placement gpu = on_shrunk(48 << 10, 1 << 20);
  EXPECT_TRUE(convolves_by_tiles(Type::float32, {70, 80}, {9, 12}, gpu));
  EXPECT_TRUE(convolves_by_tiles(Type::float64, {3000}, {2500}, gpu));

  Array with_nan = random.array(Type::float32, {2000});
  with_nan.set(700, nan);
  gpu.seed = 1;
  EXPECT_TRUE(
      convolves(with_nan, random.array(Type::float32, {9}), {.modes = {Mode::same}, .placement = gpu}));
  EXPECT_TRUE(convolves(
      random.array(Type::float32, {3, 40, 130}), random.array(Type::float32, {2, 3, 3}),
      {.methods = {ConvolutionMethod::direct}, .options = {.boundary = Boundary::wrap}, .placement = gpu}));
}

TEST_F(EachKindOfKernel, ConvolvesExactly) {
  const Placement gpu = on_shrunk(48 << 10, 1 << 20);
  Array with_nan = spread(random, Type::float32, {1500}, -60, 0);
  with_nan.set(700, nan);
  EXPECT_TRUE(
      convolves(with_nan, spread(random, Type::float32, {90}, -60, 0),
                {.modes = {Mode::same}, .options = {.exact = true}, .samples = 100, .placement = gpu}));
  for (const int bits : {8, 64}) {  // The second overflows.
    EXPECT_TRUE(convolves(random.array(Type::int64, {20, 30}, bits), random.array(Type::int64, {3, 4}, bits),
                          {.modes = {Mode::full}, .placement = gpu}));
  }
}

}  // namespace
}  // namespace papilio::test
