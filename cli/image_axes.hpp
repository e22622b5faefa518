// Which of an image's axes a kernel meets, and where the result's cells lie.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/image.hpp"
#include "papilio/convolve.hpp"

namespace papilio::cli {

/// Which input, 0 or 1, is the image whose axes and properties the result has; the other is its kernel. That
/// is `a`, unless `b` has more axes or is a larger image. There is none if that input is no image.
std::optional<std::size_t> leading_image(const io::Array& a, const io::Array& b, Mode mode);

/// Gives the kernel the image's rank, with one cell along the axes that it lacks, and gives the axes to
/// convolve. `options.axes` counts those that both inputs have, so that it means the same for a grey image, a
/// colour one and a hyperstack.
Extents match_axes(const std::string& subject, const io::Array& image, io::Array& kernel,
                   const ConvolutionOptions& options);

/// For each axis, the index in the image of the result's first cell. It is 0 under mode same. The options'
/// axes are those of `match_axes`.
Extents shift_of_result(const Extents& image, const Extents& kernel, bool is_image_first,
                        const ConvolutionOptions& options);

/// Those that are not times or channels.
Extents spatial_axes(const io::Image& image);

}  // namespace papilio::cli
