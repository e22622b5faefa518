// What every guarded run shares: placing its arrays, lending it a workspace, and reporting its failure.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "conformance/checks.hpp"

namespace papilio::test {

/// Draws the choices that a Placement leaves open, and notes them for a failure's message.
class Stage {
 public:
  explicit Stage(const Placement& placement)
      : device_(placement.device),
        home_(placement.on_host ? Device() : placement.device),
        scatter_(placement.seed.has_value()),
        row_gap_(placement.row_gap),
        misalignment_(placement.misalignment),
        random_(placement.seed.value_or(0)),
        plan_knows_strides_(!random_.one_in(4)) {}

  Guarded input(const Array& values) {
    const Layout layout = place(values.layout());
    return {home_, values, layout, misalignment()};
  }

  Guarded output(const Layout& dense) {
    const Layout layout = place(dense);
    return {home_, layout, misalignment()};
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
    const Layout layout = scatter_ && !random_.one_in(4) ? random_.strided(dense) : with_gaps(dense);
    notes_ += "\n  " + to_string(layout);
    return layout;
  }

  [[nodiscard]] Layout with_gaps(const Layout& dense) const {
    if (row_gap_ == 0) return dense;
    Extents strides = dense.strides();
    strides[0] += row_gap_;
    return {dense.type(), dense.shape(), strides};
  }

  std::int64_t misalignment() { return scatter_ ? random_.between(0, 7) : misalignment_; }

  Device device_;
  /// Of the arrays.
  Device home_;
  bool scatter_;
  std::int64_t row_gap_;
  std::int64_t misalignment_;
  Random random_;
  bool plan_knows_strides_;
  std::string notes_;
};

inline void check_unchanged(const Guarded& input, const Array& values) {
  const testing::AssertionResult same = identical(input.read(), values);
  if (!same) throw std::runtime_error(std::string("an input was changed: ") + same.message());
}

template <class Call>
Array transform_on(Stage& stage, const Array& x, const Call& call) {
  Guarded in = stage.input(x);
  const auto plan = call.plan(stage.device(), stage.planned(in));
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

}  // namespace papilio::test
