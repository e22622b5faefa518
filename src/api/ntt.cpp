// The public fields and number-theoretic transform plans.
#include <algorithm>
#include <cstdlib>
#include <future>

#include "api/access.hpp"
#include "api/operands.hpp"
#include "base/float_state.hpp"
#include "base/overlap.hpp"
#include "ntt/planner.hpp"

namespace papilio {
namespace {

/// Items that lie side by side are worth keeping together from this many on: a cache line of them.
constexpr i64 line_items = 8;

/// The batch axis that one run of a program takes whole. The others are loops around it.
std::size_t inner_axis(const Walk& batch) {
  const auto merit = [](const WalkAxis& axis) {
    return std::pair(std::abs(axis.from_stride) == 1 && axis.extent >= line_items, axis.extent);
  };
  return std::ranges::max_element(batch.axes.begin(), batch.axes.begin() + batch.rank, {}, merit) -
         batch.axes.begin();
}

Buffer<std::uint64_t> run_once(const View<const void>& x, const NttOptions& options) {
  const NttPlan plan(x.device(), x.layout(), options);
  Buffer<std::uint64_t> result(x.device(), x.shape());
  if (options.directions == Directions::forward) {
    plan.forward(x, result);
  } else {
    plan.inverse(x, result);
  }
  return result;
}

}  // namespace

Field Field::named(std::string_view name) {
  Field field;
  field.data_ = {std::shared_ptr<void>(), &detail::field_named(name)};  // Named fields need no owner.
  return field;
}

std::string Field::name() const { return std::string(data_->name); }

struct NttPlan::State {
  struct Direction {
    recipe::Ntt recipe;
    std::unique_ptr<recipe::NttProgram> program;
  };

  Device device;
  Field field;
  Layout input;
  Layout result;
  std::size_t axis;
  /// Forward, then inverse.
  std::array<Direction, 2> directions{};

  void run(bool inverse, const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const recipe::NttProgram* const program = directions[inverse ? 1 : 0].program.get();
    if (program == nullptr) fail_direction(inverse);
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
    Resident from("in", in, device);
    const Resident to("out", written, device);
    const Workspace workspace(detail::Access::backend(device), program->workspace_bytes(), options);
    from.fetch(options.stream);

    const WalkAxis points{input.shape()[axis], from.layout().strides()[axis], to.layout().strides()[axis]};
    Walk batch(from.layout(), to.layout(), axis);
    const WalkAxis items = batch.take(inner_axis(batch));
    i64 done = 0;
    batch.for_each([&](i64 from_offset, i64 to_offset) {
      recipe::Run run = workspace.run();
      if (done > 0) run.progress.report(done, batch.size());
      run.progress = run.progress.part(done++, batch.size());
      program->run(
          {static_cast<const std::byte*>(from.data()) + from_offset * static_cast<i64>(size_of(input.type())),
           static_cast<u64*>(to.data()) + to_offset, points, items},
          run);
    });
    to.deliver(out, options.stream);
  }
};

NttPlan::NttPlan(const Device& device, const Layout& layout, const NttOptions& options) {
  const auto rank = static_cast<int>(layout.rank());
  if (rank == 0) fail(ErrorCode::invalid_value, "the input has no axis to transform; give it at least one");
  if (options.axis < -rank || options.axis >= rank) {
    fail(ErrorCode::invalid_value, "axis ", options.axis, " is out of range for shape ", layout.shape(),
         "; use ", -rank, " to ", rank - 1);
  }
  for (const auto& [name, order] :
       {std::pair{"in_order ", options.in_order}, {"out_order ", options.out_order}}) {
    if (order != Order::natural && order != Order::bitrev) {
      fail(ErrorCode::invalid_value, name, static_cast<int>(order), " is unknown; use natural or bitrev");
    }
  }
  check_directions(options.directions);
  const DefaultFloatState float_state;
  const detail::Backend& backend = detail::Access::backend(device);
  State state{device, options.field, layout, Layout(Type::uint64, layout.shape()),
              static_cast<std::size_t>((options.axis + rank) % rank)};
  std::array<std::future<std::unique_ptr<recipe::NttProgram>>, 2> programs;
  for (const bool inverse : {false, true}) {
    if (options.directions == (inverse ? Directions::forward : Directions::inverse)) continue;
    State::Direction& direction = state.directions[inverse ? 1 : 0];
    direction.recipe = ntt_planner::plan(
        {&detail::Access::data(options.field), layout, state.axis, inverse,
         inverse ? options.out_order : options.in_order, inverse ? options.in_order : options.out_order},
        backend.machine());
    // A GPU compiles the kernels of both directions at once.
    programs[inverse ? 1 : 0] =
        std::async(backend.is_host() ? std::launch::deferred : std::launch::async | std::launch::deferred,
                   [&backend, &direction] { return backend.prepare(direction.recipe); });
  }
  for (const int index : {0, 1}) {
    if (programs[index].valid()) state.directions[index].program = programs[index].get();
  }
  state_ = std::make_shared<const State>(std::move(state));
}

const Layout& NttPlan::result_layout() const noexcept { return state_->result; }

std::size_t NttPlan::workspace_bytes() const noexcept {
  i64 bytes = 0;
  for (const auto& [recipe, program] : state_->directions)
    bytes = std::max(bytes, program ? program->workspace_bytes() : 0);
  return Workspace::public_size(bytes);
}

std::size_t NttPlan::table_bytes() const noexcept {
  std::size_t bytes = sizeof(State);
  for (const auto& [recipe, program] : state_->directions) bytes += program ? program->table_bytes() : 0;
  return bytes;
}

std::string NttPlan::describe() const {
  std::string text;
  for (const int index : {0, 1}) {
    const State::Direction& direction = state_->directions[index];
    if (!direction.program) continue;
    text += concat(index == 0 ? "forward " : "inverse ", state_->field.name(), " NTT on ",
                   state_->device.name(), ": ", direction.recipe);
  }
  return text;
}

void NttPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(false, in, out, options);
}

void NttPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(true, in, out, options);
}

Buffer<std::uint64_t> ntt(const View<const void>& x, NttOptions options) {
  options.directions = Directions::forward;
  return run_once(x, options);
}

Buffer<std::uint64_t> intt(const View<const void>& x, NttOptions options) {
  options.directions = Directions::inverse;
  std::swap(options.in_order, options.out_order);
  return run_once(x, options);
}

}  // namespace papilio
