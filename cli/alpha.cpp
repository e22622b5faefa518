// The weighted form has float64 planes along the last axis, where O is the alpha of an opaque pixel:
//
//   plane                      of the image     of the kernel
//   each colour                colour alpha     k
//   alpha                      alpha            |k|
//   any other sample           sample O         k
//   coverage                   O                |k|
//   each colour, if it hides   colour O         k
//
// Associated colours hold alpha already, and are multiplied by O too.
#include "alpha.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "base/bytes.hpp"
#include "base/walk.hpp"
#include "io/nodata.hpp"
#include "io/types.hpp"

namespace papilio::cli {
namespace {

/// Weights below this part of the whole are taken for a transform's rounding errors.
constexpr double negligible = 0x1p-30;

std::int64_t last_of(const Extents& values) { return values[values.size() - 1]; }

Extents with_last(Extents values, std::int64_t last) {
  values[values.size() - 1] = last;
  return values;
}

struct AlphaRange {
  long double opaque;
  bool is_opaque;
  bool has_zero;
};

/// Of an image, whose array is dense.
AlphaRange range_of(const io::Array& array, std::int64_t alpha) {
  const Layout& layout = array.view.layout();
  AlphaRange range{io::opaque_alpha(array.image->sample_type, array.image->packed_bits), false, false};
  io::visit_real(layout.type(), [&]<class T>(T) {
    const auto* const cells = static_cast<const T*>(array.view.data());
    auto min = io::widen(cells[alpha]);
    auto max = min;
    for (std::int64_t index = alpha; index < layout.size(); index += last_of(layout.shape())) {
      min = std::min(min, io::widen(cells[index]));
      max = std::max(max, io::widen(cells[index]));
    }
    // Floats that were converted from integers may have kept their scale.
    range.opaque = std::max<long double>(range.opaque, max);
    range.is_opaque = min == range.opaque;
    range.has_zero = min <= 0;
  });
  return range;
}

/// A float64 array with `planes` cells for each pixel of `from`, which `make(samples, planes)` fills.
template <class Make>
io::Array map_pixels(const View<const void>& from, std::int64_t planes, const std::string& scratch_folder,
                     const Make& make) {
  const Layout layout(Type::float64, with_last(from.shape(), planes));
  const std::shared_ptr<void> memory = io::allocate(bytes_of(layout), scratch_folder);
  std::vector<double> samples(last_of(from.shape()));
  const std::int64_t step = last_of(from.layout().strides());
  io::visit_real(from.layout().type(), [&]<class T>(T) {
    Walk(from.layout(), layout, layout.rank() - 1).for_each([&](i64 source, i64 target) {
      for (std::int64_t sample = 0; sample < std::ssize(samples); ++sample)
        samples[sample] =
            static_cast<double>(io::widen(static_cast<const T*>(from.data())[source + sample * step]));
      make(samples, static_cast<double*>(memory.get()) + target);
    });
  });
  return {.view = {memory.get(), layout}, .owner = memory};
}

void drop_last_sample(io::Array& array) {
  const Layout& layout = array.view.layout();
  const Extents shape = with_last(layout.shape(), std::max<std::int64_t>(last_of(layout.shape()) - 1, 1));
  array.view = {array.view.data(), Layout(layout.type(), shape, layout.strides())};
  // The view is no longer the whole of what lies there.
  array.offset = 0;
}

void append_alpha(const View<const void>& colours, const View<void>& result, long double alpha) {
  const Type type = result.layout().type();
  const io::SampleBytes sample = io::sample_bytes(type, alpha);
  const std::int64_t size = bytes_of(type);
  const std::int64_t run = size * last_of(colours.shape());
  const auto* from = static_cast<const char*>(colours.data());
  auto* to = static_cast<char*>(result.data());
  for (const char* const end = to + bytes_of(result.layout()); to != end; from += run, to += run + size) {
    std::memcpy(to, from, run);
    std::memcpy(to + run, sample.data(), size);
  }
}

/// Its real part.
double value_of(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(std::real(value)); }, number);
}

}  // namespace

std::optional<Alpha> Alpha::of(const io::Array& image, const io::Array& kernel, const Extents& axes) {
  const Extents& shape = image.view.shape();
  const std::optional<std::int64_t> index = image.image->alpha_sample(shape);
  const std::int64_t kernel_samples = last_of(kernel.view.shape());
  if (!index || io::kind_of(image.view.layout().type()) == 'c' ||
      std::ranges::count(axes, std::ssize(shape) - 1) > 0 ||
      (kernel_samples != 1 && kernel_samples != last_of(shape)) || kernel.view.layout().size() == 0) {
    return std::nullopt;
  }
  Alpha alpha;
  alpha.samples_ = last_of(shape);
  alpha.colours_ = alpha.samples_ - std::ssize(image.image->extra_samples);
  alpha.alpha_ = *index;
  const AlphaRange range = range_of(image, *index);
  alpha.opaque_ = range.opaque;
  alpha.has_float_alpha_ = io::kind_of(image.image->sample_type) == 'f';
  alpha.is_opaque_ = range.is_opaque;
  alpha.is_associated_ = image.image->has_associated_alpha();
  alpha.has_hidden_colours_ = range.has_zero && !alpha.is_associated_;
  if (kernel.image && kernel.image->extra_samples == image.image->extra_samples && !alpha.is_associated_ &&
      io::kind_of(kernel.view.layout().type()) != 'c') {
    const AlphaRange own = range_of(kernel, *index);
    if (!own.is_opaque) alpha.kernel_opaque_ = static_cast<double>(own.opaque);
  }
  alpha.is_weighted_ = !range.is_opaque || alpha.kernel_opaque_ || *index != alpha.samples_ - 1;
  return alpha;
}

void Alpha::prepare(io::Array& image, io::Array& kernel, ConvolutionOptions& options,
                    const std::string& scratch_folder) {
  if (!is_weighted_) {
    drop_last_sample(image);
    if (last_of(kernel.view.shape()) > 1) drop_last_sample(kernel);
    return;
  }
  if (options.boundary == Boundary::constant) {
    const double colour = value_of(options.fill);
    if (std::isfinite(colour) && colour != 0) alpha_scale_ = colour;
    options.fill = colour * static_cast<double>(opaque_);
  }
  image = planes_of_image(image, scratch_folder);
  kernel = planes_of_kernel(kernel, scratch_folder);
}

io::Array Alpha::planes_of_image(const io::Array& image, const std::string& scratch_folder) const {
  const auto opaque = static_cast<double>(opaque_);
  return map_pixels(
      image.view, planes(), scratch_folder, [&](const std::vector<double>& samples, double* to) {
        const double alpha = samples[alpha_];
        for (std::int64_t sample = 0; sample < samples_; ++sample) {
          const bool is_colour = sample < colours_;
          // What is wholly transparent adds nothing, even if it is missing.
          to[sample] = is_colour && alpha == 0 && (!is_associated_ || std::isnan(samples[sample]))
                           ? 0
                           : samples[sample] * (is_colour && !is_associated_ ? alpha : opaque);
          if (is_colour && has_hidden_colours_) to[samples_ + 1 + sample] = samples[sample] * opaque;
        }
        to[alpha_] = alpha * alpha_scale_;
        to[samples_] = opaque * alpha_scale_;
      });
}

io::Array Alpha::planes_of_kernel(const io::Array& kernel, const std::string& scratch_folder) {
  return map_pixels(
      kernel.view, planes(), scratch_folder, [&](const std::vector<double>& samples, double* to) {
        const double coverage = kernel_opaque_ ? samples[alpha_] / *kernel_opaque_ : 1;
        // Where each colour has its own kernel, alpha takes the largest of their weights.
        double weight = 0;
        for (std::int64_t sample = 0; sample < samples_; ++sample) {
          to[sample] = samples[samples.size() > 1 ? sample : 0] * (sample < colours_ ? coverage : 1);
          if (sample >= colours_) continue;
          weight = std::max(weight, std::abs(to[sample]));
          if (has_hidden_colours_) to[samples_ + 1 + sample] = to[sample];
        }
        to[alpha_] = to[samples_] = weight;
        total_weight_ += weight;
      });
}

template <class T>
void Alpha::divide(const double* sums, T* result, std::int64_t pixels, double opaque,
                   bool is_associated) const {
  const auto full = static_cast<double>(opaque_);
  const double min_coverage = negligible * total_weight_ * full * std::abs(alpha_scale_);
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel, sums += planes(), result += samples_) {
    double alpha = std::abs(sums[samples_]) <= min_coverage ? 0 : full * sums[alpha_] / sums[samples_];
    if (alpha < negligible * full) alpha = 0;
    if (alpha > (1 - negligible) * full || is_opaque_) alpha = full;
    for (std::int64_t sample = 0; sample < samples_; ++sample) {
      const bool is_straight = sample < colours_ && !is_associated;
      const bool is_hidden = is_straight && alpha == 0 && has_hidden_colours_;
      result[sample] =
          T(sums[is_hidden ? samples_ + 1 + sample : sample] / (is_straight && alpha != 0 ? alpha : full));
    }
    result[alpha_] = T(alpha == full ? opaque : alpha * (opaque / full));
  }
}

io::LastStep Alpha::last_step(const Layout& sums, Type result, Type stored, io::Format format) const {
  const bool is_image = io::is_image(format);
  long double opaque = opaque_;
  if (io::is_integer(stored)) {
    opaque = is_image ? io::opaque_alpha(stored) : std::min(opaque, io::opaque_alpha(stored));
  } else if (is_image && !has_float_alpha_) {
    opaque = 1;
  }
  if (io::is_integer(result)) opaque = std::min(std::floor(opaque), io::opaque_alpha(result));

  const Layout layout(result, with_last(sums.shape(), samples_));
  if (!is_weighted_) {
    return {layout,
            [opaque](const View<const void>& from, const View<void>& to) { append_alpha(from, to, opaque); }};
  }
  // PNG has only unassociated alpha.
  const bool is_associated = is_associated_ && format != io::Format::png;
  return {layout, [*this, opaque, is_associated](const View<const void>& from, const View<void>& to) {
            io::visit_real(to.layout().type(), [&]<class T>(T) {
              if constexpr (!std::is_integral_v<T>) {
                divide(static_cast<const double*>(from.data()), static_cast<T*>(to.data()),
                       to.layout().size() / samples_, static_cast<double>(opaque), is_associated);
              }
            });
          }};
}

std::optional<io::LastStep> rescale_alpha(const io::Image& from, const Layout& result, Type stored) {
  const std::optional<std::int64_t> alpha = from.alpha_sample(result.shape());
  const long double factor = io::opaque_alpha(stored) / io::opaque_alpha(from.sample_type, from.packed_bits);
  if (!alpha || factor == 1) return std::nullopt;
  return io::LastStep{
      result, [alpha = *alpha, factor](const View<const void>& computed, const View<void>& to) {
        const Layout& layout = to.layout();
        std::memcpy(to.data(), computed.data(), bytes_of(layout));
        const std::int64_t parts = io::kind_of(layout.type()) == 'c' ? 2 : 1;
        io::visit_real(io::real_part_of(layout.type()), [&]<class T>(T) {
          if constexpr (std::is_floating_point_v<T>) {
            for (std::int64_t cell = alpha; cell < layout.size(); cell += last_of(layout.shape())) {
              for (T& part : std::span(static_cast<T*>(to.data()) + cell * parts, parts))
                part = static_cast<T>(part * factor);
            }
          }
        });
      }};
}

}  // namespace papilio::cli
