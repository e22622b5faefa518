// Picks the format for a path, and checks that it can hold an array.
#include "io/io.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <limits>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/narrow.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

char separator_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".csv") return ',';
  return extension == ".tsv" ? '\t' : ' ';
}

/// Takes the channels, width and height from the last axes; what is left is pages.
ImageShape image_shape(const Extents& shape, bool has_channels) {
  std::size_t axes = shape.size();
  const auto take = [&] { return axes > 0 ? shape[--axes] : 1; };
  ImageShape image;
  if (has_channels) image.channels = take();
  image.width = take();
  image.height = take();
  image.pages = take();
  return image;
}

void check_holds(Format format, const std::string& name, const Layout& layout, const WriteOptions& options) {
  if (options.has_limbs) {
    const Extents cells(std::span(layout.shape().begin(), layout.rank() - 1));
    if (format == Format::text && cells.size() <= 2) return;
    fail(name,
         "only text holds whole numbers of any size, in rows and columns, and the result has shape {}; use a "
         "--dtype of fixed size",
         shape_text(cells));
  }
  if (format == Format::npy) return;
  const auto refuse = [&](std::string_view rule) {
    fail(name, "{}, and the result has shape {}; write it to a .npy file", rule, shape_text(layout.shape()));
  };
  if (format == Format::text) {
    if (layout.rank() > (options.is_wide ? 3 : 2)) refuse("text holds only rows and columns");
    return;
  }
  if (options.is_wide) fail(name, "an image cannot hold 256-bit numbers; write them to text or a .npy file");
  const ImageShape image = image_shape(layout.shape(), options.has_channels);
  const std::size_t axes = layout.rank() - (options.has_channels ? 1 : 0);
  if (layout.size() == 0) refuse("an image cannot be empty");
  if (std::max(image.height, image.width) > std::numeric_limits<std::int32_t>::max()) {
    refuse("an image's sides are under 2^31");
  }
  if (format == Format::tiff) {
    if (axes > 3) refuse("TIFF holds only pages, rows and columns");
    return;
  }
  if (axes > 2 || image.channels > 4) refuse("PNG holds one image of up to 4 channels");
  if (layout.type() != Type::uint8 && layout.type() != Type::uint16) {
    fail(name, "PNG holds uint8 or uint16, not {}", name_of(layout.type()));
  }
}

}  // namespace

Format format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".png") return Format::png;
  if (extension == ".tif" || extension == ".tiff") return Format::tiff;
  for (const char* const text : {"", ".txt", ".csv", ".tsv", ".dat", ".prn"}) {
    if (extension == text) return Format::text;
  }
  fail(path,
       "unknown extension {}; use .npy, .txt, .csv, .tsv, .dat, .prn, .png, .tif or .tiff, or - for text in "
       "a pipe",
       excerpt(extension));
}

std::shared_ptr<void> allocate_pixels(std::string_view name, std::size_t size, const ReadOptions& options) {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  const std::size_t memory = (machine.totalram + machine.totalswap) * machine.mem_unit;
  if (options.scratch_folder.empty() && size > memory) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("{}: it decompresses to {} bytes, but this machine has {}", name, size, memory));
  }
  return allocate(size, options.scratch_folder);
}

Array read(const std::string& path, const ReadOptions& options) {
  switch (format_of(path)) {
    case Format::npy: return read_npy(path, options);
    case Format::png: return read_png(path, options);
    case Format::tiff: return read_tiff(path, options);
    case Format::text: break;
  }
  return read_text(path, options);
}

Output::Output(const std::string& path) : format_(format_of(path)), file_(path) {}

View<void> Output::prepare(Type type, const Extents& shape, const WriteOptions& options) {
  options_ = options;
  const Layout layout(options.type.value_or(type), shape);
  check_holds(format_, file_.name(), layout, options);
  if (layout.type() != type && kind_of(type) == 'c') {
    fail(file_.name(),
         "the result is {}, which {} cannot hold; keep that type, in text or a .npy or .tif file",
         name_of(type), name_of(layout.type()));
  }

  if (format_ == Format::npy && !file_.is_stream()) {
    const std::string header = npy_header(layout);
    char* bytes = file_.map(header.size() + bytes_of(layout));
    std::ranges::copy(header, bytes);
    stored_.emplace(bytes + header.size(), layout);
  } else {
    stored_memory_ = allocate(bytes_of(layout), options.scratch_folder);
    stored_.emplace(stored_memory_.get(), layout);
  }
  if (layout.type() == type) return *stored_;

  const Layout computed(type, shape);
  computed_memory_ = allocate(bytes_of(computed), options.scratch_folder);
  return computed_.emplace(computed_memory_.get(), computed);
}

std::int64_t Output::reserve(const Layout& layout, const WriteOptions& options) {
  if (format_ != Format::npy || file_.is_stream() || options.type.value_or(layout.type()) != layout.type())
    return 0;
  check_holds(format_, file_.name(), layout, options);
  const std::string header = npy_header(layout);
  file_.reserve(header.size() + bytes_of(layout));
  file_.write(header);
  is_reserved_ = true;
  return std::ssize(header);
}

void Output::commit() {
  if (is_reserved_) return file_.commit();
  if (!stored_) throw std::logic_error("an output is prepared before it is committed");
  const View<void>& array = *stored_;
  if (computed_) narrow(*computed_, array, file_.name(), options_);
  computed_.reset();
  computed_memory_.reset();

  const ImageShape image = image_shape(array.shape(), options_.has_channels);
  switch (format_) {
    case Format::npy:
      if (stored_memory_) {
        file_.write(npy_header(array.layout()));
        file_.write(
            {static_cast<const char*>(array.data()), static_cast<std::size_t>(bytes_of(array.layout()))});
      }
      break;
    case Format::text: write_text(file_, array, separator_of(file_.name()), options_); break;
    case Format::png: write_png(file_, array, image); break;
    case Format::tiff: write_tiff(file_, array, image); break;
  }
  file_.commit();
}

}  // namespace papilio::io
