// The public plans of coset low-degree extensions (LDE). An inverse transform takes n values to coefficients.
// A forward one evaluates those at the `blowup` n points shift root^k, as `blowup` cosets of n points that
// all read the same coefficients. One network does both, unless the coefficients are given or wanted.
#include "ntt/problem.hpp"
#include "ntt/transform.hpp"
#include "runtime/operation.hpp"

namespace papilio {

class detail::Lde final : public Operation {
 public:
  Lde(const Device& device, const Layout& input, const NttProblem& problem, i64 blowup,
      const LdeOptions& options)
      : Operation(device, problem.result),
        field_(options.field),
        input_(input),
        coefficients_(result.type(), input.shape()),
        blowup_(blowup) {
    ntt_planner::Direction forward{.primes = problem.primes,
                                   .is_list = field_.list_size() > 0,
                                   .result_bytes = problem.result_bytes,
                                   .layout = problem.elements,
                                   .axis = problem.axis,
                                   .in_order = options.in_order,
                                   .out_order = options.out_order,
                                   .copies = blowup,
                                   .extends = true,
                                   .interpolates = options.coefficients == Coefficients::unused};
    std::future<std::unique_ptr<Transform>> started;
    if (options.coefficients == Coefficients::written) {
      ntt_planner::Direction inverse = forward;
      inverse.inverse = true;
      inverse.out_order = forward.in_order = Order::natural;
      inverse.copies = 1;
      for (recipe::Prime& prime : inverse.primes)
        prime = {prime.modulus, Modular(prime.modulus).power(prime.root, blowup)};
      started = start_transform(backend, inverse);
      forward.layout = {recipe::word_of(problem.result_bytes), problem.elements.shape()};
    }
    forward_ = adopt(std::make_unique<Transform>(backend, forward));
    if (started.valid()) inverse_ = adopt(started.get());
  }

  void describe(std::ostream& stream) const override {
    stream << Access::data(field_).short_name() << " LDE by " << blowup_ << " on " << device.name() << ": ";
    if (inverse_ != nullptr) stream << *inverse_ << "and then ";
    stream << *forward_;
  }

  void run(const View<const void>& in, const View<void>& out, const View<void>* coefficients,
           const RunOptions& options) const {
    if (coefficients == nullptr && inverse_ != nullptr)
      fail(ErrorCode::invalid_value,
           "this plan writes the coefficients too, so run it with an array for them");
    if (coefficients != nullptr && inverse_ == nullptr)
      fail(ErrorCode::invalid_value,
           "this plan writes no coefficients; make it with the option `coefficients` set to written");
    const bool wide = field_.is_wide();
    const View<const void> written = out;
    const Operand input = element_operand("in", in, input_, wide);
    const Operand output = element_operand("out", written, result, wide);
    const Call call{device, {&input, 1}, output, Aliasing::none, options};
    if (coefficients == nullptr) {
      return run_call(
          call, workspace_bytes(),
          [&](const Resident& from, const Resident& /*same*/, const Resident& to, const Run& run) {
            forward_->run({elements_of(from, wide), elements_of(to, wide)}, run);
          });
    }
    const View<const void> second = *coefficients;
    check_operand("coefficients", second, coefficients_);
    check_output("coefficients", second, {{"in", &in}, {"out", &written}});
    run_call(call, workspace_bytes(),
             [&](const Resident& from, const Resident& /*same*/, const Resident& to, const Run& run) {
               const Resident between(element_operand("coefficients", second, coefficients_, wide), device);
               inverse_->run({elements_of(from, wide), elements_of(between, wide)}, run.part(0, 1 + blowup_));
               forward_->run({elements_of(between, wide), elements_of(to, wide)},
                             run.part(1, 1 + blowup_, blowup_));
               between.deliver(run.stream);
             });
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  Field field_;
  Layout input_;
  Layout coefficients_;
  i64 blowup_;
  /// Null unless the coefficients are written.
  const Transform* inverse_ = nullptr;
  const Transform* forward_;
};

LdePlan::LdePlan(const Device& device, const Layout& layout, std::int64_t blowup, const LdeOptions& options) {
  const DefaultFloatState float_state;
  state_ = std::make_shared<const detail::Lde>(device, layout, NttProblem(layout, blowup, options), blowup,
                                               options);
}

const Layout& LdePlan::result_layout() const noexcept { return state_->result; }
std::size_t LdePlan::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t LdePlan::table_bytes() const noexcept { return state_->table_bytes(); }
std::string LdePlan::describe() const { return state_->description(); }

void LdePlan::run(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(in, out, nullptr, options);
}

void LdePlan::run_with_coefficients(const View<const void>& in, const View<void>& out,
                                    const View<void>& coefficients, const RunOptions& options) const {
  state_->run(in, out, &coefficients, options);
}

LdePlan detail::cached_plan(const Device& device, const Layout& layout, std::int64_t blowup,
                            const LdeOptions& options) {
  return cached<LdePlan>("lde", device, layout, blowup, options);
}

}  // namespace papilio
