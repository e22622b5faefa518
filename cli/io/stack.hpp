// The axes that a TIFF's pages lie along, as ImageJ, OME and tifffile describe them in its first page.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/image.hpp"

namespace papilio::io {

/// What a TIFF holds, for a description to be checked against.
struct StoredPages {
  /// The file's, for messages.
  std::string name;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t samples = 1;
  /// For each page, the index of its directory in the file's main list, or -1 for a SubIFD.
  std::vector<std::int64_t> directories;
  /// How many planes the file has room for, if it has one uncompressed page and they follow on from that.
  std::int64_t contiguous_planes = 1;

  [[nodiscard]] std::int64_t count() const { return std::ssize(directories); }
};

struct Stack {
  /// The letters and extents of the axes before a page's, outermost first, with none of extent 1.
  std::string axes{};
  std::vector<std::int64_t> shape{};
  /// Their product. Where it exceeds the count of pages, the planes follow on from the only page.
  std::int64_t planes = 1;
  /// The letters of a page's rows and columns.
  std::string page_axes = "YX";
  /// For each page, the plane that it is, in row-major order. Empty if they are in that order.
  std::vector<std::int64_t> plane_of_page{};

  /// Adds an innermost axis. `planes` saturates, and so fits no file.
  void add_axis(char letter, std::int64_t extent) {
    if (extent == 1) return;
    axes += letter;
    shape.push_back(extent);
    if (__builtin_mul_overflow(planes, extent, &planes)) planes = std::numeric_limits<std::int64_t>::max();
  }
};

/// One axis with no name.
inline Stack plain_stack(std::int64_t planes) {
  Stack stack;
  stack.add_axis('Q', planes);
  return stack;
}

/// A whole number from 0 up, with nothing but spaces round it.
inline std::optional<std::int64_t> parse_count(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  std::int64_t count = -1;
  const char* const end = std::from_chars(text.begin(), text.end(), count).ptr;
  return end == text.end() && count >= 0 ? std::optional(count) : std::nullopt;
}

// Each reader gives nothing for a description of another kind, and fails for one that contradicts the pages.
// Each update makes the image's description true of a result, or drops it.

std::optional<Stack> read_imagej(std::string_view description, const StoredPages& pages);
void update_imagej(Image& image, const Layout& result, const Change& change);

std::optional<Stack> read_ome(std::string_view description, const StoredPages& pages);
void update_ome(Image& image, const Extents& shape, const Layout& result, const Change& change);

/// tifffile's, which is JSON with an array's shape. `series` counts the pages that have this description, and
/// is 0 if any has another of its kind.
std::optional<Stack> read_shaped(std::string_view description, const StoredPages& pages, std::int64_t series);
bool is_shaped(std::string_view description);
std::string shaped_description(std::string_view axes, const Extents& shape);

}  // namespace papilio::io
