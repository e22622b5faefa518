// Strips and tiles, in any compression that libtiff has.
#include "io/tiff_page.hpp"

#include <algorithm>
#include <cstring>

#include "io/formats.hpp"
#include "io/nodata.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

/// The growth that is allowed where a format has no useful bound. No real image meets it.
constexpr double max_growth = 1 << 20;

/// How a page is cut into strips or tiles.
struct Blocks {
  bool are_tiles = false;
  std::size_t height = 0;
  std::size_t width = 0;
  /// The samples of one pixel within a block: 1 where each channel has blocks of its own.
  std::size_t samples = 1;
  std::size_t row_bytes = 0;
};

Type sample_type(const Tiff& tiff, std::uint16_t bits) {
  auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  // The standard has readers take "undefined" as they do an absent tag.
  if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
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

bool is_planar(const Tiff& tiff) {
  return tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
}

/// Whether the JPEG codec can turn the page's YCbCr into RGB by itself.
bool is_interleaved_jpeg(const Tiff& tiff) {
  return tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !is_planar(tiff);
}

Blocks blocks_of(const Tiff& tiff, const Page& page) {
  Blocks blocks{.are_tiles = TIFFIsTiled(tiff.get()) != 0};
  blocks.height = blocks.are_tiles ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                   : std::min(tiff.field(TIFFTAG_ROWSPERSTRIP, page.height), page.height);
  blocks.width = blocks.are_tiles ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  blocks.samples = is_planar(tiff) ? 1 : page.samples;
  blocks.row_bytes = (blocks.width * blocks.samples * page.bits + 7) / 8;
  tiff.check(blocks.height > 0 && blocks.row_bytes > 0);
  return blocks;
}

/// The most that stored bytes can grow by.
double growth_limit(const Tiff& tiff) {
  switch (tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return deflate_ratio;
    case COMPRESSION_LZW: return 4096;
    default: return max_growth;
  }
}

/// A sparse file gives no offset and no size to a block that it leaves out.
bool is_absent(const Tiff& tiff, std::uint32_t block) {
  return TIFFGetStrileOffset(tiff.get(), block) == 0 && TIFFGetStrileByteCount(tiff.get(), block) == 0;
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

/// Fills one row of a block as `place_row` would.
void fill_row(const Page& page, const Blocks& blocks, const SampleBytes& sample, std::size_t pixels,
              char* to) {
  const std::size_t size = size_of(page.type);
  const std::size_t step = size * (page.samples / blocks.samples);
  for (std::size_t index = 0; index < pixels * blocks.samples; ++index)
    std::memcpy(to + (index * step), sample.data(), size);
}

void decode_block(const Tiff& tiff, const Page& page, std::uint32_t index, void* to, std::size_t bytes) {
  // libtiff would take the rest of a short, uncompressed block from whatever follows it.
  const auto stored = static_cast<double>(TIFFGetStrileByteCount(tiff.get(), index));
  if (stored * growth_limit(tiff) < static_cast<double>(bytes)) {
    fail(tiff.name(), "the header promises {} x {} pixels, more than its data holds", page.width,
         page.height);
  }
  const auto decode = TIFFIsTiled(tiff.get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const auto wanted = static_cast<tmsize_t>(bytes);
  tiff.decode([&] { return decode(tiff.get(), index, to, wanted) == wanted; });
}

/// libtiff's RGBA interface undoes the subsampling, and applies the file's coefficients and ranges.
void read_ycbcr(const Tiff& tiff, const Page& page, const ReadOptions& options, char* pixels) {
  const std::shared_ptr<void> memory =
      allocate_pixels(tiff.name(), page.pixels() * sizeof(std::uint32_t), options);
  auto* const rgba = static_cast<std::uint32_t*>(memory.get());
  // Asking for the page's own orientation keeps the rows as they are stored.
  tiff.decode([&] {
    return TIFFReadRGBAImageOriented(tiff.get(), page.width, page.height, rgba, page.orientation, 1) == 1;
  });
  for (const std::uint32_t pixel : std::span(rgba, page.pixels())) {
    for (const std::uint32_t sample : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
      *pixels++ = static_cast<char>(sample);
  }
}

}  // namespace

int sample_format_of(Type type) {
  switch (kind_of(type)) {
    case 'i': return SAMPLEFORMAT_INT;
    case 'f': return SAMPLEFORMAT_IEEEFP;
    case 'c': return SAMPLEFORMAT_COMPLEXIEEEFP;
    default: return SAMPLEFORMAT_UINT;
  }
}

Page open_page(const Tiff& tiff) {
  Page page{.height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            .width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            .samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
            .bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
            .photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
            .orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT)};
  page.type = sample_type(tiff, page.bits);
  if (page.height == 0 || page.width == 0) fail(tiff.name(), "the image has no pixels");
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
    fail(tiff.name(), "cannot read a volume within one page; save its slices as pages");
  }
  if (page.photometric == PHOTOMETRIC_YCBCR && is_interleaved_jpeg(tiff)) {
    tiff.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page.photometric = PHOTOMETRIC_RGB;
  }
  if (page.photometric == PHOTOMETRIC_YCBCR &&
      (page.samples != 3 || page.bits != 8 || page.type != Type::uint8)) {
    fail(tiff.name(), "cannot read YCbCr unless it is three samples of 8 bits; save the image as RGB");
  }
  if (page.photometric == PHOTOMETRIC_PALETTE && (page.samples != 1 || page.bits > 8)) {
    fail(tiff.name(),
         "cannot read a palette with more than 256 colours or with alpha; save the image as RGB");
  }
  return page;
}

double min_file_bytes(const Tiff& tiff, const Page& page, std::size_t file_bytes) {
  const Blocks blocks = blocks_of(tiff, page);
  const std::uint32_t count =
      blocks.are_tiles ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  // Each block takes some bytes in the tables, even an absent one.
  if (count > file_bytes) return count;
  bool is_sparse = false;
  for (std::uint32_t block = 0; block < count; ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff.get(), block);
    const std::uint64_t size = TIFFGetStrileByteCount(tiff.get(), block);
    if (is_absent(tiff, block)) {
      is_sparse = true;
    } else if (size == 0 || offset == 0 || offset > file_bytes || size > file_bytes - offset) {
      fail(tiff.name(),
           "the file is cut short: its header promises {} x {} pixels, and {} {} of {} is not all there",
           page.width, page.height, blocks.are_tiles ? "tile" : "strip", block + 1, count);
    }
  }
  double bytes = blocks.are_tiles
                     ? static_cast<double>(blocks.row_bytes) * static_cast<double>(blocks.height) * count
                     : static_cast<double>(page.pixels()) * page.samples * page.bits / 8;
  // Subsampling leaves little more than the luma.
  if (page.photometric == PHOTOMETRIC_YCBCR) bytes /= 3;
  return std::max<double>(bytes / (is_sparse ? max_growth : growth_limit(tiff)), count);
}

std::optional<std::uint64_t> contiguous_offset(const Tiff& tiff, const Page& page) {
  const Blocks blocks = blocks_of(tiff, page);
  if (blocks.are_tiles || blocks.samples != page.samples || page.is_packed() || growth_limit(tiff) != 1 ||
      page.photometric == PHOTOMETRIC_YCBCR ||
      tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) {
    return std::nullopt;
  }
  const std::uint64_t offset = TIFFGetStrileOffset(tiff.get(), 0);
  for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff.get()); ++strip) {
    const bool follows =
        TIFFGetStrileOffset(tiff.get(), strip) == offset + strip * blocks.height * blocks.row_bytes;
    if (!follows || is_absent(tiff, strip)) return std::nullopt;
  }
  return offset;
}

void read_samples(const Tiff& tiff, const Page& page, std::optional<long double> nodata,
                  const ReadOptions& options, char* pixels) {
  if (page.photometric == PHOTOMETRIC_YCBCR) return read_ycbcr(tiff, page, options, pixels);
  const Blocks blocks = blocks_of(tiff, page);
  const std::size_t size = size_of(page.type);
  const SampleBytes absent_sample = sample_bytes(page.type, nodata.value_or(0));
  // Most strips are rows of the array as they are. The other blocks pass through memory of their own.
  const bool is_direct = !blocks.are_tiles && blocks.samples == page.samples && !page.is_packed();
  const std::shared_ptr<void> memory =
      is_direct ? nullptr : allocate_pixels(tiff.name(), blocks.height * blocks.row_bytes, options);
  auto* const block = static_cast<unsigned char*>(memory.get());
  std::uint32_t index = 0;
  for (std::size_t plane = 0; plane < page.samples / blocks.samples; ++plane) {
    for (std::size_t top = 0; top < page.height; top += blocks.height) {
      for (std::size_t left = 0; left < page.width; left += blocks.width, ++index) {
        const std::size_t rows = std::min(blocks.height, page.height - top);
        const std::size_t columns = std::min(blocks.width, page.width - left);
        const auto start_of = [&](std::size_t row) {
          return pixels + ((((top + row) * page.width + left) * page.samples) + plane) * size;
        };
        if (is_absent(tiff, index)) {
          for (std::size_t row = 0; row < rows; ++row)
            fill_row(page, blocks, absent_sample, columns, start_of(row));
        } else if (is_direct) {
          decode_block(tiff, page, index, start_of(0), rows * blocks.row_bytes);
        } else {
          decode_block(tiff, page, index, block,
                       (blocks.are_tiles ? blocks.height : rows) * blocks.row_bytes);
          for (std::size_t row = 0; row < rows; ++row)
            place_row(page, blocks, block + (row * blocks.row_bytes), columns, start_of(row));
        }
      }
    }
  }
}

}  // namespace papilio::io
