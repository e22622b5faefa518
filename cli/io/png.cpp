// PNG, through libpng. Samples are taken as stored, with no gamma or colour correction.
#include <png.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>
#include <set>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/palette.hpp"
#include "io/png_chunks.hpp"

namespace papilio::io {
namespace {

constexpr bool is_little_endian = std::endian::native == std::endian::little;

/// The longest colour profile that is read.
constexpr std::size_t max_profile_bytes = 8 << 20;

/// Owns libpng's state. Its errors become exceptions, which unwind through libpng as its longjmp would.
class Png {
 public:
  enum class Use : std::uint8_t { read, write };

  Png(std::string name, Use use) : name_(std::move(name)), use_(use) {
    const auto create = use == Use::read ? png_create_read_struct : png_create_write_struct;
    state_ = create(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    info_ = png_create_info_struct(state_);
    if (info_ == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(state_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Otherwise libpng derives gAMA and cHRM from the profiles that it recognises, beside the file's own.
    png_set_option(state_, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { destroy(); }

  [[nodiscard]] png_structp state() const noexcept { return state_; }
  [[nodiscard]] png_infop info() const noexcept { return info_; }
  /// The names of the chunks that libpng has warned of, and so passed over.
  [[nodiscard]] const std::set<std::string>& faulty_chunks() const noexcept { return faulty_chunks_; }

 private:
  [[noreturn]] static void on_error(png_structp state, png_const_charp message) {
    const auto* self = static_cast<const Png*>(png_get_error_ptr(state));
    fail(self->name_, "cannot {} the PNG: {}", self->use_ == Use::read ? "read" : "write", message);
  }

  /// A warning about a chunk starts with its name and a colon.
  static void on_warning(png_structp state, png_const_charp message) {
    const std::string_view text = message;
    if (text.starts_with("IDAT:") || text.starts_with("PLTE: CRC") || text.starts_with("tRNS:")) {
      // An image with an alpha channel has no use for tRNS.
      if (!text.ends_with("with alpha channel")) on_error(state, message);
    }
    static_cast<Png*>(png_get_error_ptr(state))->faulty_chunks_.emplace(text.substr(0, 4));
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
  std::set<std::string> faulty_chunks_;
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

/// Asks libpng for whole samples in this machine's byte order, and gives their type. A colour that tRNS makes
/// transparent becomes alpha. A palette's indices stay, since libpng would make those past its end black.
Type choose_samples(const Png& png, bool has_palette) {
  const int depth = png_get_bit_depth(png.state(), png.info());
  if (!has_palette && png_get_valid(png.state(), png.info(), PNG_INFO_tRNS) != 0) {
    png_set_tRNS_to_alpha(png.state());
  } else if (has_palette || depth == 1) {
    png_set_packing(png.state());
    return has_palette ? Type::uint8 : Type::boolean;
  } else if (depth < 8) {
    png_set_expand_gray_1_2_4_to_8(png.state());
  }
  if (depth == 16 && is_little_endian) png_set_swap(png.state());
  return depth == 16 ? Type::uint16 : Type::uint8;
}

Palette palette_of(const Png& png) {
  png_colorp colours = nullptr;
  png_bytep alphas = nullptr;
  int count = 0;
  int alpha_count = 0;
  png_get_PLTE(png.state(), png.info(), &colours, &count);
  png_get_tRNS(png.state(), png.info(), &alphas, &alpha_count, nullptr);
  Palette palette(count);
  for (int index = 0; index < count; ++index) {
    const png_color& colour = colours[index];
    palette[index] = {colour.red, colour.green, colour.blue,
                      index < alpha_count ? alphas[index] : png_byte{255}};
  }
  return palette;
}

std::string profile_of(const Png& png) {
  png_charp name = nullptr;
  png_bytep profile = nullptr;
  png_uint_32 bytes = 0;
  int compression = 0;
  png_get_iCCP(png.state(), png.info(), &name, &compression, &profile, &bytes);
  return {profile, profile + bytes};
}

/// Whether libpng took the profile, which it checks against the image's colours.
bool set_profile(const Png& png, const std::string& profile) {
  png_set_benign_errors(png.state(), 1);
  png_set_iCCP(png.state(), png.info(), "ICC profile", PNG_COMPRESSION_TYPE_BASE,
               reinterpret_cast<png_const_bytep>(profile.data()), static_cast<png_uint_32>(profile.size()));
  png_set_benign_errors(png.state(), 0);
  return png_get_valid(png.state(), png.info(), PNG_INFO_iCCP) != 0;
}

/// That of the input, if PNG has it and it holds the result; and otherwise that of the array's type.
int depth_of(const View<const void>& array, Image& image) {
  const int bits = image.packed_bits;
  if (array.layout().type() == Type::uint8 && !image.has_samples_axis() &&
      (bits == 1 || bits == 2 || bits == 4)) {
    const std::span samples(static_cast<const std::uint8_t*>(array.data()), array.layout().size());
    if (std::ranges::max(samples) >> bits == 0) return bits;
  }
  if (bits > 0) image.dropped.push_back(name_of_depth(image));
  return array.layout().type() == Type::uint16 ? 16 : 8;
}

/// Leaves out what a PNG has no chunks for.
void fit_to_png(Image& image, std::int64_t samples) {
  if (image.nodata) image.dropped.emplace_back("nodata value");
  std::vector<std::string> placement = names_of_placement(image);
  std::erase(placement, "resolution");
  image.dropped.insert(image.dropped.end(), placement.begin(), placement.end());
  if (image.photometric == Photometric::min_is_white) {
    image.dropped.emplace_back("MinIsWhite (the values are inverted, so that it looks the same)");
  } else if (image.photometric != (samples > 2 ? Photometric::rgb : Photometric::min_is_black)) {
    image.dropped.push_back(
        fmt::format("photometric interpretation (it is now {})", samples > 2 ? "RGB" : "grey"));
  }
}

}  // namespace

Array read_png(const std::string& path, const ReadOptions& options) {
  const InputFile file = open_input(path, options.scratch_folder);
  std::string_view rest = file.bytes;
  if (!rest.starts_with("\x89PNG"))
    fail(file.name, "not a PNG file: it starts with {}", excerpt(rest.substr(0, 16)));
  Png png(file.name, Png::Use::read);
  png_set_read_fn(png.state(), &rest, take_bytes);
  // libpng skips the other ancillary chunks unread, so the sizes that they claim allocate nothing.
  png_set_keep_unknown_chunks(png.state(), PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png.state(), PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("iCCP"), 1);
  png_set_chunk_malloc_max(png.state(), max_profile_bytes);
  png_read_info(png.state(), png.info());

  const std::int64_t height = png_get_image_height(png.state(), png.info());
  const std::int64_t width = png_get_image_width(png.state(), png.info());
  const double promised =
      static_cast<double>(png_get_rowbytes(png.state(), png.info())) * static_cast<double>(height);
  if (promised > deflate_ratio * static_cast<double>(rest.size())) {
    fail(file.name, "the file is cut short: its header promises {} x {} pixels, which {} bytes cannot hold",
         width, height, file.bytes.size());
  }

  const bool has_palette = png_get_color_type(png.state(), png.info()) == PNG_COLOR_TYPE_PALETTE;
  const bool has_transparency = png_get_valid(png.state(), png.info(), PNG_INFO_tRNS) != 0;
  const Palette palette = has_palette ? palette_of(png) : Palette();
  const Type type = choose_samples(png, has_palette);
  const int passes = png_set_interlace_handling(png.state());
  png_read_update_info(png.state(), png.info());
  const std::int64_t samples =
      has_palette ? 3 + int{has_transparency} : png_get_channels(png.state(), png.info());
  Extents shape = {height, width};
  if (samples > 1) shape.push_back(samples);

  const Layout layout(type, shape);
  const std::shared_ptr<void> memory = allocate_pixels(file.name, bytes_of(layout), options);
  auto* const pixels = static_cast<png_bytep>(memory.get());
  const std::size_t row_bytes = png_get_rowbytes(png.state(), png.info());
  for (int pass = 0; pass < passes; ++pass) {
    for (std::int64_t y = 0; y < height; ++y) png_read_row(png.state(), pixels + (y * row_bytes), nullptr);
  }
  png_read_end(png.state(), png.info());
  if (has_palette)
    (has_transparency ? apply_palette<4> : apply_palette<3>)(file.name, palette, height * width, pixels);

  const auto image =
      std::make_shared<Image>(Image{.axes = samples > 1 ? "YXS" : "YX",
                                    .photometric = samples > 2 ? Photometric::rgb : Photometric::min_is_black,
                                    .sample_type = type,
                                    .packed_bits = type == Type::boolean ? 1 : 0,
                                    .icc_profile = profile_of(png)});
  if (samples % 2 == 0) image->extra_samples = {ExtraSample::unassociated_alpha};
  read_chunks(file, png.faulty_chunks(), *image);
  return {.view = {pixels, layout}, .owner = memory, .image = image};
}

void check_png_colours(const std::string& name, const Extents& shape, const Image& image) {
  const std::int64_t samples = image_shape(shape, image).samples;
  const Photometric kind = image.photometric;
  if (kind == Photometric::cmyk || kind == Photometric::other_inks || kind == Photometric::lab ||
      (kind == Photometric::min_is_white && samples > 2)) {
    fail(name, "PNG holds grey or RGB, and the result has {} colours; write it to a .tif file",
         name_of(kind));
  }
  const std::optional<std::int64_t> alpha = image.alpha_sample(shape);
  if (alpha != (samples % 2 == 0 ? std::optional(samples - 1) : std::nullopt) ||
      image.has_associated_alpha()) {
    fail(name, "a PNG of {} channels would have {}, unlike the result; write it to a .tif file", samples,
         samples % 2 == 0 ? "unassociated alpha as its last" : "no alpha");
  }
}

void write_png(OutputFile& file, const View<const void>& array, Image& image) {
  constexpr std::array colour_types = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGB_ALPHA};
  const ImageShape shape = image_shape(array.shape(), image);
  fit_to_png(image, shape.samples);
  Png png(file.name(), Png::Use::write);
  png_set_write_fn(png.state(), &file, give_bytes, [](png_structp) {});
  const int depth = depth_of(array, image);
  png_set_IHDR(png.state(), png.info(), static_cast<png_uint_32>(shape.width),
               static_cast<png_uint_32>(shape.height), depth,
               colour_types.at(static_cast<std::size_t>(shape.samples - 1)), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // On photographs, runs of the differences between rows pack as well as zlib's search, in a fifth of its
  // time.
  png_set_filter(png.state(), PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_strategy(png.state(), Z_RLE);
  if (!image.icc_profile.empty() && !set_profile(png, image.icc_profile))
    image.dropped.emplace_back("colour profile");
  png_write_info(png.state(), png.info());
  for (const PngChunk& chunk : chunks_for(image)) {
    png_write_chunk(png.state(), reinterpret_cast<png_const_bytep>(chunk.name.c_str()),
                    reinterpret_cast<png_const_bytep>(chunk.data.data()), chunk.data.size());
  }
  if (depth < 8) png_set_packing(png.state());
  if (depth == 16 && is_little_endian) png_set_swap(png.state());
  if (image.photometric == Photometric::min_is_white) png_set_invert_mono(png.state());

  const std::int64_t row_bytes = shape.width * shape.samples * bytes_of(array.layout().type());
  const auto* row = static_cast<png_const_bytep>(array.data());
  for (std::int64_t y = 0; y < shape.height; ++y, row += row_bytes) png_write_row(png.state(), row);
  png_write_end(png.state(), nullptr);
}

}  // namespace papilio::io
