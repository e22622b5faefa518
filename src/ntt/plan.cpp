// The public plans of number-theoretic transforms.
#include <algorithm>

#include "base/float_state.hpp"
#include "base/overlap.hpp"
#include "ntt/field.hpp"
#include "ntt/transform.hpp"
#include "runtime/access.hpp"

namespace papilio {
namespace {

constexpr int max_direct_bits = 14;

void check_method(NttMethod method, i64 length) {
  check_choice("method", method, NttMethod::six_step, "automatic, direct, cooley_tukey or six_step");
  if (method == NttMethod::direct && length > power_of_two(max_direct_bits)) {
    fail(ErrorCode::invalid_value, "the length is ", length, ", but the direct method takes at most ",
         power_of_two(max_direct_bits), "; use another method");
  }
}

}  // namespace

struct NttPlan::State {
  Device device;
  Field field;
  Layout input;
  Layout result;
  /// Forward, then inverse.
  std::array<std::optional<Transform>, 2> directions{};

  void run(bool inverse, const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const std::optional<Transform>& transform = directions[inverse ? 1 : 0];
    if (!transform) fail_direction(inverse);
    check_operand("in", in, input);
    const View<const void> written = out;
    check_operand("out", written, result);
    if (same_elements(in.data(), in.layout(), out.data(), out.layout())) {
      check_output("out", out, {});
    } else {
      check_output("out", out, {{"in", &in}});
    }
    if (result.size() == 0) return;

    const DefaultFloatState float_state;
    ResidentElements from("in", in, device, field.is_wide());
    const ResidentElements to("out", written, device, field.is_wide());
    const Workspace workspace(detail::Access::backend(device), transform->workspace_bytes(), options);
    from.fetch(options.stream);
    transform->run(from.elements(), to.elements(), workspace.run());
    to.deliver(out, options.stream);
  }
};

NttPlan::NttPlan(const Device& device, const Layout& layout, const NttOptions& options) {
  const DefaultFloatState float_state;
  const detail::FieldData& field = detail::Access::data(options.field);
  const Layout elements = element_layout("the input", layout, field.is_wide);
  const std::size_t axis = checked_axis(options.axis, elements, options.field.list_size(), field.is_wide);
  check_orders(options.in_order, options.out_order);
  check_directions(options.directions);
  const i64 length = elements.shape()[axis];
  State state{device, options.field, layout,
              result_layout_of(elements.shape(), field.largest(), field.is_wide, options.dtype)};
  ntt_planner::Problem problem{
      .primes = detail::transform_primes(field, length, {options.root, options.shift, options.negacyclic},
                                         concat("axis ", axis, " has length ", length)),
      .is_list = field.is_list,
      .result_bytes = element_bytes(state.result.type(), field.is_wide),
      .layout = elements,
      .axis = axis,
      .in_order = options.in_order,
      .out_order = options.out_order,
      .method = options.method};
  check_method(options.method, length);

  const detail::Backend& backend = detail::Access::backend(device);
  std::array<std::future<Transform>, 2> transforms;
  if (options.directions != Directions::inverse) transforms[0] = start_transform(backend, problem);
  problem.inverse = true;
  std::swap(problem.in_order, problem.out_order);
  if (options.directions != Directions::forward) transforms[1] = start_transform(backend, problem);
  for (const int index : {0, 1}) {
    if (transforms[index].valid()) state.directions[index] = transforms[index].get();
  }
  state_ = std::make_shared<const State>(std::move(state));
}

const Layout& NttPlan::result_layout() const noexcept { return state_->result; }

std::size_t NttPlan::workspace_bytes() const noexcept {
  i64 bytes = 0;
  for (const auto& transform : state_->directions)
    bytes = std::max(bytes, transform ? transform->workspace_bytes() : 0);
  return Workspace::public_size(bytes);
}

std::size_t NttPlan::table_bytes() const noexcept {
  std::size_t bytes = sizeof(State);
  for (const auto& transform : state_->directions) bytes += transform ? transform->table_bytes() : 0;
  return bytes;
}

std::string NttPlan::describe() const {
  std::string text;
  for (const int index : {0, 1}) {
    if (!state_->directions[index]) continue;
    text += concat(index == 0 ? "forward " : "inverse ", detail::Access::data(state_->field).short_name(),
                   " NTT on ", state_->device.name(), ": ", state_->directions[index]->describe());
  }
  return text;
}

void NttPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  keep_with_graph(state_->device, options.stream, state_);
  state_->run(false, in, out, options);
}

void NttPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  keep_with_graph(state_->device, options.stream, state_);
  state_->run(true, in, out, options);
}

}  // namespace papilio
