// Writes a TIFF of uncompressed strips, or a BigTIFF where that would pass 4 GB.
#include <unistd.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/stack.hpp"
#include "io/tiff_tags.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

class PageWriter {
 public:
  PageWriter(const Tiff& tiff, const View<const void>& array, const Image& image)
      : tiff_(tiff),
        array_(array),
        image_(image),
        shape_(image_shape(array.shape(), image)),
        row_bytes_(shape_.width * shape_.samples * bytes_of(array.layout().type())) {}

  /// Each page's samples, and then its directory.
  void write_in_turn() {
    constexpr std::int64_t strip_bytes = 1 << 20;
    const std::int64_t strip_rows = std::clamp<std::int64_t>(strip_bytes / row_bytes_, 1, shape_.height);
    for (std::int64_t page = 0; page < shape_.pages; ++page) {
      describe(page, strip_rows);
      write_strips(page, strip_rows);
      tiff_.check(TIFFWriteDirectory(tiff_.get()) == 1);
    }
  }

  /// All directories, and then all samples. ImageJ reads only the first directory of a stack that it
  /// describes, and takes the other planes to follow on from the first.
  void write_contiguous() {
    for (std::int64_t page = 0; page < shape_.pages; ++page) {
      // The offset of a single strip lies within the directory, so filling it in later takes no more room.
      describe(page, shape_.height);
      tiff_.check(TIFFDeferStrileArrayWriting(tiff_.get()) == 1 && TIFFWriteCheck(tiff_.get(), 0, "") == 1 &&
                  TIFFWriteDirectory(tiff_.get()) == 1);
    }
    for (std::int64_t page = 0; page < shape_.pages; ++page) {
      tiff_.check((page == 0 ? TIFFSetDirectory(tiff_.get(), 0) : TIFFReadDirectory(tiff_.get())) == 1);
      tiff_.check(TIFFForceStrileArrayWriting(tiff_.get()) == 1);
      write_strips(page, shape_.height);
      tiff_.check(TIFFFlush(tiff_.get()) == 1);
    }
  }

 private:
  void describe(std::int64_t page, std::int64_t strip_rows) const {
    const Type type = array_.layout().type();
    tiff_.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape_.width));
    tiff_.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape_.height));
    tiff_.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows));
    tiff_.set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(shape_.samples));
    tiff_.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(type)));
    tiff_.set(TIFFTAG_SAMPLEFORMAT, sample_format_of(type));
    tiff_.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    write_tags(tiff_, image_);
    if (page == 0) tiff_.set_text(TIFFTAG_IMAGEDESCRIPTION, description());
  }

  /// Pages alone say all there is to say of one axis with no name.
  [[nodiscard]] std::string description() const {
    if (image_.dialect != Dialect::none) return image_.description;
    const std::string_view axes = std::string_view(image_.axes).substr(0, image_.stack_rank() + 2);
    return axes == "YX" || axes == "QYX" ? "" : shaped_description(image_.axes, array_.shape());
  }

  void write_strips(std::int64_t page, std::int64_t strip_rows) const {
    // Raw strips are only read, though libtiff does not say so in their type.
    char* next =
        const_cast<char*>(static_cast<const char*>(array_.data())) + (page * shape_.height * row_bytes_);
    std::uint32_t strip = 0;
    for (std::int64_t top = 0; top < shape_.height; top += strip_rows) {
      const tmsize_t bytes = std::min(strip_rows, shape_.height - top) * row_bytes_;
      tiff_.check(TIFFWriteRawStrip(tiff_.get(), strip++, next, bytes) == bytes);
      next += bytes;
    }
  }

  const Tiff& tiff_;
  const View<const void>& array_;
  const Image& image_;
  ImageShape shape_;
  std::int64_t row_bytes_;
};

/// Leaves out what a TIFF has no tags for.
void fit_to_tiff(Image& image, const Layout& layout) {
  if (!image.colour_chunks.empty()) image.dropped.emplace_back("gamma");
  if (image.packed_bits > 0) image.dropped.push_back(name_of_depth(image));
  const bool lacks_signs = image.photometric == Photometric::lab && kind_of(layout.type()) == 'u' &&
                           size_of(layout.type()) > sizeof(std::uint16_t);
  if (image.photometric == Photometric::unknown || lacks_signs) {
    image.dropped.emplace_back("photometric interpretation");
    image.photometric = Photometric::min_is_black;
    image.extra_samples.insert(image.extra_samples.begin(),
                               image.extent_of("S", layout.shape()) - 1 - image.extra_samples.size(),
                               ExtraSample::unspecified);
    image.icc_profile.clear();
  }
}

}  // namespace

void write_tiff(OutputFile& file, const View<const void>& array, Image& image) {
  if (file.is_stream()) fail(file.name(), "a TIFF cannot be written to a pipe or a device");
  fit_to_tiff(image, array.layout());
  // Classic TIFF has 32-bit offsets; this leaves room under them for strip tables.
  constexpr std::size_t classic_limit = 4'000'000'000;
  const std::size_t tag_bytes = 2048 + image.icc_profile.size() + image.gdal_metadata.size() +
                                (sizeof(double) * image.georeference.tiepoints.size());
  const std::int64_t pages = image_shape(array.shape(), image).pages;
  const bool is_big =
      bytes_of(array.layout()) + (pages * tag_bytes) + image.description.size() > classic_limit;
  const Tiff tiff(file.name(), "write", [&](TIFFOpenOptions* settings) {
    // libtiff closes the descriptor that it is given, unless it fails here.
    const int descriptor = ::dup(file.descriptor());
    TIFF* handle = TIFFFdOpenExt(descriptor, file.name().c_str(), is_big ? "w8c" : "wc", settings);
    if (handle == nullptr) ::close(descriptor);
    return handle;
  });

  PageWriter writer(tiff, array, image);
  if (image.dialect == Dialect::imagej && pages > 1) {
    writer.write_contiguous();
  } else {
    writer.write_in_turn();
  }
}

}  // namespace papilio::io
