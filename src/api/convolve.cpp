// The public convolution plan.
#include "api/access.hpp"
#include "api/operands.hpp"
#include "base/float_state.hpp"
#include "convolve/planner.hpp"

namespace papilio {

struct ConvolutionPlan::State {
  Device device;
  Layout a;
  Layout b;
  recipe::Convolution recipe;
  Layout result;
  std::unique_ptr<recipe::ConvolutionProgram> program;
};

ConvolutionPlan::ConvolutionPlan(const Device& device, const Layout& a, const Layout& b,
                                 const ConvolutionOptions& options) {
  const DefaultFloatState float_state;
  const detail::Backend& backend = detail::Access::backend(device);
  const recipe::Convolution recipe = convolve_planner::plan(a, b, options, backend.machine());
  state_ = std::make_shared<const State>(State{
      device, a, b, recipe, convolve_planner::result_layout(recipe, a.rank()), backend.prepare(recipe)});
}

const Layout& ConvolutionPlan::result_layout() const noexcept { return state_->result; }

std::size_t ConvolutionPlan::workspace_bytes() const noexcept {
  return Workspace::public_size(state_->program->workspace_bytes());
}

std::size_t ConvolutionPlan::table_bytes() const noexcept {
  return sizeof(State) + state_->program->table_bytes();
}

std::string ConvolutionPlan::describe() const {
  return concat("convolution on ", state_->device.name(), ": ", state_->recipe);
}

Report ConvolutionPlan::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                            const RunOptions& options) const {
  const State& state = *state_;
  check_operand("a", a, state.a);
  check_operand("b", b, state.b);
  const View<const void> result = out;
  check_operand("out", result, state.result);
  check_output("out", out, {{"a", &a}, {"b", &b}});

  const DefaultFloatState float_state;
  Resident first("a", a, state.device);
  Resident second("b", b, state.device);
  const Resident third("out", result, state.device);
  const Workspace workspace(detail::Access::backend(state.device), state.program->workspace_bytes(), options);
  first.fetch(options.stream);
  second.fetch(options.stream);

  const recipe::Convolution& recipe = state.recipe;
  const auto grid = [&](const Resident& array) {
    math::Grid grid{array.data(), array.layout().type(), {1, 1}, {0, 0}};
    for (const int axis : {0, 1}) {
      const int source = recipe.axes[axis].source;
      if (source < 0 || array.layout().shape()[source] == 1) continue;
      grid.extent[axis] = array.layout().shape()[source];
      grid.stride[axis] = array.layout().strides()[source];
    }
    return grid;
  };
  state.program->run({grid(recipe.swapped ? second : first),
                      grid(recipe.swapped ? first : second),
                      grid(third),
                      {recipe.axes[0].start, recipe.axes[1].start}},
                     workspace.run());
  third.deliver(out, options.stream);
  const bool tiled = recipe.method == recipe::Convolution::Method::tiles;
  return {tiled ? ConvolutionMethod::transform : ConvolutionMethod::direct, workspace_bytes()};
}

}  // namespace papilio
