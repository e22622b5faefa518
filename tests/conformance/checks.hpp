// The device under test, and guarded runs on it that are checked against the oracles.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "papilio/papilio.hpp"
#include "support/array.hpp"
#include "support/compare.hpp"
#include "support/convolution_oracle.hpp"
#include "support/devices.hpp"
#include "support/fft_oracle.hpp"
#include "support/guarded.hpp"
#include "support/ntt_oracle.hpp"
#include "support/random.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PAPILIO_TEST_SANITIZED 1
#elif defined(__has_feature)
#define PAPILIO_TEST_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define PAPILIO_TEST_SANITIZED 0
#endif

namespace papilio::test {

/// Whether a sanitizer has taken the place of the C library's allocator.
inline constexpr bool sanitized = PAPILIO_TEST_SANITIZED;

inline constexpr std::array float_types{Type::float32, Type::float64};
inline constexpr std::array inexact_types{Type::float16,   Type::float32,    Type::float64,
                                          Type::complex64, Type::complex128, Type::bfloat16};
inline constexpr std::array integer_types{Type::int8,  Type::int16,  Type::int32,  Type::int64,
                                          Type::uint8, Type::uint16, Type::uint32, Type::uint64};
inline const std::vector every_mode{Mode::full, Mode::same, Mode::valid};
inline constexpr std::array every_boundary{Boundary::zero,   Boundary::wrap,    Boundary::reflect,
                                           Boundary::mirror, Boundary::nearest, Boundary::constant};
inline const std::vector every_rounding{Rounding::nearest, Rounding::up, Rounding::down, Rounding::zero};
inline const std::vector every_method{ConvolutionMethod::automatic, ConvolutionMethod::direct,
                                      ConvolutionMethod::transform};
inline constexpr std::array forced_methods{ConvolutionMethod::direct, ConvolutionMethod::transform};

/// Booleans, integers and then floats.
std::vector<Type> every_type();

/// PAPILIO_TEST_DEVICE, or "cpu".
std::string device_name();
const Device& device();

/// `reduced` on SYCL, whose CPU device takes long over barriers, unless slow tests are wanted.
std::int64_t scaled(std::int64_t usual, std::int64_t reduced);

/// The numbers below `count`, as a suite's parameters. A device that compiles kernels for each case takes so
/// many of them, drawn once and for all, unless slow tests are wanted.
std::vector<int> some_of(int count, int on_cuda, int on_sycl);
/// How many variants one case tries: one, on a device that compiles kernels for each.
int trials(int on_cpu);

/// Where a run's arrays lie. With no seed they are dense and aligned, and the run is given a workspace. A
/// seed draws strides, alignments, whether the plan knows them, and whether there is a workspace.
struct Placement {
  Device device = test::device();
  std::optional<std::uint64_t> seed{};
  /// The arrays are on the host, wherever the plan is.
  bool on_host = false;
  /// With no seed: the cells that are left out after each index of the first axis, and those between an
  /// aligned address and the start of each array.
  std::int64_t row_gap = 0;
  std::int64_t misalignment = 0;
};

/// Plans and runs. Throws if an input or a guard zone is written, or max_memory is exceeded.
Array run_convolution(const Array& a, const Array& b, const ConvolutionOptions& options = {},
                      const Placement& placement = {});

struct ConvolutionSweep {
  /// By default that of the options. Valid is left out unless one input covers the other.
  std::vector<Mode> modes{};
  /// By default that of the options.
  std::vector<Rounding> roundings{};
  /// By default a transform; direct sums, unless they take too long; and automatic, for an exact result or on
  /// a CPU.
  std::vector<ConvolutionMethod> methods{};
  ConvolutionOptions options{};
  /// By a Convolver, and not a plan.
  bool prepared = false;
  /// If not zero, so many cells of each batch item are checked, and not all. The whole of an exact result
  /// must then be the same by each method, and on the CPU.
  std::int64_t samples = 0;
  Placement placement{};
  /// If not null, it gets the report of each method's last run.
  std::map<ConvolutionMethod, Report>* reports = nullptr;
};

/// In each mode and rounding, and by each method: an exact result has the oracle's bits or is refused for
/// overflow, and any other is within the promised bound.
testing::AssertionResult convolves(const Array& a, const Array& b, const ConvolutionSweep& sweep = {});

/// The max_memory that `attempt` asks for when it is given one byte, or 1 if that will do.
std::size_t min_memory(const std::function<void(std::size_t max_memory)>& attempt);

/// The max_memory, from `limit` on, with which an exact convolution runs. Its plan may ask for more, and then
/// its run, which knows the values.
std::size_t enough_memory(const Array& a, const Array& b, ConvolutionSweep sweep, std::size_t limit = 1);

struct FftCall {
  FftOptions options{};
  bool inverse = false;
  bool in_place = false;
  Placement placement{};

  [[nodiscard]] FftPlan plan(const Device& device, const Layout& layout) const;
};

/// Plans one direction and runs it. Throws if a separate input or a guard zone is written.
Array run_fft(const Array& x, const FftCall& call = {});

/// The call turns `x` into `expected`, or into what the oracle gives, within the bound.
testing::AssertionResult fft_holds(const Array& x, const FftReference& expected, const FftCall& call);
testing::AssertionResult fft_holds(const Array& x, const FftCall& call = {});

}  // namespace papilio::test

#define PAPILIO_NEED_CPU() \
  if (!::papilio::test::device().is_cpu()) GTEST_SKIP() << "promised of the CPU alone"

#define PAPILIO_NEED_GPU() \
  if (::papilio::test::device().is_cpu()) GTEST_SKIP() << "needs a device with memory of its own"

#define PAPILIO_NEED_SLOW() \
  if (!::papilio::test::slow_tests_wanted()) GTEST_SKIP() << "slow: set PAPILIO_TEST_SLOW=1"
