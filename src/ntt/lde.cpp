// The public plans of coset low-degree extensions (LDE). An inverse transform takes n values to coefficients
// in natural order. A forward one evaluates those at the `blowup` n points shift root^k, as `blowup` cosets
// of n points that all read the same coefficients.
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
        coefficients_(recipe::word_of(problem.result_bytes), problem.elements.shape()),
        blowup_(blowup) {
    const ntt_planner::Direction both{.primes = problem.primes,
                                      .is_list = field_.list_size() > 0,
                                      .result_bytes = problem.result_bytes,
                                      .layout = problem.elements,
                                      .axis = problem.axis,
                                      .extends = true};
    ntt_planner::Direction down = both;
    down.inverse = true;
    down.in_order = options.in_order;
    for (std::size_t index = 0; index < down.primes.size(); ++index) {
      recipe::Prime& prime = down.primes[index];
      prime = {prime.modulus, Access::data(field_).primes[index].modular.power(prime.root, blowup)};
    }
    ntt_planner::Direction up = both;
    up.layout = coefficients_;
    up.out_order = options.out_order;
    up.copies = blowup;

    auto inverse = start_transform(backend, down);
    auto forward = start_transform(backend, up);
    inverse_ = adopt(inverse.get());
    forward_ = adopt(forward.get());
    if (!forward_->may_read_output()) region_ = reserve(coefficients_.size() * problem.result_bytes);
  }

  void describe(std::ostream& stream) const override {
    stream << Access::data(field_).short_name() << " LDE by " << blowup_ << " on " << device.name()
           << "\ninverse: " << *inverse_ << "forward: " << *forward_;
  }

  void run(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const bool wide = field_.is_wide();
    const View<const void> written = out;
    const Operand input = element_operand("in", in, input_, wide);
    const auto extend = [&](const Resident& from, const Resident& /*same*/, const Resident& to,
                            const Run& run) {
      const Elements values = elements_of(to, wide);
      const Elements coefficients =
          forward_->may_read_output()
              ? Elements{values.data,
                         {coefficients_.type(), coefficients_.shape(), values.layout.strides()},
                         wide}
              : Elements{run.at(region_), coefficients_, wide};
      const Run inner = for_children(run);
      inverse_->run({elements_of(from, wide), coefficients}, inner.part(0, 1 + blowup_));
      forward_->run({coefficients, values}, inner.part(1, 1 + blowup_, blowup_));
    };
    run_call({device, {&input, 1}, element_operand("out", written, result, wide), Aliasing::none, options},
             workspace_bytes(), extend);
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  Field field_;
  Layout input_;
  /// The coefficients lie at the start of the output if the forward transform can read them there, and else
  /// in this region with this layout.
  Layout coefficients_;
  Region region_;
  i64 blowup_;
  const Transform* inverse_;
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
  state_->run(in, out, options);
}

LdePlan detail::cached_plan(const Device& device, const Layout& layout, std::int64_t blowup,
                            const LdeOptions& options) {
  return cached<LdePlan>("lde", device, layout, blowup, options);
}

}  // namespace papilio
