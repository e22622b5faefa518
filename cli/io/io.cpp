// Picks the format for a path, and checks that it can hold an array.
#include "io/io.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <limits>
#include <set>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/lab.hpp"
#include "io/narrow.hpp"
#include "io/nodata.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

char separator_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".csv") return ',';
  return extension == ".tsv" ? '\t' : ' ';
}

/// What describes an array that stems from no image.
Image plain_image(const Layout& layout) { return {.axes = layout.rank() > 2 ? "QYX" : "YX"}; }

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
  const Image image = options.image ? *options.image : plain_image(layout);
  const ImageShape shape = image_shape(layout.shape(), image);
  if (layout.size() == 0) refuse("an image cannot be empty");
  if (std::max(shape.height, shape.width) > std::numeric_limits<std::int32_t>::max()) {
    refuse("an image's sides are under 2^31");
  }
  if (format == Format::tiff) {
    if (layout.rank() > image.axes.size()) refuse("TIFF holds only pages, rows and columns");
    if (shape.samples > std::numeric_limits<std::uint16_t>::max()) refuse("TIFF holds under 2^16 channels");
    return;
  }
  if (image.stack_rank() > 0 || shape.samples > 4) refuse("PNG holds one image of up to 4 channels");
  check_png_colours(name, layout.shape(), image);
  if (layout.type() != Type::uint8 && layout.type() != Type::uint16) {
    fail(name, "PNG holds uint8 or uint16, not {}", name_of(layout.type()));
  }
}

/// Only an image's file can say what its numbers mean, where a reader would not guess it.
void note_colours(const std::string& name, const WriteOptions& options) {
  const Photometric kind = options.image ? options.image->photometric : Photometric::min_is_black;
  if (kind == Photometric::min_is_black || kind == Photometric::rgb) return;
  options.notify(
      fmt::format("{}: the values stand for the input's {} colours{}, which only a .tif file records", name,
                  name_of(kind), kind == Photometric::min_is_white ? ", where 0 is white" : ""));
}

void note_dropped(const std::string& name, const Image& image, const WriteOptions& options) {
  const std::set<std::string> names(image.dropped.begin(), image.dropped.end());
  if (!names.empty()) options.notify(fmt::format("{}: dropped the input's {}", name, fmt::join(names, "; ")));
}

/// Narrows a result that is not yet of the stored type, and in a TIFF encodes what is missing or signed.
void store(Format format, const std::string& name, const View<void>* unrounded, const View<void>& stored,
           Image& image, const WriteOptions& options) {
  const bool has_nodata = format == Format::tiff && image.nodata;
  if (unrounded != nullptr) {
    const Type type = stored.layout().type();
    const bool is_lab = format == Format::tiff && has_unsigned_lab(image, type);
    if (is_lab) add_lab_offset(*unrounded, type);
    narrow(*unrounded, stored, name, options, has_nodata);
    if (is_lab) remove_lab_offset(stored);
  }
  if (has_nodata) mark_nodata(name, unrounded, stored, image, options);
}

}  // namespace

ImageShape image_shape(const Extents& shape, const Image& image) {
  std::size_t axes = shape.size();
  const auto take = [&] { return axes > 0 ? shape[--axes] : 1; };
  ImageShape result;
  if (image.has_samples_axis()) result.samples = take();
  result.width = take();
  result.height = take();
  while (axes > 0) result.pages *= take();
  return result;
}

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
  const Layout computed(type, shape);
  const Layout& result = options.last_step ? options.last_step->result : computed;
  const Layout layout(options.type.value_or(result.type()), result.shape());
  check_holds(format_, file_.name(), layout, options);
  if (layout.type() != result.type() && kind_of(result.type()) == 'c') {
    fail(file_.name(),
         "the result is {}, which {} cannot hold; keep that type, in text or a .npy or .tif file",
         name_of(result.type()), name_of(layout.type()));
  }

  const auto stage = [&](const Layout& dense) {
    const std::shared_ptr<void> memory = allocate(bytes_of(dense), options.scratch_folder);
    return Stage{{memory.get(), dense}, memory};
  };
  if (format_ == Format::npy && !file_.is_stream()) {
    const std::string header = npy_header(layout);
    char* bytes = file_.map(header.size() + bytes_of(layout));
    std::ranges::copy(header, bytes);
    stored_ = Stage{{bytes + header.size(), layout}, nullptr};
  } else {
    stored_ = stage(layout);
  }
  if (layout.type() != result.type()) unrounded_ = stage(result);
  if (options.last_step) return unfinished_.emplace(stage(computed)).view;
  return unrounded_.value_or(*stored_).view;
}

std::int64_t Output::reserve(const Layout& layout, const WriteOptions& options) {
  if (format_ != Format::npy || file_.is_stream() || options.last_step ||
      options.type.value_or(layout.type()) != layout.type()) {
    return 0;
  }
  options_ = options;
  check_holds(format_, file_.name(), layout, options);
  const std::string header = npy_header(layout);
  file_.reserve(header.size() + bytes_of(layout));
  file_.write(header);
  is_reserved_ = true;
  return std::ssize(header);
}

void Output::note_saturated(std::int64_t saturated, const Layout& cells) const {
  io::note_saturated(file_.name(), saturated, cells, options_);
}

void Output::finish() {
  if (!is_image(format_)) note_colours(file_.name(), options_);
  if (is_reserved_) return file_.finish();
  if (!stored_) throw std::logic_error("an output is prepared before it is committed");
  const View<void>& array = stored_->view;
  Image image = options_.image ? *options_.image : plain_image(array.layout());
  if (unfinished_) options_.last_step->run(unfinished_->view, unrounded_.value_or(*stored_).view);
  unfinished_.reset();
  store(format_, file_.name(), unrounded_ ? &unrounded_->view : nullptr, array, image, options_);
  unrounded_.reset();

  switch (format_) {
    case Format::npy:
      if (stored_->memory) {
        file_.write(npy_header(array.layout()));
        file_.write(
            {static_cast<const char*>(array.data()), static_cast<std::size_t>(bytes_of(array.layout()))});
      }
      break;
    case Format::text: write_text(file_, array, separator_for(file_.name()), options_); break;
    case Format::png: write_png(file_, array, image); break;
    case Format::tiff: write_tiff(file_, array, image); break;
  }
  file_.finish();
  if (is_image(format_)) note_dropped(file_.name(), image, options_);
}

void Output::commit() {
  if (!file_.is_finished()) finish();
  file_.commit();
}

}  // namespace papilio::io
