// A kernel takes an image's spatial axes from the last. Times and channels are a batch.
#include "image_axes.hpp"

#include <algorithm>
#include <vector>

namespace papilio::cli {
namespace {

Extents first_axes(std::size_t count) {
  Extents axes;
  while (axes.size() < count) axes.push_back(std::ssize(axes));
  return axes;
}

/// For each of the kernel's axes, the image's axis that it meets: the one of the same letter in a batch, and
/// otherwise a spatial one, from the last. None if the image lacks one.
std::optional<Extents> places_by_name(const io::Image& image, std::string_view kernel) {
  Extents places = first_axes(kernel.size());
  std::string unused = image.axes;
  for (std::size_t axis = kernel.size(); axis-- > 0;) {
    const auto place = std::find_if(unused.rbegin(), unused.rend(), [&](char letter) {
      return io::is_spatial(kernel[axis]) ? io::is_spatial(letter) : letter == kernel[axis];
    });
    if (place == unused.rend()) return std::nullopt;
    *place = ' ';
    places[axis] = unused.rend() - place - 1;
  }
  // Of several axes with no name, any may be channels, so a kernel takes all of them or none.
  const auto unnamed = std::ranges::count(unused, 'Q');
  return unnamed == 0 || unnamed == std::ranges::count(image.axes, 'Q') ? std::optional(places)
                                                                        : std::nullopt;
}

/// The axes that --axes names among `shared`.
Extents chosen_axes(const std::string& subject, const Extents& asked, const std::vector<std::int64_t>& shared,
                    std::size_t image_rank) {
  const std::int64_t count = std::ssize(shared);
  Extents axes;
  for (const std::int64_t axis : asked) {
    if (axis < -count || axis >= count) {
      io::fail(subject, "axis {} is out of range; --axes takes {} to {} here{}", axis, -count, count - 1,
               shared.size() < image_rank
                   ? ", and does not count the channels or other axes that the kernel lacks"
                   : "");
    }
    axes.push_back(shared[axis < 0 ? axis + count : axis]);
  }
  return axes;
}

/// The default for a kernel whose axes meet the image's first ones in order, though some are a batch in
/// either.
Extents axes_by_position(const std::string& subject, const io::Array& image, const io::Array& kernel,
                         std::size_t window_rank) {
  const std::string& letters = image.image->axes;
  const Extents all = first_axes(kernel.view.shape().size());
  Extents spatial;
  std::string spanned;
  for (const std::int64_t axis : all) {
    const char own = kernel.image ? kernel.image->axes[axis] : 'Q';
    if (io::is_spatial(letters[axis]) && io::is_spatial(own)) {
      spatial.push_back(axis);
    } else if (kernel.view.shape()[axis] > 1) {
      spanned += io::is_spatial(own) ? letters[axis] : own;
    }
  }
  if (spanned.empty()) return window_rank == all.size() ? all : spatial;
  // An array with an axis for a pixel's samples is a kernel across colours.
  if (spanned == "S" && !kernel.image && spatial.size() + 1 == all.size()) return all;
  io::fail(
      subject,
      "the image's axes are {}, and the kernel spans times or channels ({}); --axes {} keeps those apart, "
      "each with its own kernel, and --axes {} sums across them too",
      letters, spanned, fmt::join(spatial.begin(), spatial.end(), ","),
      fmt::join(all.begin(), all.end(), ","));
}

}  // namespace

std::optional<std::size_t> leading_image(const io::Array& a, const io::Array& b, Mode mode) {
  const Layout& first = a.view.layout();
  const Layout& second = b.view.layout();
  bool is_b = second.rank() > first.rank();
  if (second.rank() == first.rank() && b.image) {
    // Mode same gives the result a's grid.
    const bool is_larger = second.size() > first.size() && mode != Mode::same;
    is_b = is_larger || (!a.image && !std::ranges::all_of(b.image->axes, io::is_spatial));
  }
  return (is_b ? b : a).image ? std::optional<std::size_t>(is_b ? 1 : 0) : std::nullopt;
}

Extents match_axes(const std::string& subject, const io::Array& image, io::Array& kernel,
                   const ConvolutionOptions& options) {
  const std::string& letters = image.image->axes;
  const Layout layout = kernel.view.layout();
  const std::optional<Extents> named =
      places_by_name(*image.image, kernel.image ? kernel.image->axes : std::string(layout.rank(), 'Q'));
  if (!named && layout.rank() != letters.size() && layout.rank() != image.image->stack_rank() + 2) {
    io::fail(
        subject,
        "the ranks differ: the image's axes are {}, and a kernel takes its spatial axes from the last, or "
        "all of them; those with no name, Q, go together",
        letters);
  }
  const Extents places = named.value_or(first_axes(layout.rank()));
  std::vector<std::int64_t> shared(places.begin(), places.end());
  std::ranges::sort(shared);

  Extents axes = chosen_axes(subject, options.axes, shared, letters.size());
  if (axes.empty() && !named) axes = axes_by_position(subject, image, kernel, options.window.size());
  if (axes.empty()) {
    std::erase_if(shared, [&](std::int64_t axis) { return !io::is_spatial(letters[axis]); });
    axes = shared.empty() ? spatial_axes(*image.image) : Extents(shared);
  }

  Extents shape(std::vector<std::int64_t>(letters.size(), 1));
  Extents strides = shape;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    shape[places[axis]] = layout.shape()[axis];
    strides[places[axis]] = layout.strides()[axis];
  }
  kernel.view = {kernel.view.data(), Layout(layout.type(), shape, strides)};
  return axes;
}

Extents shift_of_result(const Extents& image, const Extents& kernel, bool is_image_first,
                        const ConvolutionOptions& options) {
  Extents shift(std::vector<std::int64_t>(image.size(), 0));
  for (std::size_t index = 0; index < options.axes.size(); ++index) {
    const std::int64_t axis = options.axes[index];
    // The result's first cell, as an index in the full result.
    std::int64_t first = 0;
    if (options.mode == Mode::same) first = ((is_image_first ? kernel : image)[axis] - 1) / 2;
    if (options.mode == Mode::valid) first = std::min(image[axis], kernel[axis]) - 1;
    if (index < options.window.size()) {
      const std::int64_t begin = options.window[index].begin;
      const std::int64_t length = image[axis] + kernel[axis] - 1;
      first = std::clamp<std::int64_t>(begin < 0 ? begin + length : begin, 0, length);
    }
    shift[axis] = first - (kernel[axis] - 1) / 2;
  }
  return shift;
}

Extents spatial_axes(const io::Image& image) {
  Extents axes;
  for (std::size_t axis = 0; axis < image.axes.size(); ++axis) {
    if (io::is_spatial(image.axes[axis])) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return axes;
}

}  // namespace papilio::cli
