// Guarded runs, checked against the oracles.
#include "conformance/checks.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>

#include "support/devices.hpp"

namespace papilio::test {
namespace {

/// Draws the choices that a Placement leaves open, and notes them for a failure's message.
class Stage {
 public:
  explicit Stage(const Placement& placement)
      : device_(placement.device),
        scatter_(placement.seed.has_value()),
        random_(placement.seed.value_or(0)),
        plan_knows_strides_(!random_.one_in(4)) {}

  Guarded input(const Array& values) {
    const Layout layout = place(values.layout());
    return {device_, values, layout, misalignment()};
  }

  Guarded output(const Layout& dense) {
    const Layout layout = place(dense);
    return {device_, layout, misalignment()};
  }

  [[nodiscard]] Layout planned(const Guarded& array) const {
    return plan_knows_strides_ ? array.layout() : Layout(array.layout().type(), array.layout().shape());
  }

  template <class Plan, class Run>
  void run(const Plan& plan, Run run) {
    notes_ += "\n" + plan.describe();
    if (scatter_ && random_.one_in(3)) {
      run(RunOptions{});
      return;
    }
    GuardedWorkspace workspace(device_, plan.workspace_bytes());
    run(RunOptions{.workspace = workspace.bytes()});
    workspace.check();
  }

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  Layout place(const Layout& dense) {
    const Layout layout = scatter_ && !random_.one_in(4) ? random_.strided(dense) : dense;
    notes_ += "\n  " + to_string(layout);
    return layout;
  }

  std::int64_t misalignment() { return scatter_ ? random_.between(0, 7) : 0; }

  Device device_;
  bool scatter_;
  Random random_;
  bool plan_knows_strides_;
  std::string notes_;
};

void check_unchanged(const Guarded& input, const Array& values) {
  const testing::AssertionResult same = identical(input.read(), values);
  if (!same) throw std::runtime_error(std::string("an input was changed: ") + same.message());
}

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

NttPlan plan_of(const Device& device, const Layout& layout, const NttCall& call) {
  return {device,
          layout,
          {.field = Field::named(call.field.name),
           .axis = call.axis,
           .in_order = call.in_order,
           .out_order = call.out_order,
           .directions = call.inverse ? Directions::inverse : Directions::forward}};
}

FftPlan plan_of(const Device& device, const Layout& layout, FftCall call) {
  call.options.directions = call.inverse ? Directions::inverse : Directions::forward;
  return {device, layout, call.options};
}

template <class Call>
Array transform_on(Stage& stage, const Array& x, const Call& call) {
  Guarded in = stage.input(x);
  const auto plan = plan_of(stage.device(), stage.planned(in), call);
  const auto transform_into = [&](Guarded& out) {
    stage.run(plan, [&](const RunOptions& run) {
      call.inverse ? plan.inverse(in.view(), out.view(), run) : plan.forward(in.view(), out.view(), run);
    });
    return out.read();
  };
  if (call.in_place) return transform_into(in);
  Guarded out = stage.output(plan.result_layout());
  Array result = transform_into(out);
  check_unchanged(in, x);
  return result;
}

/// Turns an exception into a failure, so that the case is reported with it.
template <class Check>
testing::AssertionResult outcome_of(Check check) {
  try {
    return check();
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << error.what();
  }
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
const char* label(Order order) { return order == Order::natural ? "natural" : "bitrev"; }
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

Array run_ntt(const Array& x, const NttCall& call) {
  Stage stage(call.placement);
  return transform_on(stage, x, call);
}

testing::AssertionResult transforms(const Array& x, const Array& expected, const NttCall& call) {
  Stage stage(call.placement);
  testing::AssertionResult result =
      outcome_of([&] { return identical(transform_on(stage, x, call), expected); });
  if (result) return result;
  return result << "\nin " << (call.inverse ? "the inverse of " : "") << call.field.name << ", "
                << label(call.in_order) << " to " << label(call.out_order) << ", axis " << call.axis
                << (call.in_place ? ", in place" : "") << stage.notes();
}

testing::AssertionResult transforms(const Array& x, const NttCall& call) {
  const Order from = call.inverse ? call.out_order : call.in_order;
  const Order to = call.inverse ? call.in_order : call.out_order;
  const Array natural = reordered(residues(call.field, x), from, call.axis);
  const Array expected = (call.inverse ? textbook_intt : textbook_ntt)(call.field, natural, call.axis);
  return transforms(x, reordered(expected, to, call.axis), call);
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
