// Guarded runs, checked against the oracles.
#include "conformance/checks.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "conformance/stage.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

Array convolve_on(Stage& stage, const Array& a, const Array& b, const ConvolutionOptions& options) {
  Guarded first = stage.input(a);
  Guarded second = stage.input(b);
  const ConvolutionPlan plan(stage.device(), stage.planned(first), stage.planned(second), options);
  Guarded out = stage.output(plan.result_layout());
  stage.run(plan, [&](const RunOptions& run) { plan.run(first.view(), second.view(), out.view(), run); });
  check_unchanged(first, a);
  check_unchanged(second, b);
  return out.read();
}

testing::AssertionResult gives(Stage& stage, const Array& a, const Array& b,
                               const ConvolutionOptions& options, const Reference& expected, Real bound) {
  const Type type = options.dtype.value_or(result_type(a.type(), b.type()));
  const auto overflows = [low = lowest(type), high = highest(type)](Real x) { return x < low || x > high; };
  if (!is_float(type) && std::ranges::any_of(expected.cells, overflows)) {
    return fails(ErrorCode::overflow, {name_of(type)}, [&] { convolve_on(stage, a, b, options); });
  }
  const Array result = convolve_on(stage, a, b, options);
  if (result.type() != type) return testing::AssertionFailure() << "the result is " << name_of(result.type());
  return within(result, expected, bound);
}

std::vector<ConvolutionMethod> affordable_methods(const Array& a, const Array& b) {
  const bool floats = is_float(a.type()) || is_float(b.type());
  std::vector methods{ConvolutionMethod::automatic};
  if (floats) methods.push_back(ConvolutionMethod::transform);
  const std::int64_t most_terms = scaled(200'000'000, 20'000'000) / (floats ? 1 : 10);
  if (a.size() * b.size() <= most_terms) methods.push_back(ConvolutionMethod::direct);
  return methods;
}

const char* label(Mode mode) { return std::array{"full", "same", "valid"}.at(static_cast<int>(mode)); }
const char* label(ConvolutionMethod method) {
  return std::array{"automatic", "direct", "transform"}.at(static_cast<int>(method));
}

}  // namespace

std::string device_name() {
  const std::string name = environment("PAPILIO_TEST_DEVICE");
  return name.empty() ? "cpu" : name;
}

const Device& device() {
  static const Device opened = Device::open(device_name());
  return opened;
}

bool slow_tests_wanted() { return environment("PAPILIO_TEST_SLOW") == "1"; }

std::vector<int> some_of(int count, int on_cuda, int on_sycl) {
  std::vector<int> cases(count);
  std::iota(cases.begin(), cases.end(), 0);
  if (device_name() == "cpu" || slow_tests_wanted()) return cases;
  Random random(count);
  for (std::size_t left = cases.size(); left > 1; --left)
    std::swap(cases[left - 1], cases[random.word() % left]);
  cases.resize(std::min(count, device_name().starts_with("cuda") ? on_cuda : on_sycl));
  std::ranges::sort(cases);
  return cases;
}

int trials(int on_cpu) { return device().is_cpu() ? on_cpu : 1; }

std::int64_t scaled(std::int64_t usual, std::int64_t reduced) {
  return device().name().starts_with("sycl") && !slow_tests_wanted() ? reduced : usual;
}

Array run_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                      const Placement& placement) {
  Stage stage(placement);
  return convolve_on(stage, a, b, options);
}

testing::AssertionResult convolves(const Array& a, const Array& b, const ConvolutionSweep& sweep) {
  const Reference full = full_convolution(a, b);
  const Type natural = result_type(a.type(), b.type());
  const Real bound = is_float(natural) ? error_bound(a, b, sweep.dtype.value_or(natural)) : 0;
  for (const Mode mode : sweep.modes) {
    if (mode == Mode::valid && !one_covers_the_other(a.shape(), b.shape())) continue;
    const Reference expected = crop(full, a.shape(), b.shape(), mode);
    for (const ConvolutionMethod method : sweep.methods.empty() ? affordable_methods(a, b) : sweep.methods) {
      Stage stage(sweep.placement);
      const ConvolutionOptions options{.mode = mode, .dtype = sweep.dtype, .method = method};
      testing::AssertionResult result =
          outcome_of([&] { return gives(stage, a, b, options, expected, bound); });
      if (!result)
        return result << "\nin mode " << label(mode) << ", method " << label(method) << stage.notes();
    }
  }
  return testing::AssertionSuccess();
}

FftPlan FftCall::plan(const Device& device, const Layout& layout) const {
  FftOptions one_way = options;
  one_way.directions = inverse ? Directions::inverse : Directions::forward;
  return {device, layout, one_way};
}

Array run_fft(const Array& x, const FftCall& call) {
  Stage stage(call.placement);
  return transform_on(stage, x, call);
}

testing::AssertionResult fft_holds(const Array& x, const FftReference& expected, const FftCall& call) {
  Stage stage(call.placement);
  testing::AssertionResult result = outcome_of([&] { return near(transform_on(stage, x, call), expected); });
  if (result) return result;
  return result << "\nin the " << (call.inverse ? "inverse" : "forward") << " transform of kind "
                << static_cast<int>(call.options.kind) << (call.in_place ? ", in place" : "")
                << stage.notes();
}

testing::AssertionResult fft_holds(const Array& x, const FftCall& call) {
  return fft_holds(x, fft_reference(x, call.options, call.inverse), call);
}

}  // namespace papilio::test
