// Gathers what a convolution changes about an image.
#include "image_result.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/walk.hpp"
#include "image_axes.hpp"
#include "io/types.hpp"
#include "steps.hpp"

namespace papilio::cli {
namespace {

/// The type of a result that is divided by alpha, before any rounding to integers.
Type weighted_type(const std::string& subject, const ConvolveCommand& command, Type a, Type b,
                   bool is_image_first) {
  const ConvolutionOptions& options = command.options;
  const bool is_rounded = io::format_of(command.common.output) == io::Format::png ||
                          (options.dtype && io::is_integer(*options.dtype));
  const auto refuse = [&](std::string_view consequence) {
    io::fail(subject, "its colours are weighted by alpha, so {}", consequence);
  };
  const bool has_complex_fill = std::holds_alternative<std::complex<double>>(options.fill);
  if (std::max({a, b, options.dtype.value_or(a)}) > Type::float64 || has_complex_fill)
    refuse("the result must be real");
  if (options.rounding != Rounding::nearest && !is_rounded) refuse("--rounding applies only to --clip");
  if (options.boundary == Boundary::constant && !is_image_first)
    refuse("a constant boundary needs the image first");
  if (is_rounded) return Type::float64;
  if (options.dtype) return *options.dtype;
  const auto fits_float32 = [](Type type) { return size_of(type) <= 2 || type == Type::float32; };
  return std::max(a, b) >= Type::float16 && fits_float32(a) && fits_float32(b) ? Type::float32
                                                                               : Type::float64;
}

/// A kernel with one cell along an axis leaves its `extent` cells apart, whether or not --axes names it. This
/// takes it off the list, unless it is the only one or a window cuts it.
void leave_apart(std::int64_t axis, std::int64_t extent, ConvolutionOptions& options) {
  std::vector<std::int64_t> axes(options.axes.begin(), options.axes.end());
  const auto place = std::ranges::find(axes, axis);
  if (place == axes.end() || axes.size() == 1) return;
  if (!options.window.empty()) {
    if (options.window.size() != axes.size()) return;
    const auto slice = options.window.begin() + (place - axes.begin());
    if ((slice->begin != 0 && slice->begin > -extent) || slice->end < extent) return;
    options.window.erase(slice);
  }
  axes.erase(place);
  options.axes = Extents(axes);
}

/// Whether a constant image keeps its value under the outer product of these kernels.
bool sums_to_one(std::span<const io::Array> kernels) {
  double product = 1;
  for (const io::Array& each : kernels) {
    const View<const void>& kernel = each.view;
    if (io::kind_of(kernel.layout().type()) == 'c') return false;
    double sum = 0;
    io::visit_real(kernel.layout().type(), [&]<class T>(T) {
      Walk(kernel.layout(), kernel.layout()).for_each([&](i64 index, i64 /*same*/) {
        sum += static_cast<double>(io::widen(static_cast<const T*>(kernel.data())[index]));
      });
    });
    product *= sum;
  }
  // Kernels in text often have few digits.
  return std::abs(product - 1) < 1e-5;
}

/// The image that the result is to be described as, before the changes of `change_of`.
io::Image leading_properties(const io::Array& image, const io::Array& kernel, const Extents& kernel_shape,
                             bool drops_association) {
  io::Image properties = *image.image;
  if (drops_association && properties.has_associated_alpha()) {
    *std::ranges::find(properties.extra_samples, io::ExtraSample::associated_alpha) =
        io::ExtraSample::unassociated_alpha;
    properties.dropped.emplace_back("associated alpha (the colours are divided by it)");
  }
  if (!kernel.image) return properties;
  if (!properties.nodata) properties.nodata = kernel.image->nodata;
  // A large grey image is the kernel of a small colour one, since that has more axes.
  if (kernel.image->extent_of("YX", kernel_shape) > properties.extent_of("YX", image.view.shape())) {
    std::ranges::copy(io::names_of_placement(*kernel.image), std::back_inserter(properties.dropped));
  }
  return properties;
}

io::Change change_of(const ConvolveCommand& command, const io::Array& image, const io::Array& kernel,
                     std::span<const io::Array> factors, bool is_image_first,
                     const ConvolutionOptions& options) {
  const Extents& shape = image.view.shape();
  io::Change change{.keeps_levels = sums_to_one(factors.empty() ? std::span(&kernel, 1) : factors),
                    .mixes_samples = image.image->has_samples_axis() &&
                                     std::ranges::count(options.axes, std::ssize(shape) - 1) > 0,
                    .has_chosen_type = command.options.dtype.has_value()};
  // A correlation mirrors its second input.
  if (is_image_first || !options.correlate)
    change.shift = shift_of_result(shape, kernel.view.shape(), is_image_first, options);
  return change;
}

}  // namespace

ImageResult::ImageResult(const std::string& subject, const ConvolveCommand& command, io::Array& a,
                         io::Array& b, std::span<const io::Array> factors, std::size_t lead,
                         ConvolutionOptions& options)
    : is_image_first_(lead == 0), format_(io::format_of(command.common.output)) {
  const io::Array& image = is_image_first_ ? a : b;
  io::Array& kernel = is_image_first_ ? b : a;
  const Extents kernel_shape = kernel.view.shape();
  shape_ = image.view.shape();
  options.axes = match_axes(subject, image, kernel, options);
  const std::int64_t last = std::ssize(shape_) - 1;
  if (image.image->has_samples_axis() && kernel.view.shape()[last] == 1 && is_image_first_)
    leave_apart(last, shape_[last], options);

  if (options.limbs == 0) alpha_ = Alpha::of(image, kernel, options.axes);
  if (is_weighted())
    weighted_type_ = weighted_type(subject, command, type_in_file(a), type_in_file(b), is_image_first_);
  image_ = leading_properties(image, kernel, kernel_shape, alpha_ && format_ == io::Format::png);
  change_ = change_of(command, image, kernel, factors, is_image_first_, options);
}

void ImageResult::prepare(io::Array& a, io::Array& b, ConvolutionOptions& options,
                          const std::string& scratch_folder) {
  if (alpha_) alpha_->prepare(is_image_first_ ? a : b, is_image_first_ ? b : a, options, scratch_folder);
}

io::WriteOptions ImageResult::writing(io::WriteOptions options, const Layout& sums) const {
  const Type result = is_weighted() ? weighted_type_ : sums.type();
  const Type stored = options.type.value_or(result);
  if (alpha_) options.last_step = alpha_->last_step(sums, result, stored, format_);
  const Layout layout(stored, (alpha_ ? options.last_step->result : sums).shape());
  options.image = std::make_shared<io::Image>(io::image_of_result(image_, shape_, layout, change_));
  return options;
}

}  // namespace papilio::cli
