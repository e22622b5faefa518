// The guard's estimate of a transform's noise, against the errors of plain transforms on hostile data.
#include "convolve/guard/noise.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using math::i64;

/// Spikes, tones, chirps, combs, steps or noise, whose spectra or whose values gather in a few places.
Array hostile(Random& random, Type type, i64 cells) {
  const auto kind = random.between(0, 6);
  const Real step =
      random.one_in(2) ? random.normal() : std::numbers::pi * static_cast<Real>(random.between(0, 16)) / 16;
  const i64 period = random.length(cells);
  const Real offset = random.one_in(4) ? 1 : 0;
  Array array(type, {cells});
  for (i64 x = 0; x < cells; ++x) {
    const auto t = static_cast<Real>(x);
    const std::array<Complex, 7> values{x == period - 1 ? 1.7 : 0,
                                        std::polar<Real>(1, step * t),
                                        std::polar<Real>(1, t * t / static_cast<Real>(cells)),
                                        x % period == 0 ? 1.3 : 0,
                                        x / period % 2 == 0 ? 0.9 : -0.9,
                                        1.1,
                                        Complex(random.normal(), random.normal())};
    array.set_complex(x, offset + (is_complex(type) ? values.at(kind) : values.at(kind).real()));
  }
  return array;
}

Real peak_of(const Array& array) {
  Real peak = 0;
  for (i64 x = 0; x < array.size(); ++x)
    peak = std::max({peak, std::abs(array.complex_at(x).real()), std::abs(array.complex_at(x).imag())});
  return peak;
}

/// The peak of the parts of the spectrum that a tile of this many cells has.
Real spectrum_peak(const Array& filter, i64 cells) {
  Array turned(Type::complex128, {cells});
  // A real tile is a right-angle convolution, whose frequencies lie half a step off those of a cyclic one.
  const Real step = is_complex(filter.type()) ? 0 : std::numbers::pi / static_cast<Real>(cells);
  for (i64 x = 0; x < filter.size(); ++x)
    turned.set_complex(x, filter.complex_at(x) * std::polar<Real>(1, step * static_cast<Real>(x)));
  return peak_of(run_fft(turned, {.placement = {.device = Device()}}));
}

TEST(Noise, TheEstimateExceedsEveryErrorByItsMargin) {
  PAPILIO_NEED_DEVICE(device_name());
  constexpr double margin = 1.5;
  Random random(1);
  double worst = 0;
  for (const Type type : {Type::float32, Type::float64, Type::complex64}) {
    for (const i64 cells : {1024, 16384}) {
      const ConvolutionOptions plain{.method = ConvolutionMethod::transform};
      const Layout half(type, {cells / 2});
      const std::string plan = ConvolutionPlan(device(), half, half, plain).describe();
      const std::string words = "one transform of ";
      ASSERT_NE(plan.find(words), std::string::npos) << plan;
      const i64 tile = std::stoll(plan.substr(plan.find(words) + words.size()));
      const double points = static_cast<double>(tile) / (is_complex(type) ? 1 : 2);
      const math::NoiseModel model{
          {1, 1, 1}, math::roundings_of(part_of(type), is_complex(type) ? 2 : 1, std::log2(points)), points};
      for (int trial = 0; trial < (slow_tests_wanted() ? 2000 : 30); ++trial) {
        const Array a = hostile(random, type, cells / 2);
        Array b = hostile(random, type, cells / 2);
        const bool is_matched = random.one_in(4);
        for (i64 x = 0; x < b.size() && is_matched; ++x)
          b.set_complex(x, std::conj(a.complex_at(a.size() - 1 - x)));
        const Array found = run_convolution(a, b, plain);
        const Array right =
            run_convolution(a, b, {.exact = true, .dtype = Type::complex128}, {.device = Device()});
        const double noise = math::noise_of(
            model, {static_cast<double>(peak_of(a)), static_cast<double>(spectrum_peak(b, tile)),
                    static_cast<double>(peak_of(found))});
        for (i64 x = 0; x < found.size(); ++x)
          worst = std::max(worst,
                           static_cast<double>(std::abs(found.complex_at(x) - right.complex_at(x))) / noise);
      }
    }
  }
  RecordProperty("worst", std::to_string(worst));
  EXPECT_LT(worst * margin, 1);
}

}  // namespace
}  // namespace papilio::test
