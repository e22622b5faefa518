// Guarded runs, checked against the oracles.
#include "conformance/checks.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "conformance/stage.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

struct Outcome {
  Array result;
  Report report;
};

template <class Plan, class... Inputs>
Outcome outcome_on(Stage& stage, const Plan& plan, std::size_t max_memory, Inputs&... inputs) {
  Guarded out = stage.output(plan.result_layout());
  Report report;
  stage.run(plan, [&](const RunOptions& run) { report = plan.run(inputs.view()..., out.view(), run); });
  const std::size_t bytes = std::max(report.workspace_bytes, plan.workspace_bytes());
  if (max_memory != 0 && bytes > max_memory)
    throw std::runtime_error("the run took " + std::to_string(bytes) + " bytes");
  return {out.read(), report};
}

Outcome convolve_on(Stage& stage, const Array& a, const Array& b, const ConvolutionOptions& options,
                    bool prepared) {
  Guarded first = stage.input(a);
  Guarded second = stage.input(b);
  std::optional<Outcome> outcome;
  if (prepared) {
    const Convolver convolver(stage.device(), stage.planned(first), second.view(), options);
    check_unchanged(second, b);
    // It must have its own copy by now.
    copy(Array(b.type(), b.shape()).view(), second.view());
    outcome = outcome_on(stage, convolver, options.max_memory, first);
  } else {
    const ConvolutionPlan plan(stage.device(), stage.planned(first), stage.planned(second), options);
    outcome = outcome_on(stage, plan, options.max_memory, first, second);
    check_unchanged(second, b);
  }
  check_unchanged(first, a);
  return std::move(*outcome);
}

std::vector<ConvolutionMethod> affordable_methods(const Array& a, const Array& b,
                                                  const ConvolutionOptions& options, std::int64_t cells) {
  std::int64_t terms = cells * (is_complex(result_type(a.type(), b.type())) ? 4 : 1);
  for (const std::size_t axis : convolved_axes(options.axes, a.shape().size())) {
    terms *=
        options.boundary == Boundary::zero ? std::min(a.shape()[axis], b.shape()[axis]) : b.shape()[axis];
  }
  std::vector methods = every_method;
  // A device would compile kernels for one more method.
  if (!is_exact(a.type(), b.type(), options) && !device().is_cpu())
    std::erase(methods, ConvolutionMethod::automatic);
  if (terms > scaled(200'000'000, 20'000'000)) std::erase(methods, ConvolutionMethod::direct);
  return methods;
}

/// The sweep's methods, with these options.
testing::AssertionResult convolves_by_each_method(const Array& a, const Array& b, ConvolutionOptions options,
                                                  const ConvolutionSweep& sweep) {
  const Expected expected = sampled_convolution(a, b, options, sweep.samples);
  const bool compares_all = expected.exact && sweep.samples != 0;
  std::optional<Array> reference;
  const auto holds = [&](Stage& stage) {
    const auto run = [&] { return convolve_on(stage, a, b, options, sweep.prepared); };
    if (expected.overflows())
      return fails(ErrorCode::overflow, {options.limbs > 0 ? "limb" : name_of(expected.layout.type())}, run);
    const auto [result, report] = run();
    if (sweep.reports != nullptr) (*sweep.reports)[options.method] = report;
    testing::AssertionResult right =
        within(result, options.method == ConvolutionMethod::transform && options.nan == NanPolicy::propagate
                           ? expected
                           : expected.guarded());
    if (right && compares_all) {
      if (!reference) {
        ConvolutionOptions plain = options;
        plain.max_memory = 0;
        reference = stage.device().is_cpu() ? result : run_convolution(a, b, plain, {.device = Device()});
      }
      right = identical(result, *reference) << "beside the first method on the CPU";
    }
    return right << "primes: " << report.primes;
  };
  for (const ConvolutionMethod method :
       sweep.methods.empty() ? affordable_methods(a, b, options, expected.layout.size()) : sweep.methods) {
    options.method = method;
    Stage stage(sweep.placement);
    testing::AssertionResult result = outcome_of([&] { return holds(stage); });
    if (!result)
      return result << "\nin " << to_string(options) << (sweep.prepared ? ", prepared" : "") << stage.notes();
  }
  return testing::AssertionSuccess();
}

/// What a refusal of this max_memory asks for. Any other error is thrown on.
std::size_t memory_asked_for(const Error& error, std::size_t limit) {
  const std::string message = error.what();
  const std::string words = "needs at least ";
  const std::size_t place = message.find(words);
  if (error.code() != ErrorCode::invalid_value ||
      !message.starts_with("max_memory is " + std::to_string(limit) + " byte") || place == std::string::npos)
    throw error;
  return std::stoull(message.substr(place + words.size()));
}

}  // namespace

std::vector<Type> every_type() {
  std::vector<Type> types{Type::boolean};
  types.insert(types.end(), integer_types.begin(), integer_types.end());
  types.insert(types.end(), inexact_types.begin(), inexact_types.end());
  return types;
}

std::string device_name() {
  const std::string name = environment("PAPILIO_TEST_DEVICE");
  return name.empty() ? "cpu" : name;
}

const Device& device() {
  static const Device opened = Device::open(device_name());
  return opened;
}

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

int trials(int on_cpu) { return device().is_cpu() || slow_tests_wanted() ? on_cpu : 1; }

std::int64_t scaled(std::int64_t usual, std::int64_t reduced) {
  return device().name().starts_with("sycl") && !slow_tests_wanted() ? reduced : usual;
}

Array run_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                      const Placement& placement) {
  Stage stage(placement);
  return convolve_on(stage, a, b, options, false).result;
}

testing::AssertionResult convolves(const Array& a, const Array& b, const ConvolutionSweep& sweep) {
  ConvolutionOptions options = sweep.options;
  int runs = 0;
  for (const Mode mode : sweep.modes.empty() ? std::vector{options.mode} : sweep.modes) {
    if (mode == Mode::valid && !one_covers_the_other(a.shape(), b.shape(), options.axes)) continue;
    options.mode = mode;
    for (const Rounding rounding :
         sweep.roundings.empty() ? std::vector{options.rounding} : sweep.roundings) {
      options.rounding = rounding;
      const testing::AssertionResult result = convolves_by_each_method(a, b, options, sweep);
      if (!result) return result;
      ++runs;
    }
  }
  return runs > 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << "no mode suits these shapes";
}

std::size_t min_memory(const std::function<void(std::size_t)>& attempt) {
  try {
    attempt(1);
  } catch (const Error& error) {
    return memory_asked_for(error, 1);
  }
  return 1;
}

std::size_t enough_memory(const Array& a, const Array& b, ConvolutionSweep sweep, std::size_t limit) {
  for (int refusals = 0; refusals <= 2; ++refusals) {
    try {
      Stage stage(sweep.placement);
      sweep.options.max_memory = limit;
      convolve_on(stage, a, b, sweep.options, sweep.prepared);
      return limit;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::overflow) return limit;
      limit = memory_asked_for(error, limit);
    }
  }
  throw std::runtime_error("what a run asked for was refused in turn, for " + std::to_string(limit) +
                           " bytes");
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
