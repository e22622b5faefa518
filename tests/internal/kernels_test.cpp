// Which kernels a GPU plan asks for, and that NVRTC compiles them. None of it needs a GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "conformance/checks.hpp"
#include "fft/chirp.hpp"
#include "fft/planner.hpp"
#include "internal/recording_driver.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

using enum Type;

void plan_ntt(RecordingDriver& driver, const Layout& layout, Order in, Order out, NttOptions options = {}) {
  options.in_order = in;
  options.out_order = out;
  if (options.directions == Directions::both) options.directions = Directions::forward;
  const NttPlan plan(device_of(driver), layout, options);
}

void plan_convolution(RecordingDriver& driver, Type type, const Extents& a, const Extents& b,
                      const ConvolutionOptions& options = {}) {
  const ConvolutionPlan plan(device_of(driver), {type, a}, {type, b}, options);
}

void plan_fft(const RecordingDriver& driver, const Layout& layout, FftKind kind = FftKind::complex) {
  recipe::Fft fft = fft_planner::plan(layout, {layout, {.axes = {-1}, .kind = kind}}, driver.machine());
  recipe::FftStage& stage = fft.stages[0];
  if (stage.padded > 0) stage.chirp = std::make_shared<recipe::Chirp>(stage.points(), stage.padded);
  static_cast<void>(driver.prepare(fft));
}

/// A kernel's constants as a PassShape. It is all zeros for a kernel that has no such shape.
gpu::PassShape pass_shape(const launch::Kernel& kernel) {
  std::array<int, sizeof(gpu::PassShape) / sizeof(int)> members{};
  const std::set others{gpu::kind_of<gpu::Fourier<float, gpu::Variable<gpu::FourierShape>>>,
                        gpu::kind_of<gpu::Fourier<double, gpu::Variable<gpu::FourierShape>>>,
                        gpu::kind_of<gpu::LongRuns<float>>,
                        gpu::kind_of<gpu::ShortRuns<float>>,
                        gpu::kind_of<gpu::LongRuns<double>>,
                        gpu::kind_of<gpu::ShortRuns<double>>,
                        gpu::kind_of<gpu::ToeplitzSums<math::i32, gpu::Variable<gpu::ToeplitzShape>>>,
                        gpu::kind_of<gpu::ToeplitzSums<i64, gpu::Variable<gpu::ToeplitzShape>>>};
  if (!others.contains(kernel.kind)) std::ranges::copy(kernel.constants, members.begin());
  return std::bit_cast<gpu::PassShape>(members);
}

TEST(Kernels, ANewBatchOfFourierTransformsCompilesNothing) {
  RecordingDriver driver(hopper);
  for (const i64 lines : {1, 7, 1000, 1 << 20}) plan_fft(driver, {complex64, {lines, 1000}});
  EXPECT_EQ(driver.kernels.size(), 1);
}

TEST(Kernels, ANewImageSizeCompilesNothing) {
  for (const Type type : {float32, float64}) {
    for (const i64 side : {15, 31, 63}) {
      RecordingDriver driver(hopper);
      // A small image may be faster by the other method.
      for (const auto method : {ConvolutionMethod::direct, ConvolutionMethod::automatic}) {
        plan_convolution(driver, type, {4096, 4096}, {side, side}, {.method = method});
      }
      const std::size_t compiled = driver.kernels.size();
      for (const Extents& shape :
           {Extents{4097, 4000}, {1080, 1920}, {2160, 3840}, {9001, 777}, {512, 512}}) {
        for (const Mode mode : {Mode::full, Mode::same, Mode::valid}) {
          plan_convolution(driver, type, shape, {side, side}, {.mode = mode});
          EXPECT_EQ(driver.kernels.size(), compiled) << shape << " and a kernel of side " << side;
        }
      }
    }
  }
}

TEST(Kernels, ANewBatchOrStrideCompilesNothing) {
  RecordingDriver driver(hopper);
  plan_ntt(driver, {uint64, {1 << 16}}, Order::natural, Order::bitrev);
  const std::size_t compiled = driver.kernels.size();
  plan_ntt(driver, {uint64, {77, 1 << 16}}, Order::natural, Order::bitrev);
  plan_ntt(driver, {uint64, {5, 1 << 16}, {1 << 20, 3}}, Order::natural, Order::bitrev);
  EXPECT_EQ(driver.kernels.size(), compiled);
}

TEST(Kernels, ANewPrimeRootOrShiftCompilesNothing) {
  RecordingDriver driver(hopper);
  const Layout layout(uint64, {1 << 13});
  plan_ntt(driver, layout, Order::natural, Order::bitrev,
           {.field = Field::of(1152921504606584833), .shift = {5}});
  const std::size_t compiled = driver.kernels.size();
  plan_ntt(driver, layout, Order::natural, Order::bitrev,
           {.field = Field::of(1152921504606830593), .shift = {3}});
  plan_ntt(driver, {uint64, {1 << 13}}, Order::natural, Order::bitrev,
           {.field = Field::of(1152921504606584833), .negacyclic = true});
  EXPECT_EQ(driver.kernels.size(), compiled);
}

void plan_every_kind(RecordingDriver& driver) {
  // Distributed plans load these as they run.
  for (launch::Kernel kernel :
       {launch::kernel_of<gpu::MapCells<float>>(), launch::kernel_of<gpu::MapCells<double>>(),
        launch::kernel_of<gpu::FindMagnitudes>()})
    driver.load(std::array{&kernel});
  for (const Type type : {float32, float64})
    plan_convolution(driver, type, {1000, 1000}, {31, 31},
                     {.nan = NanPolicy::interpolate, .method = ConvolutionMethod::transform});
  plan_ntt(driver, {uint64, {1 << 24}}, Order::natural, Order::natural);
  plan_ntt(driver, {uint64, {1 << 24}}, Order::natural, Order::bitrev);
  plan_ntt(driver, {int16, {3, 32}}, Order::natural, Order::bitrev, {.directions = Directions::inverse});
  plan_ntt(driver, {int64, {3, 1 << 17, 5}}, Order::bitrev, Order::natural,
           {.field = Field::named("babybear"), .axis = 1, .shift = {7}});
  plan_ntt(driver, {uint64, {2, 256}}, Order::natural, Order::bitrev,
           {.field = Field::named("1152921504606584833,65537"), .negacyclic = true});
  plan_ntt(driver, {uint64, {64}}, Order::bitrev, Order::natural, {.field = Field::of(4179340454199820289)});
  plan_ntt(driver, {uint64, {64, 4}}, Order::natural, Order::bitrev, {.field = Field::named("bn254")});
  plan_ntt(driver, {uint64, {1}}, Order::natural, Order::natural);
  plan_ntt(driver, {uint32, {1}}, Order::natural, Order::natural, {.field = Field::named("babybear")});
  const Layout factors(uint32, {1000, 256});
  const PolymulPlan fused(device_of(driver), factors, factors, Field::named("babybear"),
                          {.wrap = Wrap::cyclic});
  plan_ntt(driver, {uint64, {1, 4}}, Order::natural, Order::natural, {.field = Field::named("bn254")});
  plan_convolution(driver, float32, {4096, 4096}, {31, 31});
  plan_convolution(driver, float64, {40000}, {40000});
  for (const bool has_fast_doubles : {false, true}) {
    Machine machine = driver.machine();
    machine.has_fast_doubles = has_fast_doubles;
    RecordingDriver other(machine);
    plan_convolution(other, int32, {1000}, {10}, {.method = ConvolutionMethod::transform});
    if (has_fast_doubles) {
      plan_convolution(other, int32, {100}, {2});
      plan_convolution(other, float32, {4096, 4096}, {31, 31}, {.exact = true});
      plan_convolution(other, int32, {4096, 4096}, {3, 3}, {.method = ConvolutionMethod::direct});
    }
    driver.kernels.merge(other.kernels);
  }
  plan_convolution(driver, float32, {100}, {3},
                   {.dtype = uint8, .method = ConvolutionMethod::transform, .clip = true});
  for (const Type type : {uint8, int16}) plan_convolution(driver, type, {4096, 4096}, {5, 5});
  // Only runs ask for these.
  launch::Kernel box_search{gpu::kind_of<gpu::BoxSearch>};
  launch::Kernel reversal{gpu::kind_of<gpu::BitReversal>};
  launch::Kernel match{gpu::kind_of<gpu::MatchCells>};
  driver.load(std::array{&box_search, &reversal, &match});
  plan_convolution(driver, complex64, {100}, {10}, {.method = ConvolutionMethod::direct});
  for (const Type type : {float32, float64}) {
    plan_convolution(driver, type, {4096, 4096}, {3, 3});
    plan_convolution(driver, type, {16, 100}, {25, 5}, {.method = ConvolutionMethod::direct});
    plan_convolution(driver, type, {4096, 4096}, {3, 3}, {.subnormals = Subnormals::flush});
  }
  plan_convolution(driver, bfloat16, {32, 64, 14, 14}, {1, 64, 7, 7}, {.axes = {2, 3}});
  plan_convolution(driver, bfloat16, {32, 64, 14, 14}, {32, 64, 14, 14},
                   {.axes = {2, 3}, .window = {{10, 17}, {10, 17}}, .sum_axes = {0}});
  plan_convolution(driver, float32, {9000}, {8997},
                   {.mode = Mode::valid, .method = ConvolutionMethod::direct});
  for (const Type type : {float32, float64})
    plan_convolution(driver, type, {16, 1, 64, 4096}, {1, 64, 64, 256}, {.axes = {3}, .sum_axes = {2}});
  const Array bell = Random(1).array(float64, {9});
  const Array box = Array::of(float32, std::vector<Real>(40, 1));
  const SeparableConvolver blur(device_of(driver), {uint8, {1000, 1000, 3}},
                                std::array{bell.view(), box.view()},
                                {.axes = {0, 1}, .dtype = uint8, .clip = true});
  plan_convolution(driver, complex64, {40, 50, 60}, {5, 6, 7},
                   {.boundary = Boundary::reflect,
                    .subnormals = Subnormals::flush,
                    .method = ConvolutionMethod::transform});
  plan_fft(driver, {complex64, {512, 1 << 16}});
  plan_fft(driver, {complex128, {2 * 1009}}, FftKind::real_output);
  plan_fft(driver, {int16, {2 * 17 * 15}}, FftKind::real_input);
  plan_fft(driver, {float32, {100, 12}}, FftKind::dct3);
  const Layout line(uint64, {8});
  driver.copy(nullptr, nullptr, 8, Walk(line, line), nullptr);
}

struct Card {
  int architecture;
  Machine machine;
};

constexpr Machine with_slow_doubles(Machine machine) {
  machine.has_fast_doubles = false;
  return machine;
}

/// A T4, an A100, an RTX 4090, an H100 and an RTX 5090.
constexpr std::array cards{Card{75, with_slow_doubles(gpu_machine(64 << 10, 4 << 20, 40))},
                           Card{80, gpu_machine(163 << 10, 40 << 20, 108)},
                           Card{89, with_slow_doubles(gpu_machine(99 << 10, 72 << 20, 128))},
                           Card{90, hopper},
                           Card{120, with_slow_doubles(gpu_machine(99 << 10, 96 << 20, 170))}};

void plan_ntts_of_each_length(RecordingDriver& driver) {
  for (int bits = 0; bits <= 32; ++bits) {
    for (const Order out : {Order::natural, Order::bitrev}) {
      plan_ntt(driver, {uint64, {power_of_two(bits)}}, Order::natural, out);
    }
  }
  for (const char* const name : {"babybear", "882705526964617217", "4179340454199820289", "bn254"}) {
    const Field field = Field::named(name);
    const auto layout = [&](Extents shape) {
      if (field.is_wide()) shape.push_back(4);
      return Layout(uint64, shape);
    };
    for (int bits = 1; bits <= 22; bits += bits < 16 ? 1 : 3) {
      for (const i64 columns : {1, 3}) {
        plan_ntt(driver, layout({power_of_two(bits), columns}), Order::natural, Order::natural,
                 {.field = field, .axis = 0});
      }
      // The tables of a 256-bit field are slow to make.
      if (field.is_wide() && bits > 13) continue;
      const Layout line = layout({power_of_two(bits)});
      const LdePlan extension(device_of(driver), line, 4, {.field = field});
      const PolymulPlan product(device_of(driver), line, line, field);
    }
  }
}

void plan_convolutions_of_each_size(RecordingDriver& driver) {
  for (const Type type : {float32, float64, complex128, int32, uint8, int16}) {
    for (const bool exact : {false, true}) {
      for (i64 side = 3; side < 6000; side *= 3) {
        plan_convolution(driver, type, {6000, 7000}, {side, side}, {.exact = exact});
        plan_convolution(driver, type, {1 << 24}, {side * 100}, {.exact = exact});
        if (side < 300) plan_convolution(driver, type, {300, 310, 320}, {side, side, side}, {.exact = exact});
      }
    }
  }
}

void plan_ffts_of_each_size(RecordingDriver& driver) {
  for (const Type type : {float32, float64}) {
    for (i64 side = 3; side < 6000; side *= 3) {
      for (const i64 n : {side * 8, side * 31, side * side, side * 50 + 1}) plan_fft(driver, {type, {n}});
    }
    for (int bits = 10; bits <= 16; ++bits) {
      for (const FftKind kind : {FftKind::complex, FftKind::real_input})
        plan_fft(driver, {type, {100, power_of_two(bits)}}, kind);
    }
  }
}

TEST(Kernels, OfEveryKindFitTheSharedMemoryOfEachCard) {
  // Collectives and chains declare a few words of their own.
  constexpr i64 static_bytes = 1024;
  std::vector machines{gpu_machine(48 << 10)};
  for (const Card& card : cards) machines.push_back(card.machine);
  for (const Machine& machine : machines) {
    SCOPED_TRACE(testing::Message() << (machine.near_bytes >> 10) << " KiB");
    RecordingDriver driver(machine);
    plan_every_kind(driver);
    plan_ntts_of_each_length(driver);
    plan_convolutions_of_each_size(driver);
    plan_ffts_of_each_size(driver);
    EXPECT_EQ(kinds_of(driver).size(), gpu::Kernels::size);
    for (const auto& [entry, kernel] : driver.kernels) {
      EXPECT_LE(kernel.shared_bytes + static_bytes, machine.near_bytes) << entry;
      EXPECT_LE(kernel.threads, machine.block_threads) << entry;
      EXPECT_LE(pass_shape(kernel).phase_count, gpu::max_phases) << entry;
    }
  }
}

class Nvrtc : public testing::Test {
 protected:
  static constexpr int newest_driver = 99000;

  void SetUp() override {
    try {
      std::ignore = cuda::Compiler(90, newest_driver);
    } catch (const Error& error) {
      if (is_required("nvrtc")) FAIL() << "required: " << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  static void compile_all(const RecordingDriver& driver, int architecture) {
    const cuda::Compiler compiler(architecture, newest_driver);
    for (const auto& [entry, kernel] : driver.kernels) {
      const cuda::Binary binary = compiler.compile(entry);
      EXPECT_TRUE(binary.cubin.starts_with("\177ELF")) << entry;
      EXPECT_NE(binary.cubin.find(binary.symbol), std::string::npos) << entry;
    }
  }
};

TEST_F(Nvrtc, CompilesEveryKindOfKernelAndPhase) {
  RecordingDriver driver(hopper);
  plan_every_kind(driver);

  std::set<int> actions;
  std::set<int> tables;
  for (const auto& [entry, kernel] : driver.kernels) {
    const gpu::PassShape shape = pass_shape(kernel);
    for (const gpu::Phase& phase : std::span(shape.phases).first(shape.phase_count)) {
      actions.insert(phase.action);
      tables.insert(phase.table);
    }
  }
  EXPECT_TRUE(std::ranges::any_of(driver.kernels,
                                  [](const auto& entry) { return entry.second.chained.has_value(); }));
  EXPECT_EQ(kinds_of(driver).size(), gpu::Kernels::size);
  EXPECT_EQ(actions.size(), gpu::Action::spectrum + 1);
  EXPECT_EQ(tables.size(), gpu::Table::shared_product + 1);
  compile_all(driver, 90);
}

TEST_F(Nvrtc, CompilesForTheOldestCards) {
  RecordingDriver driver(gpu_machine(64 << 10));
  plan_ntt(driver, {uint64, {1 << 12}}, Order::natural, Order::bitrev);
  plan_convolution(driver, float32, {1000, 1000}, {9, 9}, {.method = ConvolutionMethod::transform});
  compile_all(driver, 75);
}

class NvrtcOnEachCard : public Nvrtc, public testing::WithParamInterface<Card> {};

TEST_P(NvrtcOnEachCard, CompilesEveryKindOfKernel) {
  PAPILIO_NEED_SLOW();
  RecordingDriver driver(GetParam().machine);
  plan_every_kind(driver);
  EXPECT_EQ(kinds_of(driver).size(), gpu::Kernels::size);
  compile_all(driver, GetParam().architecture);
}
INSTANTIATE_TEST_SUITE_P(, NvrtcOnEachCard, testing::ValuesIn(cards),
                         [](const auto& card) { return "sm_" + std::to_string(card.param.architecture); });

}  // namespace
}  // namespace papilio::test
