// papilio fft, ntt and lde: one array through one plan.
#include <optional>
#include <utility>

#include "commands.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// Gives `make_plan` the device and the input's layout, and calls the member `run` of its plan. With a
/// field, text holds that field's elements.
template <class MakePlan, class Run>
void transform(const Common& common, const std::optional<Field>& field, const MakePlan& make_plan, Run run) {
  const std::string& path = common.inputs.front();
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  io::ReadOptions reading = read_options(common, 0);
  reading.field = field;
  io::Array input = io::read(path, reading);
  // A list of primes has a row for each, even if that is one.
  if (is_text_line(path, input) && !(field && field->list_size() > 0)) flatten(input);
  stats.finish("read");

  const auto plan = about("cannot transform " + describe(path, input, field),
                          [&] { return make_plan(device, input.view.layout()); });
  stats.finish("plan");

  const Layout& layout = plan.result_layout();
  io::WriteOptions writing = write_options(common, std::nullopt, input.view.layout().type() == Type::uint16);
  writing.has_channels =
      input.has_channels && layout.shape()[layout.rank() - 1] == input.view.shape()[layout.rank() - 1];
  writing.is_wide = field && field->is_wide();
  const View<void> result = output.prepare(layout.type(), layout.shape(), writing);
  {
    Progress progress;
    (plan.*run)(input.view, result, progress.options());
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

/// For the plans that have an inverse. `options` are those of a Plan.
template <class Plan, class Options>
void transform_one_way(const Common& common, const std::optional<Field>& field, Options options,
                       bool inverse) {
  options.directions = inverse ? Directions::inverse : Directions::forward;
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return Plan(device, layout, options);
  };
  transform(common, field, make_plan, inverse ? &Plan::inverse : &Plan::forward);
}

}  // namespace

void run(const FftCommand& command) {
  FftOptions options = command.options;
  if (command.real) options.kind = command.inverse ? FftKind::real_output : FftKind::real_input;
  transform_one_way<FftPlan>(command.common, std::nullopt, options, command.inverse);
}

void run(const NttCommand& command) {
  NttOptions options = command.options;
  // A plan names the orders of its forward transform.
  if (command.inverse) std::swap(options.in_order, options.out_order);
  transform_one_way<NttPlan>(command.common, options.field, options, command.inverse);
}

void run(const LdeCommand& command) {
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return LdePlan(device, layout, command.blowup, command.options);
  };
  transform(command.common, command.options.field, make_plan, &LdePlan::run);
}

}  // namespace papilio::cli
