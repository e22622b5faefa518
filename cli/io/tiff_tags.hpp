// The tags of a TIFF that say what its samples mean and where they lie.
#pragma once

#include "io/image.hpp"
#include "io/tiff_page.hpp"

namespace papilio::io {

/// From the current page, all but the axes and the description.
Image read_tags(const Tiff& tiff, const Page& page);

/// For a later page of the image, counted from 1. One that has another nodata value is an error, and another
/// georeference leaves the image with none.
void compare_tags(const Tiff& tiff, std::size_t page, Image& image);

/// Sets them for the current page, whose samples have been described.
void write_tags(const Tiff& tiff, const Image& image);

}  // namespace papilio::io
