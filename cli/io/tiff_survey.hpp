// Finds the pages of a TIFF among its directories, and checks them before any is decoded.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/image.hpp"
#include "io/stack.hpp"
#include "io/tiff_page.hpp"

namespace papilio::io {

/// The offsets of a page's directory, and of its transparency mask's, or 0 if it has none.
struct PagePlace {
  std::uint64_t directory = 0;
  std::uint64_t mask = 0;
};

struct Survey {
  Page page;
  /// Every image at full resolution, in the file's order. Thumbnails and the levels of a pyramid are not
  /// pages.
  std::vector<PagePlace> places;
  Stack stack;
  /// Where the planes start, if the file has one page and more planes follow on from it.
  std::optional<std::uint64_t> contiguous_offset;
  Image image;
};

/// `tiff` has just been opened on these bytes.
Survey survey_tiff(const Tiff& tiff, std::string_view file);

}  // namespace papilio::io
