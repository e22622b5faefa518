// TIFF and BigTIFF, through libtiff: strips or tiles, any compression that it has, and several pages.
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <vector>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/tiff_handle.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

/// What the pages of one array must share.
struct Page {
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint16_t samples = 1;
  std::uint16_t bits = 1;
  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  Type type = Type::uint8;

  friend bool operator==(const Page&, const Page&) = default;
};

/// How a page is cut into strips or tiles.
struct Blocks {
  bool are_tiles = false;
  std::size_t height = 0;
  std::size_t width = 0;
  /// The samples of one pixel within a block: 1 where each channel has blocks of its own.
  std::size_t samples = 1;
  std::size_t row_bytes = 0;
};

int sample_format_of(Type type) {
  switch (kind_of(type)) {
    case 'i': return SAMPLEFORMAT_INT;
    case 'f': return SAMPLEFORMAT_IEEEFP;
    case 'c': return SAMPLEFORMAT_COMPLEXIEEEFP;
    default: return SAMPLEFORMAT_UINT;
  }
}

Type sample_type(const Tiff& tiff, std::uint16_t bits) {
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (format == SAMPLEFORMAT_UINT && bits >= 1 && bits < 16) {
    if (bits == 1) return Type::boolean;
    return bits <= 8 ? Type::uint8 : Type::uint16;
  }
  const auto fits = [&](Type type) { return sample_format_of(type) == format && 8 * size_of(type) == bits; };
  if (const std::optional<Type> type = find_type(fits)) return *type;
  fail(tiff.name(),
       "cannot read {}-bit samples of format {}; save integers or floats of 8, 16, 32 or 64 bits", bits,
       format);
}

/// Describes the current page, and has libtiff decode JPEG's colours.
Page open_page(const Tiff& tiff) {
  Page page{.height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            .width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            .samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
            .bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
            .photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)};
  page.type = sample_type(tiff, page.bits);
  if (page.height == 0 || page.width == 0) fail(tiff.name(), "the image has no pixels");
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
    fail(tiff.name(), "cannot read a volume within one page; save its slices as pages");
  }
  if (page.photometric == PHOTOMETRIC_YCBCR) {
    if (tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG) {
      fail(tiff.name(), "cannot read YCbCr colours without JPEG compression; save the image as RGB");
    }
    tiff.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page.photometric = PHOTOMETRIC_RGB;
  }
  if (page.photometric == PHOTOMETRIC_PALETTE && (page.samples != 1 || page.bits > 8)) {
    fail(tiff.name(),
         "cannot read a palette with more than 256 colours or with alpha; save the image as RGB");
  }
  return page;
}

Blocks blocks_of(const Tiff& tiff, const Page& page) {
  Blocks blocks{.are_tiles = TIFFIsTiled(tiff.get()) != 0};
  blocks.height = blocks.are_tiles ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                   : std::min(tiff.field(TIFFTAG_ROWSPERSTRIP, page.height), page.height);
  blocks.width = blocks.are_tiles ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const bool is_planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  blocks.samples = is_planar ? 1 : page.samples;
  blocks.row_bytes = (blocks.width * blocks.samples * page.bits + 7) / 8;
  tiff.check(blocks.height > 0 && blocks.row_bytes > 0);
  return blocks;
}

/// The most that stored bytes can grow by. The codecs with no useful bound get one that no real image meets.
double growth_limit(const Tiff& tiff) {
  switch (tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return deflate_ratio;
    case COMPRESSION_LZW: return 4096;
    default: return 1 << 20;
  }
}

/// The fewest bytes of a file that can hold the current page, after checking that its blocks lie within it.
double least_bytes(const Tiff& tiff, const Page& page, std::size_t file_bytes) {
  const Blocks blocks = blocks_of(tiff, page);
  const std::uint32_t count =
      blocks.are_tiles ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  for (std::uint32_t block = 0; block < count; ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff.get(), block);
    const std::uint64_t size = TIFFGetStrileByteCount(tiff.get(), block);
    if (size == 0 || offset > file_bytes || size > file_bytes - offset) {
      fail(tiff.name(),
           "the file is cut short: its header promises {} x {} pixels, and {} {} of {} is not all there",
           page.width, page.height, blocks.are_tiles ? "tile" : "strip", block + 1, count);
    }
  }
  const double bytes =
      blocks.are_tiles ? static_cast<double>(blocks.row_bytes) * static_cast<double>(blocks.height) * count
                       : static_cast<double>(page.width) * page.height * page.samples * page.bits / 8;
  return bytes / growth_limit(tiff);
}

/// Copies one row of a block to pixels of `page.samples` samples each.
void place_row(const Page& page, const Blocks& blocks, const unsigned char* from, std::size_t pixels,
               char* to) {
  const std::size_t size = size_of(page.type);
  const std::size_t count = pixels * blocks.samples;
  const std::size_t step = size * (page.samples / blocks.samples);
  if (page.bits == 8 * size && step == size) {
    std::memcpy(to, from, count * size);
  } else if (page.bits == 8 * size) {
    for (std::size_t index = 0; index < count; ++index)
      std::memcpy(to + (index * step), from + (index * size), size);
  } else {
    // Samples that do not fill their bytes are packed from the high bit down.
    for (std::size_t index = 0, bit = 0; index < count; ++index, to += step) {
      std::uint16_t value = 0;
      for (const std::size_t end = bit + page.bits; bit < end; ++bit) {
        value = static_cast<std::uint16_t>((value << 1) | ((from[bit / 8] >> (7 - bit % 8)) & 1));
      }
      if (size == 1) *to = static_cast<char>(value);
      if (size == 2) std::memcpy(to, &value, size);
    }
  }
}

void read_samples(const Tiff& tiff, const Page& page, const ReadOptions& options, char* pixels) {
  const Blocks blocks = blocks_of(tiff, page);
  const std::size_t size = size_of(page.type);
  // One strip may hold a whole page.
  const std::shared_ptr<void> memory =
      allocate_pixels(tiff.name(), blocks.height * blocks.row_bytes, options);
  auto* const block = static_cast<unsigned char*>(memory.get());
  const auto decode = blocks.are_tiles ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  std::uint32_t index = 0;
  for (std::size_t plane = 0; plane < page.samples / blocks.samples; ++plane) {
    for (std::size_t top = 0; top < page.height; top += blocks.height) {
      for (std::size_t left = 0; left < page.width; left += blocks.width) {
        const std::size_t rows = std::min(blocks.height, page.height - top);
        const auto wanted =
            static_cast<tmsize_t>((blocks.are_tiles ? blocks.height : rows) * blocks.row_bytes);
        // libtiff would take the rest of a short, uncompressed block from whatever follows it.
        const auto stored = static_cast<double>(TIFFGetStrileByteCount(tiff.get(), index));
        if (stored * growth_limit(tiff) < static_cast<double>(wanted)) {
          fail(tiff.name(), "the header promises {} x {} pixels, more than its data holds", page.width,
               page.height);
        }
        tiff.check(decode(tiff.get(), index++, block, wanted) == wanted);
        for (std::size_t row = 0; row < rows; ++row) {
          const std::size_t first = (((top + row) * page.width + left) * page.samples) + plane;
          place_row(page, blocks, block + (row * blocks.row_bytes), std::min(blocks.width, page.width - left),
                    pixels + (first * size));
        }
      }
    }
  }
}

/// Replaces the `count` indices at the start of `pixels` by three bytes of colour each.
void apply_palette(const Tiff& tiff, std::size_t count, unsigned char* pixels) {
  std::uint16_t* red = nullptr;
  std::uint16_t* green = nullptr;
  std::uint16_t* blue = nullptr;
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 1);
  for (std::size_t pixel = count; pixel-- > 0;) {
    const unsigned char index = pixels[pixel];
    unsigned char* colour = pixels + (3 * pixel);
    for (const std::uint16_t* channel : {red, green, blue})
      *colour++ = static_cast<unsigned char>(channel[index] >> 8);
  }
}

/// Calls `visit` on each page that is not a thumbnail or a mask of the first.
template <class Visit>
void for_each_page(const Tiff& tiff, const Visit& visit) {
  tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
  visit();
  while (TIFFLastDirectory(tiff.get()) == 0) {
    tiff.check(TIFFReadDirectory(tiff.get()) == 1);
    if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
      visit();
  }
}

/// ImageJ lists only the first page of a large stack, and counts the rest in that page's description.
std::int64_t described_pages(const Tiff& tiff) {
  constexpr std::string_view key = "\nimages=";
  const std::string_view description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const std::size_t start = description.find(key);
  std::int64_t count = 1;
  if (description.starts_with("ImageJ=") && start != std::string_view::npos) {
    std::from_chars(description.begin() + start + key.size(), description.end(), count);
  }
  return count;
}

/// libtiff takes a page whose link to the next is cut off for the last page.
void check_last_link(const Tiff& tiff, std::string_view file) {
  const bool is_big = TIFFIsBigTIFF(tiff.get()) != 0;
  const std::string_view directory = file.substr(TIFFCurrentDirOffset(tiff.get()));
  std::string count(directory.substr(0, is_big ? 8 : 2));
  if (file.starts_with("II")) std::ranges::reverse(count);
  std::size_t tags = 0;
  for (const char byte : count) tags = (tags << 8) | static_cast<unsigned char>(byte);
  if (directory.size() < (is_big ? 16 + (20 * tags) : 6 + (12 * tags))) {
    fail(tiff.name(), "the file is cut short within its list of pages");
  }
}

/// Checks every page against the first and against the file's size, and counts them.
std::int64_t survey_pages(const Tiff& tiff, const Page& first, std::string_view file) {
  const std::int64_t described = described_pages(tiff);
  std::int64_t pages = 0;
  double needed = 0;
  for_each_page(tiff, [&] {
    const Page page = open_page(tiff);
    ++pages;
    if (page != first) {
      fail(tiff.name(), "page {} ({} x {}, {}) differs from page 1 ({} x {}, {}) in size, type or colours",
           pages, page.width, page.height, name_of(page.type), first.width, first.height,
           name_of(first.type));
    }
    needed += least_bytes(tiff, page, file.size());
  });
  check_last_link(tiff, file);
  if (needed > static_cast<double>(file.size())) {
    fail(tiff.name(),
         "the file is cut short: its header promises {} of {} x {} pixels, which {} bytes cannot hold",
         counted(pages, "page"), first.width, first.height, file.size());
  }
  if (pages == 1 && described > 1 && first.samples == 1) {
    fail(tiff.name(), "this ImageJ stack of {} images lists only its first page; save it as BigTIFF",
         described);
  }
  return pages;
}

void describe_page(const Tiff& tiff, Type type, const ImageShape& shape, std::int64_t strip_rows) {
  const bool is_colour = shape.channels == 3 || shape.channels == 4;
  tiff.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.width));
  tiff.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.height));
  tiff.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows));
  tiff.set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(shape.channels));
  tiff.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(type)));
  tiff.set(TIFFTAG_SAMPLEFORMAT, sample_format_of(type));
  tiff.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  tiff.set(TIFFTAG_PHOTOMETRIC, is_colour ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  const auto extra = static_cast<std::size_t>(shape.channels - (is_colour ? 3 : 1));
  const std::vector<std::uint16_t> meanings(extra,
                                            extra == 1 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (extra > 0) tiff.set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extra), meanings.data());
}

}  // namespace

Array read_tiff(const std::string& path, const ReadOptions& options) {
  const InputFile file = open_input(path);
  if (!file.bytes.starts_with("II") && !file.bytes.starts_with("MM")) {
    fail(file.name, "not a TIFF file: it starts with {}", excerpt(file.bytes.substr(0, 16)));
  }
  if (!std::filesystem::is_regular_file(path)) fail(file.name, "a TIFF cannot be read from a pipe");
  // "c" keeps strips as the file has them.
  const Tiff tiff(file.name, "read",
                  [&](TIFFOpenOptions* settings) { return TIFFOpenExt(path.c_str(), "rc", settings); });
  const Page page = open_page(tiff);
  const std::int64_t pages = survey_pages(tiff, page, file.bytes);
  if (page.photometric == PHOTOMETRIC_MINISWHITE) {
    options.notify(file.name + ": 0 is white in this image; its values are taken as stored");
  } else if (page.photometric > PHOTOMETRIC_PALETTE) {
    options.notify(file.name + ": the colours are neither grey nor RGB; the channels are taken as stored");
  }

  const bool has_palette = page.photometric == PHOTOMETRIC_PALETTE;
  const std::int64_t channels = has_palette ? 3 : page.samples;
  Extents shape;
  if (pages > 1) shape.push_back(pages);
  shape.push_back(page.height);
  shape.push_back(page.width);
  if (channels > 1) shape.push_back(channels);

  const Layout layout(has_palette ? Type::uint8 : page.type, shape);
  const std::shared_ptr<void> pixels = allocate_pixels(file.name, bytes_of(layout), options);
  const std::size_t page_bytes = bytes_of(layout) / static_cast<std::size_t>(pages);
  auto* next = static_cast<char*>(pixels.get());
  for_each_page(tiff, [&] {
    read_samples(tiff, open_page(tiff), options, next);
    if (has_palette) apply_palette(tiff, page_bytes / 3, reinterpret_cast<unsigned char*>(next));
    next += page_bytes;
  });
  return {.view = {pixels.get(), layout}, .owner = pixels, .has_channels = channels > 1};
}

void write_tiff(OutputFile& file, const View<const void>& array, const ImageShape& shape) {
  constexpr std::int64_t strip_bytes = 1 << 20;
  // Classic TIFF has 32-bit offsets; this leaves room under them for strip tables and each page's tags.
  constexpr std::size_t classic_limit = 4'000'000'000;
  constexpr std::size_t tag_bytes = 512;
  if (file.is_stream()) fail(file.name(), "a TIFF cannot be written to a pipe or a device");
  const bool is_big =
      bytes_of(array.layout()) + (static_cast<std::size_t>(shape.pages) * tag_bytes) > classic_limit;
  const Tiff tiff(file.name(), "write", [&](TIFFOpenOptions* settings) {
    // libtiff closes the descriptor that it is given, unless it fails here.
    const int descriptor = ::dup(file.descriptor());
    TIFF* handle = TIFFFdOpenExt(descriptor, file.name().c_str(), is_big ? "w8" : "w", settings);
    if (handle == nullptr) ::close(descriptor);
    return handle;
  });

  const Type type = array.layout().type();
  const std::int64_t row_bytes = shape.width * shape.channels * static_cast<std::int64_t>(size_of(type));
  const std::int64_t strip_rows = std::clamp<std::int64_t>(strip_bytes / row_bytes, 1, shape.height);
  // Raw strips are only read, though libtiff does not say so in their type.
  auto* next = const_cast<char*>(static_cast<const char*>(array.data()));
  for (std::int64_t page = 0; page < shape.pages; ++page) {
    describe_page(tiff, type, shape, strip_rows);
    std::uint32_t strip = 0;
    for (std::int64_t top = 0; top < shape.height; top += strip_rows) {
      const tmsize_t bytes = std::min(strip_rows, shape.height - top) * row_bytes;
      tiff.check(TIFFWriteRawStrip(tiff.get(), strip++, next, bytes) == bytes);
      next += bytes;
    }
    tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
  }
}

}  // namespace papilio::io
