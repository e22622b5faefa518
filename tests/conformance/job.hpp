// One problem for each way through the library, so that a promise about all runs is tested on them all.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <variant>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"

namespace papilio::test {

class Job {
 public:
  /// Jobs that are just large enough for threads.
  explicit Job(int index);
  static constexpr int count = 41;
  static constexpr int tiled_image = 1;
  static constexpr int long_ntt = 8;

  /// Jobs that are long enough to owe a report of progress.
  static Job lengthy(int index);
  static constexpr int lengthy_count = 13;

  /// Plans and runs.
  [[nodiscard]] Array run(const Device& device) const;
  [[nodiscard]] testing::AssertionResult is_right(const Array& result) const;
  /// Exact convolution, which alone may allocate as it runs.
  [[nodiscard]] bool may_allocate() const {
    const auto* options = std::get_if<ConvolutionOptions>(&call_);
    return options != nullptr && is_exact(input_.type(), kernel_->type(), *options);
  }
  /// Whether a run waits for a GPU: to learn of an exact convolution's values, or whether the sum of a new
  /// kernel is zero.
  [[nodiscard]] bool waits() const;

 private:
  friend class ReadyJob;

  Job(Type type, const Extents& a, const Extents& b, ConvolutionMethod method);
  Job(Type type, const Extents& a, const Extents& b, const ConvolutionOptions& options);
  Job(Type type, const Extents& shape, const FftOptions& options);
  Job(const Extents& shape, const NttCall& call);
  Job(const Extents& shape, const LdeCall& call);
  Job(const Extents& a, const Extents& b, const PolymulCall& call);
  static Job numbered(int index);
  /// Puts `value` in a run of cells of the input.
  Job spoilt(Real value, std::int64_t first, std::int64_t count) &&;

  Array input_;
  std::optional<Array> kernel_;
  std::variant<ConvolutionOptions, FftOptions, NttCall, LdeCall, PolymulCall> call_;
  /// A convolution goes by a Convolver.
  bool prepared_ = false;
};

/// A job's plan and its arrays on a device. The job must outlive it.
class ReadyJob {
 public:
  ReadyJob(const Job& job, const Device& device);
  /// Shares the plan.
  [[nodiscard]] ReadyJob with_fresh_arrays() const { return {*job_, device_, plan_.value()}; }

  [[nodiscard]] std::size_t workspace_bytes() const;
  /// Leaves only the arrays.
  void drop_plan() { plan_.reset(); }
  /// Allocates nothing itself.
  void run(const RunOptions& options = {});
  [[nodiscard]] Array result() const { return out_.read(); }

 private:
  using Plan = std::variant<ConvolutionPlan, Convolver, FftPlan, NttPlan, LdePlan, PolymulPlan, Multiplier>;

  ReadyJob(const Job& job, const Device& device, Plan plan);
  static Plan plan_of(const Job& job, const Device& device);

  const Job* job_;
  Device device_;
  std::optional<Plan> plan_;
  Guarded input_;
  std::optional<Guarded> kernel_;
  Guarded out_;
  /// Of an extension that writes them.
  std::optional<Guarded> coefficients_;
};

}  // namespace papilio::test
