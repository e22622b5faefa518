// papilio fft, ntt, lde and encode: one array through one plan.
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

/// Gives `make_plan` the device and the input's layout, and then calls `run(plan, input, result, options)`.
/// The command is settled by then. `run` also prepares and fills the `second` output, if there is one.
template <class Command, class MakePlan, class Run>
void transform(Command& command, const MakePlan& make_plan, const Run& run, io::Output* second = nullptr) {
  const Common& common = command.common;
  Stats stats;
  io::Output output(common.output);
  if (second != nullptr && second->has_same_target(output))
    io::fail(common.output, "it is named for both outputs; give each a file of its own");
  const Device device = open_device(common);
  stats.finish("open");

  const Work work = read_transform(command, "");
  const io::Array& input = work.inputs.front();
  stats.finish("read");

  const auto plan = about(work.subject, [&] { return make_plan(device, input.view.layout()); });
  stats.finish("plan");

  const Layout& layout = plan.result_layout();
  const View<void> result = output.prepare(layout.type(), layout.shape(), work.writing(layout));
  {
    Progress progress;
    run(plan, input, result, progress.options());
  }
  stats.finish("run");

  if (second != nullptr) second->finish();
  output.commit();
  if (second != nullptr) second->commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

/// For the plans that have an inverse.
template <class Plan, class Command>
void transform_one_way(Command command) {
  const auto make_plan = [&](const Device& device, const Layout& layout) {
    return Plan(device, layout, plan_options(command));
  };
  const auto run = [&](const Plan& plan, const io::Array& in, const View<void>& out,
                       const RunOptions& options) {
    command.inverse ? plan.inverse(in.view, out, options) : plan.forward(in.view, out, options);
  };
  transform(command, make_plan, run);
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

/// For ntt, lde and encode.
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
  std::optional<io::Output> coefficients;
  if (command.options.coefficients == Coefficients::written) coefficients.emplace(command.coefficients);
  const auto extend = [&](const LdePlan& plan, const io::Array& in, const View<void>& out,
                          const RunOptions& options) {
    if (!coefficients) return plan.run(in.view, out, options);
    // The coefficients' file has a format of its own, which decides how they are stored.
    Common common = settled.common;
    common.output = command.coefficients;
    const Work work = work_on(common, in, settled.options.field, {settled.options.axis}, "");
    const Layout layout(out.layout().type(), in.view.shape());
    plan.run_with_coefficients(
        in.view, out, coefficients->prepare(layout.type(), layout.shape(), work.writing(layout)), options);
  };
  transform(settled, make_plan, extend, coefficients ? &*coefficients : nullptr);
}

}  // namespace papilio::cli
