// papilio convolve.
#include <algorithm>
#include <type_traits>

#include "commands.hpp"
#include "io/types.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// Text of one row or column is 1-D, unless the other input has rows and columns.
void settle_ranks(const Common& common, io::Array& a, io::Array& b) {
  const bool a_is_line = is_text_line(common.inputs[0], a);
  const bool b_is_line = is_text_line(common.inputs[1], b);
  if (a_is_line && (b_is_line || b.view.layout().rank() < 2)) flatten(a);
  if (b_is_line && a.view.layout().rank() < 2) flatten(b);
}

std::pair<io::Array, io::Array> read_inputs(const Common& common) {
  if (common.inputs.size() == 1) return io::read_job(common.inputs[0], read_options(common, 0));

  const auto is_text = [](const std::string& path) { return io::format_of(path) == io::Format::text; };
  if (common.skip_rows.size() == 1 && common.skip_rows[0] > 0 &&
      std::ranges::all_of(common.inputs, is_text)) {
    notify(fmt::format("--skip-rows {0} applies to both inputs; --skip-rows {0},0 is for the first alone",
                       common.skip_rows[0]));
  }
  io::Array a = io::read(common.inputs[0], read_options(common, 0));
  io::Array b = io::read(common.inputs[1], read_options(common, 1));
  settle_ranks(common, a, b);
  return {a, b};
}

bool is_colour_image(const io::Array& array) { return array.has_channels && array.view.layout().rank() == 3; }

/// One channel of an image, or the whole of an array that has none.
template <class Void>
View<Void> channel_of(const View<Void>& view, bool has_channels, std::int64_t channel) {
  if (!has_channels) return view;
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  const Layout& layout = view.layout();
  const Extents& shape = layout.shape();
  const Extents& strides = layout.strides();
  const std::int64_t offset = channel * strides[2] * static_cast<std::int64_t>(size_of(layout.type()));
  return {static_cast<Byte*>(view.data()) + offset,
          Layout(layout.type(), {shape[0], shape[1]}, {strides[0], strides[1]})};
}

bool is_float(const io::Array& array) { return io::kind_of(array.view.layout().type()) == 'f'; }

}  // namespace

void run(const ConvolveCommand& command) {
  const Common& common = command.common;
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  const std::pair<io::Array, io::Array> inputs = read_inputs(common);
  const io::Array& a = inputs.first;
  const io::Array& b = inputs.second;
  const std::string subject = fmt::format("cannot convolve {} with {}", describe(common.inputs.front(), a),
                                          describe(common.inputs.back(), b));
  stats.finish("read");

  // With --clip, an integer --dtype is applied to the finished result, since the library never rounds to one.
  ConvolutionOptions options = command.options;
  const std::optional<Type> integer_type =
      options.dtype && io::is_integer(*options.dtype) ? options.dtype : std::nullopt;
  if (integer_type && common.clip) {
    options.dtype.reset();
  } else if (integer_type && (is_float(a) || is_float(b))) {
    io::fail(subject, "--dtype {} cannot hold a sum of floats; add --clip to round and saturate",
             name_of(*integer_type));
  }

  const bool a_has_channels = is_colour_image(a) && !is_colour_image(b);
  const bool b_has_channels = is_colour_image(b) && !is_colour_image(a);
  const auto a_channel = [&](std::int64_t channel) { return channel_of(a.view, a_has_channels, channel); };
  const auto b_channel = [&](std::int64_t channel) { return channel_of(b.view, b_has_channels, channel); };
  const ConvolutionPlan plan = about(subject, [&] {
    return ConvolutionPlan(device, a_channel(0).layout(), b_channel(0).layout(), options);
  });
  stats.finish("plan");

  io::WriteOptions writing = write_options(
      common, integer_type, a.view.layout().type() == Type::uint16 || b.view.layout().type() == Type::uint16);
  writing.has_channels = a_has_channels || b_has_channels;
  const std::int64_t channels = writing.has_channels ? (a_has_channels ? a : b).view.shape()[2] : 1;
  Extents shape = plan.result_layout().shape();
  if (writing.has_channels) shape.push_back(channels);
  const View<void> result = output.prepare(plan.result_layout().type(), shape, writing);

  try {
    Progress progress;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      plan.run(a_channel(channel), b_channel(channel), channel_of(result, writing.has_channels, channel),
               progress.options(channel, channels));
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::overflow) throw;
    const bool can_clip = size_of(plan.result_layout().type()) < sizeof(std::int64_t);
    io::fail(subject, "{}{}", error.what(), can_clip ? "; --clip saturates instead" : "");
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, plan.describe(), plan.workspace_bytes());
}

}  // namespace papilio::cli
