// papilio convolve, correlate and convolve-separable.
#include <algorithm>
#include <cmath>

#include "commands.hpp"
#include "filters.hpp"
#include "image_axes.hpp"
#include "image_result.hpp"
#include "io/lab.hpp"
#include "io/types.hpp"
#include "steps.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

std::pair<io::Array, io::Array> read_inputs(const ConvolveCommand& command, const std::string& scratch_folder,
                                            bool takes_factors, std::vector<io::Array>& factors,
                                            Extents& axes) {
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
  if (command.is_separable) {
    factors = read_factors(common, a);
    // Alpha needs the kernel's values.
    const bool is_whole = !takes_factors || (a.image && !a.image->extra_samples.empty());
    io::Array kernel =
        kernel_of("cannot convolve " + describe(common.inputs[0], a), a, factors, is_whole, axes);
    if (is_whole) factors.clear();
    return {a, kernel};
  }
  io::Array b = io::read(common.inputs[1], reading(1));
  settle_tables(common, a, b);
  return {a, b};
}

bool are_whole(Type a, Type b) { return std::max(a, b) < Type::float16; }

void check_dtype(const std::string& subject, const ConvolveCommand& command, const io::Array& a,
                 const io::Array& b) {
  const std::optional<Type> asked = command.options.dtype;
  if (command.options.limbs > 0 && !are_whole(a.view.layout().type(), b.view.layout().type())) {
    io::fail(subject, "--dtype object is for two integer inputs{}; --exact rounds a sum of floats once",
             has_gaps(a) || has_gaps(b) ? " with no nodata cells" : "");
  }
  const bool has_floats = io::kind_of(type_in_file(a)) == 'f' || io::kind_of(type_in_file(b)) == 'f';
  if (asked && io::is_integer(*asked) && !command.common.clip && has_floats) {
    io::fail(subject, "--dtype {} cannot hold a sum of floats; add --clip to round and saturate",
             name_of(*asked));
  }
}

/// Sets the library's options for sums that go to the file as they are, in the integer type `stored` if there
/// is one. Without --clip, those that it cannot hold are found as the file is written.
void store_as_summed(const Common& common, Type a, Type b, std::optional<Type> stored,
                     ConvolutionOptions& options) {
  const bool are_real = std::max(a, b) <= Type::float64;
  if (common.clip && !stored && !options.dtype && are_whole(a, b)) stored = Type::int64;
  if (common.clip && !stored && !options.exact && !are_whole(a, b) && options.rounding != Rounding::nearest)
    io::fail(common.output,
             "--clip rounds only to integers; give an integer --dtype, or --exact to round floats");
  if (!stored || !are_real || (options.dtype && !io::is_integer(*options.dtype))) return;
  if (common.clip && options.limbs == 0) {
    options.clip = true;
    options.dtype = stored;
  } else if (!options.dtype && !are_whole(a, b)) {
    // On the way to integers, a narrow float would lose their last digits.
    const bool is_half = std::max(size_of(a), size_of(b)) == 2;
    if (options.exact || is_half) options.dtype = options.exact ? Type::float64 : Type::float32;
  }
}

/// Whether the boundary is NaN, which makes even the sums of integers floats, whatever --nan says.
bool has_missing_boundary(const ConvolutionOptions& options) {
  const double* const fill = std::get_if<double>(&options.fill);
  return options.boundary == Boundary::constant && fill != nullptr && std::isnan(*fill);
}

/// Whether the sums cannot be rounded to the file's type at once: they are to be divided by alpha, or NaN is
/// to become nodata, or Lab's signs need encoding.
bool has_step_before_rounding(const io::Array& a, const io::Array& b, bool is_weighted,
                              std::optional<Type> stored, const ConvolutionOptions& options) {
  const auto needs_one = [&](const io::Array& input) {
    if (!input.image) return false;
    const bool may_give_nan = !io::is_integer(input.view.layout().type()) || has_missing_boundary(options);
    return has_gaps(input) ||
           (stored && ((input.image->nodata && may_give_nan) || io::has_unsigned_lab(*input.image, *stored)));
  };
  return is_weighted || needs_one(a) || needs_one(b);
}

/// Sets the library's options for sums that have such a step. They keep what the files' own types would give:
/// whole numbers are summed exactly, even where they have become floats.
void leave_unrounded(const io::Array& a, const io::Array& b, bool is_weighted, std::optional<Type> stored,
                     ConvolutionOptions& options) {
  if (options.dtype && io::is_integer(*options.dtype)) options.dtype.reset();
  if (!is_weighted && are_whole(a.view.layout().type(), b.view.layout().type()) &&
      !has_missing_boundary(options))
    return;
  const bool are_files_whole = are_whole(type_in_file(a), type_in_file(b));
  if (are_files_whole && options.nan == NanPolicy::propagate) options.exact = true;
  const Type widest = std::max(a.view.layout().type(), b.view.layout().type());
  const bool is_real = std::max(widest, options.dtype.value_or(widest)) <= Type::float64;
  if (is_weighted || (is_real && (stored || (are_files_whole && !options.dtype))))
    options.dtype = Type::float64;
  if (stored && (is_weighted || !options.exact)) options.rounding = Rounding::nearest;
}

void convolve_files(const ConvolveCommand& command) {
  const Common& common = command.common;
  ConvolutionOptions options = command.options;
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  // The library may use all of the limit, so what the files need goes to the disk.
  const Work work = read_convolution(command, options.max_memory > 0 ? output.folder() : "", options, true);
  const View<const void>& a = work.inputs[0].view;
  const View<const void>& b = work.inputs[1].view;
  stats.finish("read");

  std::optional<ConvolutionPlan> whole;
  std::optional<SeparableConvolver> separable;
  about(work.subject, [&] {
    std::vector<View<const void>> factors;
    std::ranges::transform(work.factors, std::back_inserter(factors), &io::Array::view);
    factors.empty() ? void(whole.emplace(device, a.layout(), b.layout(), options))
                    : void(separable.emplace(device, a.layout(), factors, options));
  });
  stats.finish("plan");

  const Layout& layout = whole ? whole->result_layout() : separable.value().result_layout();
  const View<void> result = output.prepare(layout.type(), layout.shape(), work.writing(layout));
  Report report;
  try {
    Progress progress;
    report = whole ? whole->run(a, b, result, progress.options())
                   : separable.value().run(a, result, progress.options());
  } catch (const Error& error) {
    throw explained(error, work.subject, layout.type());
  }
  stats.finish("run");

  output.note_saturated(report.saturated, layout);
  output.commit();
  stats.finish("write");
  if (!common.stats) return;
  const bool is_exact = detail::facts_of(a.layout(), b.layout(), options).is_exact;
  stats.print(device, whole ? whole->describe() : separable.value().describe(), report.workspace_bytes,
              report.method, is_exact ? std::optional(report.primes) : std::nullopt);
}

}  // namespace

Work read_convolution(const ConvolveCommand& command, const std::string& scratch_folder,
                      ConvolutionOptions& options, bool takes_factors) {
  const Common& common = command.common;
  std::vector<io::Array> factors;
  std::pair<io::Array, io::Array> inputs =
      read_inputs(command, scratch_folder, takes_factors, factors, options.axes);
  io::Array& a = inputs.first;
  io::Array& b = inputs.second;
  const std::string subject =
      fmt::format("cannot {} {} with {}", options.correlate ? "correlate" : "convolve",
                  describe(common.inputs.front(), a),
                  command.is_separable ? io::counted(common.inputs.size() - 1, "factor")
                                       : describe(common.inputs.back(), b));
  check_dtype(subject, command, a, b);
  if (!options.sum_axes.empty() && (a.image || b.image))
    io::fail(subject, "--sum-axes would drop axes that an image needs; give the inputs as .npy files");

  const Type a_type = a.view.layout().type();
  const Type b_type = b.view.layout().type();
  io::WriteOptions writing =
      write_options(common, options.dtype && io::is_integer(*options.dtype) ? options.dtype : std::nullopt,
                    type_in_file(a) == Type::uint16 || type_in_file(b) == Type::uint16);
  writing.rounding = options.rounding;
  writing.has_limbs = options.limbs > 0;
  writing.scratch_folder = scratch_folder;

  std::optional<ImageResult> image;
  if (const std::optional<std::size_t> lead = leading_image(a, b, options.mode))
    image.emplace(subject, command, a, b, factors, *lead, options);
  if (has_step_before_rounding(a, b, image && image->is_weighted(), writing.type, options)) {
    leave_unrounded(a, b, image && image->is_weighted(), writing.type, options);
  } else {
    store_as_summed(common, a_type, b_type, writing.type, options);
  }
  if (image) image->prepare(a, b, options, scratch_folder);
  if (!factors.empty()) options.exact = false;
  return {subject,
          {a, b},
          [writing, image](const Layout& sums) {
            return image && !writing.has_limbs ? image->writing(writing, sums) : writing;
          },
          factors};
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
