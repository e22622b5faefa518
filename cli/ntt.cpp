// papilio ntt.
#include <utility>

#include "commands.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {

void run(const NttCommand& command) {
  const Common& common = command.common;
  const std::string& path = common.inputs.front();
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  io::ReadOptions reading = read_options(common, 0);
  reading.integers_only = true;
  io::Array input = io::read(path, reading);
  if (is_text_line(path, input)) flatten(input);
  stats.finish("read");

  NttOptions options = command.options;
  options.directions = command.inverse ? Directions::inverse : Directions::forward;
  // A plan names the orders of its forward transform.
  if (command.inverse) std::swap(options.in_order, options.out_order);
  const NttPlan plan = about("cannot transform " + describe(path, input),
                             [&] { return NttPlan(device, input.view.layout(), options); });
  stats.finish("plan");

  io::WriteOptions writing = write_options(common, std::nullopt, input.view.layout().type() == Type::uint16);
  writing.has_channels = input.has_channels;
  const View<void> result =
      output.prepare(plan.result_layout().type(), plan.result_layout().shape(), writing);
  if (Progress progress; command.inverse) {
    plan.inverse(input.view, result, progress.options());
  } else {
    plan.forward(input.view, result, progress.options());
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

}  // namespace papilio::cli
