// One page of a TIFF: how its samples are stored, and their decoding.
#pragma once

#include <cstdint>
#include <optional>

#include "io/io.hpp"
#include "io/tiff_handle.hpp"

namespace papilio::io {

/// What the pages of one array must share.
struct Page {
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint16_t samples = 1;
  std::uint16_t bits = 1;
  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  std::uint16_t orientation = ORIENTATION_TOPLEFT;
  Type type = Type::uint8;

  [[nodiscard]] std::size_t pixels() const { return std::size_t{height} * width; }
  [[nodiscard]] bool is_packed() const { return bits != 8 * size_of(type); }

  friend bool operator==(const Page&, const Page&) = default;
};

/// TIFF's SampleFormat.
int sample_format_of(Type type);

/// Describes the current directory. It must be called again whenever that is read anew.
Page open_page(const Tiff& tiff);

/// The fewest bytes of a file that can hold the current page, after checking that its blocks lie within it.
double min_file_bytes(const Tiff& tiff, const Page& page, std::size_t file_bytes);

/// Where the current page starts, if its samples lie in the file as they would in an array, byte order apart.
std::optional<std::uint64_t> contiguous_offset(const Tiff& tiff, const Page& page);

/// Decodes the current page into a dense array of `page.type`, with YCbCr as RGB. The tiles or strips that a
/// sparse file leaves out take `nodata`, or 0.
void read_samples(const Tiff& tiff, const Page& page, std::optional<long double> nodata,
                  const ReadOptions& options, char* pixels);

}  // namespace papilio::io
