// Short runs that reach every kind of kernel: that each is right, and fails cleanly for lack of memory.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "conformance/field_checks.hpp"
#include "conformance/filter_checks.hpp"
#include "conformance/stage.hpp"
#include "internal/recording_driver.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;

using Check = std::function<testing::AssertionResult(Random&, const Placement&)>;

/// A checked run that is short enough for the device sanitizers, and the kinds of kernel that it is there
/// for.
struct Problem {
  std::string name;
  std::set<gpu::Kind> kinds;
  Check check;
  bool has_fast_doubles = true;

  testing::AssertionResult run_on(SmallGpu& gpu) const {
    Random random(1);
    return outcome_of([&] { return check(random, {.device = device_of(gpu)}); });
  }
};

void PrintTo(const Problem& problem, std::ostream* stream) { *stream << problem.name; }

/// Enough lines of 2^13 points to outgrow a SmallGpu's cache, where that chains two passes.
i64 lines_to_chain(const Placement& on) {
  return detail::Access::backend(on.device).machine().blocks_progress ? 17 : 1;
}

/// The index is that of field_of_kind.
Check ntt_in_kind(int index) {
  return [=](Random& random, const Placement& on) {
    const KnownField& field = field_of_kind(index);
    return transforms(random_words(field, {2, 512}, random), {.field = field, .placement = on});
  };
}

Check inverse_in(const KnownField& field) {
  return [=](Random& random, const Placement& on) {
    const Array words = random_words(field, {50}, random);
    const Array a = exact_mul_add(field, words, words, words);
    Guarded cells(on.device, a, a.layout(), 0);
    for (int turn = 0; turn < 2; ++turn) field.field().inv(on.device, cells.view(), cells.view());
    return identical(cells.read(), a);
  };
}

Check mul_add_in(const KnownField& field) {
  return [=](Random& random, const Placement& on) {
    const Array words = random_words(field, {300}, random);
    const Array a = exact_mul_add(field, words, words, words);
    Guarded in(on.device, a, a.layout(), 0);
    Guarded out(on.device, a.layout(), 0);
    field.field().mul_add(on.device, in.view(), in.view(), in.view(), out.view());
    return identical(out.read(), exact_mul_add(field, a, a, a));
  };
}

Check convolution_of(Type type, const Extents& a, const Extents& b, ConvolutionMethod method,
                     bool exact = false) {
  return [=](Random& random, const Placement& on) {
    return convolves(random.array(type, a), random.array(type, b),
                     {.methods = {method}, .options = {.exact = exact}, .samples = 100, .placement = on});
  };
}

/// Multiplies a row of cells by its scaled conjugate, in reverse, and finds the Magnitudes of the products.
template <class Real>
testing::AssertionResult maps_cells(Random& /*random*/, const Placement& on) {
  using Point = std::complex<Real>;
  constexpr i64 count = 300;
  constexpr Type type = type_of<Point>;
  const launch::Driver& driver = *detail::Access::backend(on.device).driver();
  // A driver that only records fails at the first launch, so the last kernel is loaded before that.
  launch::Kernel search = launch::kernel_of<gpu::FindMagnitudes>();
  driver.load(std::array{&search});
  const auto run = [&]<class Functor>(const Functor& functor) {
    launch::Kernel kernel = launch::kernel_of<Functor>();
    driver.load(std::array{&kernel});
    driver.launch(kernel, 1, &functor, nullptr);
  };
  std::vector<Point> points(count);
  for (i64 index = 0; index < count; ++index) points[index] = Point(index, 1);
  Buffer<Point> x(on.device, {count});
  Buffer<Point> y(on.device, {count});
  Buffer<double> found(on.device, {3});
  copy(View(points.data(), {count}), x);
  const auto* const last = reinterpret_cast<const char*>(x.data() + count - 1);
  const gpu::CellPairs pairs{
      last, reinterpret_cast<char*>(y.data()), count, 1, {count}, {-i64{sizeof(Point)}}, {sizeof(Point)}};
  run(gpu::MapCells<Real>{pairs, type, type, {2, -2}, false, false, false});
  run(gpu::MapCells<Real>{pairs, type, type, {}, false, false, true});
  const gpu::CellPairs products{pairs.to, nullptr, count, 1, {count}, {sizeof(Point)}, {}};
  run(gpu::FindMagnitudes{products, type, false, 5, reinterpret_cast<math::Magnitudes*>(found.data())});
  Array sizes(float64, {3});
  copy(found, sizes.view());
  // The products are 2 (k^2 + 1), of which the first two are under the cap.
  return identical(sizes, Array::of(float64, {2 * (299 * 299 + 1), 2, 2 + 4 + 5 * 298}));
}

template <class Ring>
constexpr gpu::Kind pass_in = gpu::kind_of<gpu::PassKernel<Ring, gpu::Variable<gpu::PassShape>>>;

std::vector<Problem> filter_problems() {
  constexpr auto direct = ConvolutionMethod::direct;
  // Sliding sums do not flush.
  const auto flushed = [](Type type) {
    return [=](Random& random, const Placement& on) {
      return convolves(random.array(type, {40, 130}), random.array(type, {3, 3}),
                       {.methods = {direct},
                        .options = {.subnormals = Subnormals::flush},
                        .samples = 100,
                        .placement = on});
    };
  };
  const auto match = [](Random& random, const Placement& on) {
    return matches(random.array(uint8, {20, 30}), random.array(uint8, {3, 4}), on);
  };
  return {{"float32_stencil",
           {gpu::kind_of<gpu::StencilSums<float, gpu::Variable<gpu::PassShape>>>},
           flushed(float32)},
          {"float64_stencil",
           {gpu::kind_of<gpu::StencilSums<double, gpu::Variable<gpu::PassShape>>>},
           flushed(float64)},
          {"float32_long_runs",
           {gpu::kind_of<gpu::LongRuns<float>>},
           convolution_of(float32, {62, 246}, {3, 3}, direct)},
          {"float64_long_runs",
           {gpu::kind_of<gpu::LongRuns<double>>},
           convolution_of(float64, {62, 246}, {3, 3}, direct)},
          {"float32_short_runs",
           {gpu::kind_of<gpu::ShortRuns<float>>},
           convolution_of(float32, {12, 40}, {9, 9}, direct)},
          {"float64_short_runs",
           {gpu::kind_of<gpu::ShortRuns<double>>},
           convolution_of(float64, {12, 40}, {9, 9}, direct)},
          {"byte_toeplitz_sums",
           {gpu::kind_of<gpu::ToeplitzMatrices>,
            gpu::kind_of<gpu::ToeplitzSums<math::i32, gpu::Variable<gpu::ToeplitzShape>>>},
           convolution_of(int8, {50, 120}, {5, 6}, direct)},
          {"short_toeplitz_sums",
           {gpu::kind_of<gpu::ToeplitzSums<i64, gpu::Variable<gpu::ToeplitzShape>>>},
           convolution_of(int16, {30, 120}, {5, 6}, direct)},
          {"match", {gpu::kind_of<gpu::MatchCells>}, match}};
}

std::vector<Problem> layer_problems() {
  const auto layer = [](Type type, const Extents& a, const Extents& b, const ConvolutionOptions& options) {
    return [=](Random& random, const Placement& on) {
      return convolves(random.array(type, a), random.array(type, b),
                       {.methods = {options.method}, .options = options, .samples = 20, .placement = on});
    };
  };
  const ConvolutionOptions channels{.axes = {3}, .method = ConvolutionMethod::transform, .sum_axes = {2}};
  return {
      {"column_sums",
       {gpu::kind_of<gpu::ColumnSums<float, gpu::Variable<gpu::WalkShape>>>},
       layer(bfloat16, {6, 9, 14, 14}, {1, 9, 3, 3}, {.axes = {2, 3}, .method = ConvolutionMethod::direct})},
      {"dot_sums",
       {gpu::kind_of<gpu::DotSums<double, gpu::Variable<gpu::WalkShape>>>},
       layer(float32, {9000}, {8997}, {.mode = Mode::valid, .method = ConvolutionMethod::direct})},
      {"float32_products",
       {gpu::kind_of<gpu::SpectralProducts<float, gpu::Variable<gpu::ProductShape>>>},
       layer(float32, {2, 1, 5, 900}, {1, 3, 5, 100}, channels)},
      {"float64_products",
       {gpu::kind_of<gpu::SpectralProducts<double, gpu::Variable<gpu::ProductShape>>>},
       layer(float64, {2, 1, 9, 900}, {1, 3, 9, 100}, channels)}};
}

std::vector<Problem> small_problems() {
  constexpr auto direct = ConvolutionMethod::direct;
  constexpr auto transform = ConvolutionMethod::transform;
  const auto long_ntt = [](Random& random, const Placement& on) {
    return transforms(random.array(uint64, {lines_to_chain(on), 1 << 13}),
                      {.out_order = Order::bitrev, .placement = on});
  };
  const auto long_fft = [](Random& random, const Placement& on) {
    return fft_holds(random.array(complex64, {lines_to_chain(on), 1 << 13}),
                     {.options = {.axes = {1}}, .placement = on});
  };
  const auto chirp = [](Random& random, const Placement& on) {
    return fft_holds(random.array(complex128, {37}), {.placement = on});
  };
  const auto transposition = [](Random& random, const Placement& on) {
    const Array x = random.array(float32, {30, 20});
    Guarded from(on.device, x, x.layout(), 0);
    Guarded to(on.device, Layout(float32, x.shape(), {1, 30}), 0);
    papilio::copy(from.view(), to.view());
    return identical(to.read(), x);
  };
  const auto product = [](Random& random, const Placement& on) {
    const Array a = random_words("babybear", {1000}, random);
    return multiplies(a, a, {.modulus = "babybear", .placement = on});
  };
  const auto reversal = [](Random& random, const Placement& on) {
    const Array x = random.array(uint32, {1 << 13});
    Guarded from(on.device, x, x.layout(), 0);
    Guarded to(on.device, x.layout(), 0);
    bit_reverse(on.device, from.view(), to.view(), 0);
    return identical(to.read(), reordered(x, Order::bitrev, 0));
  };
  const auto chunks = [](Random& random, const Placement& on) {
    return convolves(random.array(float32, {30000}), random.array(float32, {9}),
                     {.methods = {direct},
                      .options = {.max_memory = 200 << 10},
                      .samples = 100,
                      .placement = {.device = on.device, .on_host = true}});
  };
  // Under interpolation, a transform is guarded whatever its size.
  const auto guarded = [](Type type) {
    return [=](Random& random, const Placement& on) {
      Array a = random.array(type, {40, 50});
      for (i64 index = 0; index < a.size(); ++index) {
        if (index % 50 > 25) a.set(index, index < 1000 ? 0 : nan);
      }
      return convolves(a, gaussian(type, {7, 9}, 0.6),
                       {.methods = {transform},
                        .options = {.nan = NanPolicy::interpolate},
                        .samples = 300,
                        .placement = on});
    };
  };
  const auto clipped = [](Random& /*random*/, const Placement& on) {
    const Array sums = run_convolution(
        Array::of(float64, {0x1p53, 1, 0.5, 1e30}), Array::of(float64, {1, 1}),
        {.mode = Mode::valid, .exact = true, .dtype = int64, .method = direct, .clip = true}, on);
    return identical(sums, Array::of(int64, {0x1p53L + 1, 2, highest(int64)}));
  };
  std::vector<Problem> problems{
      {"goldilocks", {pass_in<math::GoldilocksWords>}, long_ntt},
      {"word31", {pass_in<math::WordField<math::u32, 2>>}, ntt_in_kind(1)},
      {"word60", {pass_in<math::WordField<u64, 16>>}, ntt_in_kind(3)},
      {"word62", {pass_in<math::WordField<u64, 4>>}, ntt_in_kind(4)},
      {"wide", {pass_in<math::WideWords>}, ntt_in_kind(5)},
      {"word_cells", {gpu::kind_of<gpu::FieldCells<math::WordModulus>>}, inverse_in("goldilocks")},
      {"wide_cells", {gpu::kind_of<gpu::FieldCells<math::WideModulus>>}, inverse_in("bn254")},
      {"word_product", {pass_in<math::WordField<math::u32, 2>>}, product},
      {"dense_words", {gpu::kind_of<gpu::DenseCells<math::u32>>}, mul_add_in("babybear")},
      {"dense_long_words", {gpu::kind_of<gpu::DenseCells<u64>>}, mul_add_in("goldilocks")},
      {"dense_wide_words", {gpu::kind_of<gpu::DenseCells<math::WideWord>>}, mul_add_in("bn254")},
      {"bit_reversal", {gpu::kind_of<gpu::BitReversal>}, reversal},
      {"complex64_fourier", {gpu::kind_of<gpu::Fourier<float, gpu::Variable<gpu::FourierShape>>>}, long_fft},
      {"complex128_fourier", {gpu::kind_of<gpu::Fourier<double, gpu::Variable<gpu::FourierShape>>>}, chirp},
      {"copy", {gpu::kind_of<gpu::Copy>}, transposition},
      {"float32_tiles",
       {pass_in<math::ComplexRing<float>>, gpu::kind_of<gpu::Repair>},
       convolution_of(float32, {500}, {40}, transform)},
      {"float64_tiles",
       {pass_in<math::ComplexRing<double>>, gpu::kind_of<gpu::Repair>},
       convolution_of(float64, {20, 30}, {5, 6}, transform)},
      {"float32_guard",
       {gpu::kind_of<gpu::Review<float, gpu::Variable<gpu::PassShape>>>,
        gpu::kind_of<gpu::InterpolationSteps<float>>},
       guarded(float32)},
      {"float64_guard",
       {gpu::kind_of<gpu::Review<double, gpu::Variable<gpu::PassShape>>>,
        gpu::kind_of<gpu::InterpolationSteps<double>>},
       guarded(float64)},
      {"chunks", {}, chunks},
      {"float_cells", {gpu::kind_of<gpu::MapCells<float>>}, maps_cells<float>},
      {"double_cells",
       {gpu::kind_of<gpu::MapCells<double>>, gpu::kind_of<gpu::FindMagnitudes>},
       maps_cells<double>},
      {"clip", {gpu::kind_of<gpu::ClipCells>}, clipped},
      {"float_sums", {gpu::kind_of<gpu::CellSums<false>>}, convolution_of(complex64, {300}, {10}, direct)},
      {"exact_sums", {gpu::kind_of<gpu::CellSums<true>>}, convolution_of(float64, {100}, {2}, direct, true)},
      {"listed_sums",
       {gpu::kind_of<gpu::Listing>, gpu::kind_of<gpu::ListedSums>},
       convolution_of(float64, {60, 60}, {5, 5}, direct, true)},
      {"finish", {gpu::kind_of<gpu::Finish>}, convolution_of(int64, {60, 60}, {5, 5}, direct, true)},
      {"box_search", {gpu::kind_of<gpu::BoxSearch>}, convolution_of(int8, {2048}, {2048}, transform, true)},
      {"float_primes",
       {gpu::kind_of<gpu::FindStats>, gpu::kind_of<gpu::Choices>,
        gpu::kind_of<gpu::Residues<math::exact::FloatModulo<double>>>, pass_in<math::FloatField<double>>,
        gpu::kind_of<gpu::Combination<math::exact::FloatModulo<double>>>},
       convolution_of(float64, {400}, {100}, transform, true)},
      {"word_primes",
       {gpu::kind_of<gpu::Residues<math::exact::WordModulo>>, pass_in<math::WordField<math::u32, 2>>,
        gpu::kind_of<gpu::Combination<math::exact::WordModulo>>},
       convolution_of(float64, {400}, {100}, transform, true),
       false}};
  std::ranges::move(filter_problems(), std::back_inserter(problems));
  std::ranges::move(layer_problems(), std::back_inserter(problems));
  return problems;
}

TEST(Kernels, TheSmallProblemsReachEveryKindAndBothChains) {
  std::set<gpu::Kind> reached;
  std::set<gpu::Kind> chained;
  for (const Problem& problem : small_problems()) {
    RecordingDriver driver(hopper);
    driver.refuses_launches = true;
    SmallGpu gpu(driver, problem.has_fast_doubles);
    EXPECT_FALSE(problem.run_on(gpu)) << problem.name;
    EXPECT_TRUE(std::ranges::includes(kinds_of(driver), problem.kinds))
        << problem.name << " loads " << testing::PrintToString(kinds_of(driver));
    reached.insert(problem.kinds.begin(), problem.kinds.end());
    for (const auto& [entry, kernel] : driver.kernels) {
      if (kernel.chained && !kernel.is_fused) chained.insert(kernel.kind);
    }
  }
  EXPECT_EQ(reached.size(), gpu::Kernels::size);
  EXPECT_EQ(chained, (std::set{pass_in<math::GoldilocksWords>,
                               gpu::kind_of<gpu::Fourier<float, gpu::Variable<gpu::FourierShape>>>}));
}

class OnASmallGpu : public testing::TestWithParam<Problem> {
 protected:
  void SetUp() override {
    PAPILIO_NEED_DEVICE(device_name());
    PAPILIO_NEED_GPU();
  }

  static SmallGpu small_gpu() {
    return {dynamic_cast<const launch::Driver&>(detail::Access::backend(device())),
            GetParam().has_fast_doubles};
  }
};

using EachKindOfKernelInTurn = OnASmallGpu;

TEST_P(EachKindOfKernelInTurn, IsLaunchedAndGivesTheRightResult) {
  SmallGpu gpu = small_gpu();
  EXPECT_TRUE(GetParam().run_on(gpu));
  EXPECT_TRUE(std::ranges::includes(gpu.launched, GetParam().kinds)) << testing::PrintToString(gpu.launched);
}
INSTANTIATE_TEST_SUITE_P(, EachKindOfKernelInTurn, testing::ValuesIn(small_problems()),
                         [](const auto& problem) { return problem.param.name; });

using EachDeviceAllocation = OnASmallGpu;

TEST_P(EachDeviceAllocation, FailsCleanlyAndLeavesTheDeviceUsable) {
  SmallGpu gpu = small_gpu();
  for (i64 granted = 0;; ++granted) {
    SCOPED_TRACE(granted);
    gpu.granted = granted;
    const testing::AssertionResult result = GetParam().run_on(gpu);
    ASSERT_EQ(gpu.live_blocks, 0);
    if (gpu.granted >= 0) {
      EXPECT_TRUE(result);
      EXPECT_GT(granted, 0);
      return;
    }
    ASSERT_NE(std::string(result.message()).find(SmallGpu::refusal), std::string::npos) << result.message();
  }
}
INSTANTIATE_TEST_SUITE_P(, EachDeviceAllocation, testing::ValuesIn(small_problems()),
                         [](const auto& problem) { return problem.param.name; });

}  // namespace
}  // namespace papilio::test
