// papilio convolve and correlate.
#include <algorithm>

#include "commands.hpp"
#include "io/types.hpp"
#include "steps.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

std::pair<io::Array, io::Array> read_inputs(const ConvolveCommand& command,
                                            const std::string& scratch_folder) {
  const Common& common = command.common;
  const auto reading = [&](std::size_t input) {
    io::ReadOptions options = read_options(common, input);
    options.exact = command.options.exact;
    options.scratch_folder = scratch_folder;
    return options;
  };
  if (common.inputs.size() == 1) return io::read_job(common.inputs[0], reading(0));

  note_shared_table_flags(common);
  io::Array a = io::read(common.inputs[0], reading(0));
  io::Array b = io::read(common.inputs[1], reading(1));
  settle_tables(common, a, b);
  return {a, b};
}

/// The library would refuse these ranks too, but knows nothing of pages.
void check_stack(const std::string& subject, const std::string& path, const io::Array& array,
                 const io::Array& other) {
  const auto rank = [](const io::Array& image) {
    return image.view.layout().rank() - (image.has_channels ? 1 : 0);
  };
  if (io::format_of(path) == io::Format::tiff && rank(array) == 3 && rank(other) == 2) {
    io::fail(subject,
             "the ranks differ, since a TIFF's pages are its first axis; to take each page alone, save the "
             "other input as a .npy file of shape (1, {}, {}), and pass --axes 1,2",
             other.view.shape()[0], other.view.shape()[1]);
  }
}

/// Makes the channels of an image a batch, and gives the axes to convolve. `axes` counts those that both
/// inputs have, so that it means the same for a grey image and a colour one.
Extents settle_channels(const std::string& subject, io::Array& a, io::Array& b, Extents axes) {
  io::Array& other = a.has_channels ? b : a;
  const io::Array& image = a.has_channels ? a : b;
  const Layout& layout = other.view.layout();
  const auto rank = std::ssize(image.view.shape()) - 1;
  const bool lacks_channels = image.has_channels && !other.has_channels && std::ssize(layout.shape()) == rank;
  if (lacks_channels) {
    for (std::size_t index = 0; index < axes.size(); ++index) {
      if (axes[index] < -rank || axes[index] >= rank) {
        io::fail(subject,
                 "axis {} is out of range; --axes takes {} to {} here, and does not count the channels",
                 axes[index], -rank, rank - 1);
      }
      if (axes[index] < 0) axes[index] += rank;
    }
    Extents shape = layout.shape();
    Extents strides = layout.strides();
    shape.push_back(1);
    strides.push_back(1);
    other.view = {other.view.data(), Layout(layout.type(), shape, strides)};
  }
  if (axes.empty() && (lacks_channels || other.has_channels)) {
    for (std::int64_t axis = 0; axis < rank; ++axis) axes.push_back(axis);
  }
  return axes;
}

bool are_whole(Type a, Type b) { return std::max(a, b) < Type::float16; }

/// The library's `dtype`, for a file that is to hold `stored`. The library never rounds to an integer type,
/// so that is done to the finished result.
std::optional<Type> computed_type(const std::string& subject, const ConvolveCommand& command, Type a, Type b,
                                  std::optional<Type> stored) {
  const std::optional<Type> asked = command.options.dtype;
  if (command.options.limbs > 0 && !are_whole(a, b)) {
    io::fail(subject, "--dtype object is for two integer inputs; --exact rounds a sum of floats once");
  }
  if (asked && !io::is_integer(*asked)) return asked;
  if (asked && !command.common.clip) {
    if (io::kind_of(a) == 'f' || io::kind_of(b) == 'f') {
      io::fail(subject, "--dtype {} cannot hold a sum of floats; add --clip to round and saturate",
               name_of(*asked));
    }
    return asked;
  }
  // On the way to integers, a narrow float would lose their last digits.
  const bool are_real_floats = !are_whole(a, b) && std::max(a, b) <= Type::float64;
  if (stored && command.options.exact && are_real_floats) return Type::float64;
  const bool is_half = (a == Type::float16 || b == Type::float16) && std::max(size_of(a), size_of(b)) == 2;
  return stored && is_half ? std::optional(Type::float32) : std::nullopt;
}

void convolve_files(const ConvolveCommand& command) {
  const Common& common = command.common;
  ConvolutionOptions options = command.options;
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  // The library may use all of the limit, so what the files need goes to the disk.
  const Work work = read_convolution(command, options.max_memory > 0 ? output.folder() : "", options);
  const View<const void>& a = work.inputs[0].view;
  const View<const void>& b = work.inputs[1].view;
  stats.finish("read");

  const ConvolutionPlan plan =
      about(work.subject, [&] { return ConvolutionPlan(device, a.layout(), b.layout(), options); });
  stats.finish("plan");

  const Layout& layout = plan.result_layout();
  const View<void> result = output.prepare(layout.type(), layout.shape(), work.writing(layout));
  Report report;
  try {
    Progress progress;
    report = plan.run(a, b, result, progress.options());
  } catch (const Error& error) {
    throw explained(error, work.subject, layout.type());
  }
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (!common.stats) return;
  const bool is_exact = options.exact || are_whole(a.layout().type(), b.layout().type());
  stats.print(device, plan.describe(), report.workspace_bytes, report.method,
              is_exact ? std::optional(report.primes) : std::nullopt);
}

}  // namespace

Work read_convolution(const ConvolveCommand& command, const std::string& scratch_folder,
                      ConvolutionOptions& options) {
  const Common& common = command.common;
  std::pair<io::Array, io::Array> inputs = read_inputs(command, scratch_folder);
  io::Array& a = inputs.first;
  io::Array& b = inputs.second;
  const std::string subject =
      fmt::format("cannot {} {} with {}", options.correlate ? "correlate" : "convolve",
                  describe(common.inputs.front(), a), describe(common.inputs.back(), b));
  check_stack(subject, common.inputs.front(), a, b);
  check_stack(subject, common.inputs.back(), b, a);

  const Type a_type = a.view.layout().type();
  const Type b_type = b.view.layout().type();
  io::WriteOptions writing =
      write_options(common, options.dtype && io::is_integer(*options.dtype) ? options.dtype : std::nullopt,
                    a_type == Type::uint16 || b_type == Type::uint16);
  writing.has_channels = a.has_channels || b.has_channels;
  writing.rounding = options.rounding;
  writing.has_limbs = options.limbs > 0;
  writing.scratch_folder = scratch_folder;
  options.dtype = computed_type(subject, command, a_type, b_type, writing.type);
  options.axes = settle_channels(subject, a, b, options.axes);
  return {subject, {a, b}, [writing](const Layout& /*result*/) { return writing; }};
}

Error explained(const Error& error, const std::string& subject, Type result) {
  const char* const remedy = size_of(result) < sizeof(std::int64_t)
                                 ? "; --clip saturates instead"
                                 : "; --dtype object writes whole numbers of any size to text";
  return {error.code(),
          fmt::format("{}: {}{}", subject, error.what(), error.code() == ErrorCode::overflow ? remedy : "")};
}

void run(const ConvolveCommand& command) {
  try {
    convolve_files(command);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory || command.options.max_memory > 0) throw;
    throw Error(error.code(), std::string(error.what()) + "; --max-memory makes the work fit a limit");
  }
}

}  // namespace papilio::cli
