// The public plans of number-theoretic transforms.
#include "ntt/problem.hpp"
#include "ntt/transform.hpp"
#include "runtime/operation.hpp"

namespace papilio {

class detail::Ntt final : public Operation {
 public:
  Ntt(const Device& device, const Layout& input, const NttProblem& problem, const NttOptions& options)
      : Operation(device, problem.result), field_(options.field), input_(input) {
    constexpr i64 max_direct_length = 1 << 14;
    if (const i64 length = problem.elements.shape()[problem.axis];
        options.method == NttMethod::direct && length > max_direct_length) {
      fail(ErrorCode::invalid_value, "the length is ", length, ", but the direct method takes at most ",
           max_direct_length, "; use another method");
    }
    ntt_planner::Direction direction{.primes = problem.primes,
                                     .is_list = field_.list_size() > 0,
                                     .result_bytes = problem.result_bytes,
                                     .layout = problem.elements,
                                     .axis = problem.axis,
                                     .in_order = options.in_order,
                                     .out_order = options.out_order,
                                     .method = options.method};
    std::array<std::future<std::unique_ptr<Transform>>, 2> started;
    if (options.directions != Directions::inverse) started[0] = start_transform(backend, direction);
    direction.inverse = true;
    std::swap(direction.in_order, direction.out_order);
    if (options.directions != Directions::forward) started[1] = start_transform(backend, direction);
    for (const int index : {0, 1}) {
      if (started[index].valid()) directions_[index] = adopt(started[index].get());
    }
  }

  void describe(std::ostream& stream) const override {
    for (const int index : {0, 1}) {
      if (directions_[index] == nullptr) continue;
      stream << (index == 0 ? "forward " : "inverse ") << Access::data(field_).short_name() << " NTT on "
             << device.name() << ": " << *directions_[index];
    }
  }

  void run(bool inverse, const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const Transform* const transform = directions_[inverse ? 1 : 0];
    if (transform == nullptr) fail_direction(inverse);
    const bool wide = field_.is_wide();
    const View<const void> written = out;
    const Operand input = element_operand("in", in, input_, wide);
    run_call(
        {device, {&input, 1}, element_operand("out", written, result, wide), Aliasing::in_place, options},
        transform->workspace_bytes(),
        [&](const Resident& from, const Resident& /*same*/, const Resident& to, const Run& run) {
          transform->run({elements_of(from, wide), elements_of(to, wide)}, run);
        });
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  Field field_;
  Layout input_;
  /// The forward transform and the inverse one. A direction that was not asked for is null.
  std::array<const Transform*, 2> directions_{};
};

NttPlan::NttPlan(const Device& device, const Layout& layout, const NttOptions& options) {
  const DefaultFloatState float_state;
  state_ = std::make_shared<const detail::Ntt>(device, layout, NttProblem(layout, options), options);
}

const Layout& NttPlan::result_layout() const noexcept { return state_->result; }
std::size_t NttPlan::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t NttPlan::table_bytes() const noexcept { return state_->table_bytes(); }
std::string NttPlan::describe() const { return state_->description(); }

void NttPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(false, in, out, options);
}

void NttPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(true, in, out, options);
}

NttPlan detail::cached_plan(const Device& device, const Layout& layout, const NttOptions& options) {
  return cached<NttPlan>("ntt", device, layout, options);
}

}  // namespace papilio
