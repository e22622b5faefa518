// papilio fft, ntt and lde: one array through one plan.
#include <optional>
#include <utility>

#include "commands.hpp"
#include "steps.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// Gives `make_plan` the device and the input's layout, and calls the member `run` of its plan.
template <class MakePlan, class Run>
void transform(const Common& common, const std::optional<Field>& field, const MakePlan& make_plan, Run run) {
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  const Work work = read_transform(common, field, "");
  const View<const void>& input = work.inputs.front().view;
  stats.finish("read");

  const auto plan = about(work.subject, [&] { return make_plan(device, input.layout()); });
  stats.finish("plan");

  const Layout& layout = plan.result_layout();
  const View<void> result = output.prepare(layout.type(), layout.shape(), work.writing(layout));
  {
    Progress progress;
    (plan.*run)(input, result, progress.options());
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

/// For the plans that have an inverse.
template <class Plan, class Command>
void transform_one_way(const Command& command, const std::optional<Field>& field) {
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return Plan(device, layout, plan_options(command));
  };
  transform(command.common, field, make_plan, command.inverse ? &Plan::inverse : &Plan::forward);
}

}  // namespace

Work read_transform(const Common& common, const std::optional<Field>& field,
                    const std::string& scratch_folder) {
  const std::string& path = common.inputs.front();
  io::ReadOptions reading = read_options(common, 0);
  reading.field = field;
  reading.scratch_folder = scratch_folder;
  io::Array input = io::read(path, reading);
  settle_table(common, input, field);

  io::WriteOptions writing = write_options(common, std::nullopt, input.view.layout().type() == Type::uint16);
  writing.is_wide = field && field->is_wide();
  writing.scratch_folder = scratch_folder;
  const auto writing_for = [writing, input](const Layout& result) mutable {
    const std::size_t last = result.rank() - 1;
    writing.has_channels = input.has_channels && result.shape()[last] == input.view.shape()[last];
    return writing;
  };
  return {"cannot transform " + describe(path, input, field), {input}, writing_for};
}

FftOptions plan_options(const FftCommand& command) {
  FftOptions options = command.options;
  if (command.real) options.kind = command.inverse ? FftKind::real_output : FftKind::real_input;
  options.directions = command.inverse ? Directions::inverse : Directions::forward;
  return options;
}

NttOptions plan_options(const NttCommand& command) {
  NttOptions options = command.options;
  // A plan names the orders of its forward transform.
  if (command.inverse) std::swap(options.in_order, options.out_order);
  options.directions = command.inverse ? Directions::inverse : Directions::forward;
  return options;
}

void run(const FftCommand& command) { transform_one_way<FftPlan>(command, std::nullopt); }

void run(const NttCommand& command) { transform_one_way<NttPlan>(command, command.options.field); }

void run(const LdeCommand& command) {
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return LdePlan(device, layout, command.blowup, command.options);
  };
  transform(command.common, command.options.field, make_plan, &LdePlan::run);
}

}  // namespace papilio::cli
