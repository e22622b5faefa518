// PNG, through libpng. Samples are taken as stored, with no gamma or colour correction.
#include <png.h>

#include <array>
#include <bit>
#include <cstring>

#include "base/bytes.hpp"
#include "io/formats.hpp"

namespace papilio::io {
namespace {

constexpr bool is_little_endian = std::endian::native == std::endian::little;

/// Owns libpng's state. Its errors become exceptions, which unwind through libpng as its longjmp would.
class Png {
 public:
  enum class Use : std::uint8_t { read, write };

  Png(std::string name, Use use) : name_(std::move(name)), use_(use) {
    const auto create = use == Use::read ? png_create_read_struct : png_create_write_struct;
    state_ = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(state_);
    if (info_ == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(state_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { destroy(); }

  [[nodiscard]] png_structp state() const noexcept { return state_; }
  [[nodiscard]] png_infop info() const noexcept { return info_; }

 private:
  [[noreturn]] static void on_error(png_structp state, png_const_charp message) {
    const auto* self = static_cast<const Png*>(png_get_error_ptr(state));
    fail(self->name_, "cannot {} the PNG: {}", self->use_ == Use::read ? "read" : "write", message);
  }

  void destroy() noexcept {
    if (use_ == Use::read) {
      png_destroy_read_struct(&state_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&state_, &info_);
    }
  }

  std::string name_;
  Use use_;
  png_structp state_ = nullptr;
  png_infop info_ = nullptr;
};

void take_bytes(png_structp state, png_bytep destination, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(state));
  if (count > rest.size()) png_error(state, "the file is cut short");
  std::memcpy(destination, rest.data(), count);
  rest.remove_prefix(count);
}

void give_bytes(png_structp state, png_bytep bytes, std::size_t count) {
  static_cast<OutputFile*>(png_get_io_ptr(state))->write({reinterpret_cast<const char*>(bytes), count});
}

/// Asks libpng for whole samples in this machine's byte order, and gives their type.
Type choose_samples(const Png& png) {
  const int depth = png_get_bit_depth(png.state(), png.info());
  if (png_get_color_type(png.state(), png.info()) == PNG_COLOR_TYPE_PALETTE) {
    png_set_palette_to_rgb(png.state());
  } else if (depth == 1) {
    png_set_packing(png.state());
    return Type::boolean;
  } else if (depth < 8) {
    png_set_expand_gray_1_2_4_to_8(png.state());
  } else if (depth == 16) {
    if (is_little_endian) png_set_swap(png.state());
    return Type::uint16;
  }
  return Type::uint8;
}

}  // namespace

Array read_png(const std::string& path, const ReadOptions& options) {
  const InputFile file = open_input(path, options.scratch_folder);
  std::string_view rest = file.bytes;
  if (!rest.starts_with("\x89PNG"))
    fail(file.name, "not a PNG file: it starts with {}", excerpt(rest.substr(0, 16)));
  const Png png(file.name, Png::Use::read);
  png_set_read_fn(png.state(), &rest, take_bytes);
  // Ancillary chunks are skipped unread, so the sizes that they claim allocate nothing.
  png_set_keep_unknown_chunks(png.state(), PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png.state(), png.info());

  const std::int64_t height = png_get_image_height(png.state(), png.info());
  const std::int64_t width = png_get_image_width(png.state(), png.info());
  const double promised =
      static_cast<double>(png_get_rowbytes(png.state(), png.info())) * static_cast<double>(height);
  if (promised > deflate_ratio * static_cast<double>(rest.size())) {
    fail(file.name, "the file is cut short: its header promises {} x {} pixels, which {} bytes cannot hold",
         width, height, file.bytes.size());
  }

  const Type type = choose_samples(png);
  const int passes = png_set_interlace_handling(png.state());
  png_read_update_info(png.state(), png.info());
  const std::int64_t channels = png_get_channels(png.state(), png.info());
  Extents shape = {height, width};
  if (channels > 1) shape.push_back(channels);

  const Layout layout(type, shape);
  const std::shared_ptr<void> pixels = allocate_pixels(file.name, bytes_of(layout), options);
  const std::size_t row_bytes = png_get_rowbytes(png.state(), png.info());
  for (int pass = 0; pass < passes; ++pass) {
    auto* row = static_cast<png_bytep>(pixels.get());
    for (std::int64_t y = 0; y < height; ++y, row += row_bytes) png_read_row(png.state(), row, nullptr);
  }
  png_read_end(png.state(), nullptr);
  return {.view = {pixels.get(), layout}, .owner = pixels, .has_channels = channels > 1};
}

void write_png(OutputFile& file, const View<const void>& array, const ImageShape& shape) {
  constexpr std::array colour_types = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGB_ALPHA};
  const Png png(file.name(), Png::Use::write);
  png_set_write_fn(png.state(), &file, give_bytes, [](png_structp) {});
  const int depth = array.layout().type() == Type::uint16 ? 16 : 8;
  png_set_IHDR(png.state(), png.info(), static_cast<png_uint_32>(shape.width),
               static_cast<png_uint_32>(shape.height), depth,
               colour_types.at(static_cast<std::size_t>(shape.channels - 1)), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png.state(), png.info());
  if (depth == 16 && is_little_endian) png_set_swap(png.state());

  const std::size_t row_bytes = png_get_rowbytes(png.state(), png.info());
  const auto* row = static_cast<png_const_bytep>(array.data());
  for (std::int64_t y = 0; y < shape.height; ++y, row += row_bytes) png_write_row(png.state(), row);
  png_write_end(png.state(), nullptr);
}

}  // namespace papilio::io
