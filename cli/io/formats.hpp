// What each format provides. Arrays that are written are dense.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/file.hpp"
#include "io/image.hpp"
#include "io/io.hpp"

namespace papilio::io {

Array read_npy(const std::string& path, const ReadOptions& options);
/// The bytes before the elements: a multiple of 64.
std::string npy_header(const Layout& layout);

/// The uint64 in an element of a wide field.
inline constexpr int wide_words = 4;

Array read_text(const std::string& path, const ReadOptions& options);
void write_text(OutputFile& file, const View<const void>& array, char separator, const WriteOptions& options);

/// An array as the image formats see it.
struct ImageShape {
  std::int64_t pages = 1;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t samples = 1;
};

/// Takes the samples, width and height from the last axes; what is left is pages.
ImageShape image_shape(const Extents& shape, const Image& image);

/// A dense array that a reader is still working on.
struct Pixels {
  Layout layout;
  std::shared_ptr<void> memory;

  [[nodiscard]] View<void> view() const { return {memory.get(), layout}; }
};

/// No deflate stream grows by more: 258 bytes for two bits.
inline constexpr double deflate_ratio = 1032;

/// As `allocate`, for what an image decompresses to. A small file can ask for more than the machine has,
/// which the system may grant, only to kill the program once the pages are filled.
std::shared_ptr<void> allocate_pixels(std::string_view name, std::size_t size, const ReadOptions& options);

// The writers add what their format cannot say to `image.dropped`.

Array read_png(const std::string& path, const ReadOptions& options);
/// Fails unless a PNG can give these samples their meaning. `name` is the file's.
void check_png_colours(const std::string& name, const Extents& shape, const Image& image);
void write_png(OutputFile& file, const View<const void>& array, Image& image);

Array read_tiff(const std::string& path, const ReadOptions& options);
void write_tiff(OutputFile& file, const View<const void>& array, Image& image);

}  // namespace papilio::io
