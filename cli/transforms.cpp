// papilio fft and papilio ntt: one array through a transform or its inverse.
#include <utility>

#include "commands.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// `options` are those of a Plan.
template <class Plan, class Options>
void transform(const Common& common, Options options, bool inverse, bool integers_only) {
  const std::string& path = common.inputs.front();
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  io::ReadOptions reading = read_options(common, 0);
  reading.integers_only = integers_only;
  io::Array input = io::read(path, reading);
  if (is_text_line(path, input)) flatten(input);
  stats.finish("read");

  options.directions = inverse ? Directions::inverse : Directions::forward;
  const Plan plan = about("cannot transform " + describe(path, input),
                          [&] { return Plan(device, input.view.layout(), options); });
  stats.finish("plan");

  const Layout& layout = plan.result_layout();
  io::WriteOptions writing = write_options(common, std::nullopt, input.view.layout().type() == Type::uint16);
  writing.has_channels =
      input.has_channels && layout.shape()[layout.rank() - 1] == input.view.shape()[layout.rank() - 1];
  const View<void> result = output.prepare(layout.type(), layout.shape(), writing);
  if (Progress progress; inverse) {
    plan.inverse(input.view, result, progress.options());
  } else {
    plan.forward(input.view, result, progress.options());
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

}  // namespace

void run(const FftCommand& command) {
  FftOptions options = command.options;
  if (command.real) options.kind = command.inverse ? FftKind::real_output : FftKind::real_input;
  transform<FftPlan>(command.common, options, command.inverse, false);
}

void run(const NttCommand& command) {
  NttOptions options = command.options;
  // A plan names the orders of its forward transform.
  if (command.inverse) std::swap(options.in_order, options.out_order);
  transform<NttPlan>(command.common, options, command.inverse, true);
}

}  // namespace papilio::cli
