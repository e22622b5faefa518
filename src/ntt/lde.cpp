// The public plans of low-degree extensions: an inverse transform to coefficients in natural order, and a
// forward one whose cosets all read them.
#include <algorithm>

#include "base/float_state.hpp"
#include "ntt/field.hpp"
#include "ntt/transform.hpp"
#include "runtime/access.hpp"

namespace papilio {

struct LdePlan::State {
  Device device;
  Field field;
  Layout input;
  Layout result;
  /// Of the coefficients, where they lie in the workspace.
  Layout coefficients;
  i64 blowup;
  Transform inverse;
  Transform forward;

  [[nodiscard]] i64 coefficient_bytes() const {
    if (forward.may_read_output()) return 0;
    return round_up(coefficients.size() * element_bytes(coefficients.type(), field.is_wide()),
                    workspace_alignment);
  }
  [[nodiscard]] i64 workspace_bytes() const {
    return coefficient_bytes() + std::max(inverse.workspace_bytes(), forward.workspace_bytes());
  }
};

LdePlan::LdePlan(const Device& device, const Layout& layout, std::int64_t blowup, const LdeOptions& options) {
  const DefaultFloatState float_state;
  const detail::FieldData& field = detail::Access::data(options.field);
  const Layout elements = element_layout("the input", layout, field.is_wide);
  const std::size_t axis = checked_axis(options.axis, elements, options.field.list_size(), field.is_wide);
  check_orders(options.in_order, options.out_order);
  if (blowup < 1 || !is_power_of_two(blowup))
    fail(ErrorCode::invalid_value, "blowup is ", blowup, ", but must be a power of two: 1, 2, 4, ...");
  Extents shape = elements.shape();
  const i64 length = shape[axis];
  const std::string what = concat("axis ", axis, " has length ", length);
  for (std::size_t index = 0; index < field.primes.size(); ++index) field.check_order(index, length, what);
  const int bits = log2_down(length) + log2_down(blowup);
  if (bits > 62) fail(ErrorCode::invalid_value, what, ", and blowup ", blowup, " makes it longer than 2^62");
  shape[axis] = power_of_two(bits);
  const std::vector<recipe::Prime> primes = detail::transform_primes(
      field, shape[axis], {.root = options.root, .shift = options.shift, .shifts = true},
      concat(what, ", which blowup ", blowup, " makes ", shape[axis]));
  const Layout result = result_layout_of(shape, field.largest(), field.is_wide, options.dtype);
  const i64 bytes = element_bytes(result.type(), field.is_wide);
  const Layout coefficients(recipe::word_of(bytes), elements.shape());

  ntt_planner::Problem down{.primes = primes,
                            .is_list = field.is_list,
                            .result_bytes = bytes,
                            .layout = elements,
                            .axis = axis,
                            .inverse = true,
                            .in_order = options.in_order,
                            .extends = true};
  for (std::size_t index = 0; index < primes.size(); ++index)
    down.primes[index] = {primes[index].modulus,
                          field.primes[index].modular.power(primes[index].root, blowup)};
  const ntt_planner::Problem up{.primes = primes,
                                .is_list = field.is_list,
                                .result_bytes = bytes,
                                .layout = coefficients,
                                .axis = axis,
                                .out_order = options.out_order,
                                .copies = blowup,
                                .extends = true};
  const detail::Backend& backend = detail::Access::backend(device);
  std::future<Transform> inverse = start_transform(backend, down);
  std::future<Transform> forward = start_transform(backend, up);
  state_ = std::make_shared<const State>(
      State{device, options.field, layout, result, coefficients, blowup, inverse.get(), forward.get()});
}

const Layout& LdePlan::result_layout() const noexcept { return state_->result; }

std::size_t LdePlan::workspace_bytes() const noexcept {
  return Workspace::public_size(state_->workspace_bytes());
}

std::size_t LdePlan::table_bytes() const noexcept {
  return sizeof(State) + state_->inverse.table_bytes() + state_->forward.table_bytes();
}

std::string LdePlan::describe() const {
  return concat(detail::Access::data(state_->field).short_name(), " LDE by ", state_->blowup, " on ",
                state_->device.name(), "\ninverse: ", state_->inverse.describe(),
                "forward: ", state_->forward.describe());
}

void LdePlan::run(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  keep_with_graph(state_->device, options.stream, state_);
  const State& state = *state_;
  check_operand("in", in, state.input);
  const View<const void> written = out;
  check_operand("out", written, state.result);
  check_output("out", out, {{"in", &in}});
  if (state.result.size() == 0) return;

  const DefaultFloatState float_state;
  const bool wide = state.field.is_wide();
  ResidentElements from("in", in, state.device, wide);
  const ResidentElements to("out", written, state.device, wide);
  const Workspace workspace(detail::Access::backend(state.device), state.workspace_bytes(), options);
  from.fetch(options.stream);

  Run run = workspace.run();
  const Elements values = to.elements();
  Elements coefficients{run.workspace, state.coefficients, wide};
  if (state.forward.may_read_output())
    coefficients = {
        values.data, {state.coefficients.type(), state.coefficients.shape(), values.layout.strides()}, wide};
  run.workspace += state.coefficient_bytes();
  state.inverse.run(from.elements(), coefficients, part_of(run, 0, 1 + state.blowup));
  state.forward.run(coefficients, values, part_of(run, 1, 1 + state.blowup, state.blowup));
  to.deliver(out, options.stream);
}

}  // namespace papilio
