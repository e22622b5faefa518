// papilio fft, ntt and lde: one array through one plan.
#include <algorithm>
#include <optional>
#include <utility>

#include "alpha.hpp"
#include "commands.hpp"
#include "image_axes.hpp"
#include "steps.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// Gives `make_plan` the device and the input's layout, and calls the member `run` of its plan. The command
/// is settled by then.
template <class Command, class MakePlan, class Run>
void transform(Command& command, const MakePlan& make_plan, Run run) {
  const Common& common = command.common;
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  const Work work = read_transform(command, "");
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
void transform_one_way(Command command) {
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return Plan(device, layout, plan_options(command));
  };
  transform(command, make_plan, command.inverse ? &Plan::inverse : &Plan::forward);
}

/// With a field, text holds that field's elements.
io::Array read_input(const Common& common, const std::optional<Field>& field,
                     const std::string& scratch_folder) {
  io::ReadOptions reading = read_options(common, 0);
  reading.field = field;
  reading.scratch_folder = scratch_folder;
  io::Array input = io::read(common.inputs.front(), reading);
  settle_table(common, input, field);
  return input;
}

/// `axes` are those that are transformed, if the input is an image.
Work work_on(const Common& common, const io::Array& input, const std::optional<Field>& field,
             const Extents& axes, const std::string& scratch_folder) {
  io::WriteOptions writing = write_options(common, std::nullopt, type_in_file(input) == Type::uint16);
  writing.is_wide = field && field->is_wide();
  writing.scratch_folder = scratch_folder;
  const auto is_last = [&](std::int64_t axis) {
    return axis == -1 || axis + 1 == std::ssize(input.view.shape());
  };
  const io::Change change{.mixes_samples = input.image && input.image->has_samples_axis() &&
                                           std::ranges::any_of(axes, is_last)};
  const bool scales_alpha = !field && io::is_image(io::format_of(common.output));
  const auto writing_for = [writing, input, change, scales_alpha](const Layout& result) mutable {
    if (input.image && !writing.is_wide) {
      const Layout stored(writing.type.value_or(result.type()), result.shape());
      writing.image =
          std::make_shared<io::Image>(io::image_of_result(*input.image, input.view.shape(), stored, change));
      if (scales_alpha && writing.image->alpha_sample(result.shape()))
        writing.last_step = rescale_alpha(*input.image, result, stored.type());
    }
    return writing;
  };
  return {"cannot transform " + describe(common.inputs.front(), input, field), {input}, writing_for};
}

/// For ntt and lde.
template <class Command>
Work read_residues(Command& command, const std::string& scratch_folder) {
  const Field& field = command.options.field;
  const io::Array input = read_input(command.common, field, scratch_folder);
  if (has_gaps(input))
    io::fail(command.common.inputs.front(), "it has nodata cells, which stand for no residue");
  if (input.image && !command.common.has_axes && !field.is_wide()) {
    const Extents spatial = spatial_axes(*input.image);
    if (!spatial.empty()) command.options.axis = static_cast<int>(spatial[spatial.size() - 1]);
  }
  return work_on(command.common, input, field, {command.options.axis}, scratch_folder);
}

}  // namespace

Work read_transform(FftCommand& command, const std::string& scratch_folder) {
  const Common& common = command.common;
  const io::Array input = read_input(common, std::nullopt, scratch_folder);
  if (has_gaps(input))
    notify(common.inputs.front() + ": its nodata cells are NaN, which a transform spreads");
  Extents& axes = command.options.axes;
  if (input.image && axes.empty()) {
    // --shape takes the last axes, and goes beyond the spatial ones only if it has more lengths.
    const Extents spatial = spatial_axes(*input.image);
    const std::size_t count = command.options.shape.empty() ? spatial.size() : command.options.shape.size();
    if (count <= spatial.size()) axes = Extents(std::span(spatial.end() - count, count));
    if (!axes.empty() && spatial.size() < input.image->axes.size() &&
        io::format_of(common.output) != io::Format::tiff) {
      notify(fmt::format("{}: its times and channels are a batch, so the inverse of {} needs --axes {}",
                         common.inputs.front(), common.output, fmt::join(axes.begin(), axes.end(), ",")));
    }
  }
  return work_on(common, input, std::nullopt, axes.empty() ? Extents{-1} : axes, scratch_folder);
}

Work read_transform(NttCommand& command, const std::string& scratch_folder) {
  return read_residues(command, scratch_folder);
}

Work read_transform(LdeCommand& command, const std::string& scratch_folder) {
  return read_residues(command, scratch_folder);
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

void run(const FftCommand& command) { transform_one_way<FftPlan>(command); }

void run(const NttCommand& command) { transform_one_way<NttPlan>(command); }

void run(const LdeCommand& command) {
  LdeCommand settled = command;
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return LdePlan(device, layout, settled.blowup, settled.options);
  };
  transform(settled, make_plan, &LdePlan::run);
}

}  // namespace papilio::cli
