// Reads a TIFF or a BigTIFF: its pages become one array, in which colours and missing samples are plain
// numbers.
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <limits>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/lab.hpp"
#include "io/nodata.hpp"
#include "io/palette.hpp"
#include "io/tiff_survey.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

Palette palette_of(const Tiff& tiff, const Page& page) {
  std::array<std::uint16_t*, 3> tables{};
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, tables.data(), &tables[1], &tables[2]) == 1);
  Palette palette(std::size_t{1} << page.bits);
  // Entries should have 16 bits, but some writers store 8, and viewers take those as they were meant.
  const bool is_deep = std::ranges::any_of(tables, [&](const std::uint16_t* table) {
    return std::ranges::max(std::span(table, palette.size())) > std::numeric_limits<std::uint8_t>::max();
  });
  for (std::size_t index = 0; index < palette.size(); ++index) {
    for (std::size_t sample = 0; sample < tables.size(); ++sample)
      palette[index][sample] = static_cast<std::uint8_t>(tables[sample][index] >> (is_deep ? 8 : 0));
  }
  return palette;
}

void swap_bytes(Type type, char* data, std::size_t bytes) {
  const std::size_t size = size_of(type) / (kind_of(type) == 'c' ? 2 : 1);
  const auto count = static_cast<tmsize_t>(bytes / size);
  if (size == 2) TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(data), count);
  if (size == 4) TIFFSwabArrayOfLong(reinterpret_cast<std::uint32_t*>(data), count);
  if (size == 8) TIFFSwabArrayOfLong8(reinterpret_cast<std::uint64_t*>(data), count);
}

/// Decodes every plane of a file into one array.
class PlaneReader {
 public:
  PlaneReader(const Tiff& tiff, const Survey& survey, const Layout& layout, const ReadOptions& options)
      : tiff_(tiff),
        survey_(survey),
        page_(survey.page),
        options_(options),
        plane_bytes_(bytes_of(layout) / survey.stack.planes),
        pixels_{layout, allocate_pixels(tiff.name(), bytes_of(layout), options)} {
    const bool has_mask =
        std::ranges::any_of(survey.places, [](const PagePlace& page) { return page.mask != 0; });
    if (has_mask || (has_palette() && survey.image.nodata)) {
      const std::size_t count = page_.pixels() * survey.stack.planes;
      mask_ = allocate_pixels(tiff.name(), count, options);
      std::memset(mask_.get(), 1, count);
    }
  }

  void read_pages() {
    for (std::size_t index = 0; index < survey_.places.size(); ++index) {
      const PagePlace& place = survey_.places[index];
      const std::size_t plane =
          survey_.stack.plane_of_page.empty() ? index : survey_.stack.plane_of_page[index];
      if (place.mask != 0) {
        tiff_.read_directory(place.mask);
        read_samples(tiff_, open_page(tiff_), std::nullopt, options_, mask_of(plane));
      }
      if (TIFFCurrentDirOffset(tiff_.get()) != place.directory) tiff_.read_directory(place.directory);
      tiff_.check(open_page(tiff_) == page_);
      read_samples(tiff_, page_, survey_.image.nodata, options_, samples_of(plane));
      if (has_palette()) look_up(plane, palette_of(tiff_, page_));
    }
  }

  void copy_planes(const char* from) {
    const std::size_t bytes = page_.pixels() * page_.samples * size_of(page_.type);
    const Palette palette = has_palette() ? palette_of(tiff_, page_) : Palette();
    for (std::int64_t plane = 0; plane < survey_.stack.planes; ++plane, from += bytes) {
      std::memcpy(samples_of(plane), from, bytes);
      if (TIFFIsByteSwapped(tiff_.get()) != 0) swap_bytes(page_.type, samples_of(plane), bytes);
      if (has_palette()) look_up(plane, palette);
    }
  }

  [[nodiscard]] const Pixels& pixels() const { return pixels_; }
  /// A byte for each pixel, which is 0 where that is missing; or null if only nodata marks them.
  [[nodiscard]] const char* mask() const { return static_cast<const char*>(mask_.get()); }

 private:
  [[nodiscard]] bool has_palette() const { return page_.photometric == PHOTOMETRIC_PALETTE; }
  [[nodiscard]] char* samples_of(std::size_t plane) const {
    return static_cast<char*>(pixels_.memory.get()) + (plane * plane_bytes_);
  }
  [[nodiscard]] char* mask_of(std::size_t plane) const {
    return static_cast<char*>(mask_.get()) + (plane * page_.pixels());
  }

  /// The nodata value of a palette image is an index.
  void look_up(std::size_t plane, const Palette& palette) const {
    auto* const indices = reinterpret_cast<std::uint8_t*>(samples_of(plane));
    for (std::size_t pixel = 0; survey_.image.nodata && pixel < page_.pixels(); ++pixel) {
      if (indices[pixel] == *survey_.image.nodata) mask_of(plane)[pixel] = 0;
    }
    apply_palette<3>(tiff_.name(), palette, page_.pixels(), indices);
  }

  const Tiff& tiff_;
  const Survey& survey_;
  const Page& page_;
  const ReadOptions& options_;
  std::size_t plane_bytes_;
  Pixels pixels_;
  std::shared_ptr<void> mask_;
};

Layout layout_of(const std::string& name, const Survey& survey) {
  std::vector<std::int64_t> shape = survey.stack.shape;
  shape.insert(shape.end(), {survey.page.height, survey.page.width});
  if (survey.image.has_samples_axis()) shape.push_back(survey.page.samples > 1 ? survey.page.samples : 3);
  if (shape.size() > max_rank) fail(name, "its description has more than {} axes", max_rank);
  return {survey.image.sample_type, Extents(shape)};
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
  const Survey survey = survey_tiff(tiff, file.bytes);
  const Layout layout = layout_of(file.name, survey);
  const auto image = std::make_shared<Image>(survey.image);
  const bool has_palette = survey.page.photometric == PHOTOMETRIC_PALETTE;
  const bool hides_signs = image->photometric == Photometric::lab && kind_of(layout.type()) == 'u';

  const std::size_t size = size_of(layout.type());
  const bool needs_no_copy = survey.contiguous_offset && *survey.contiguous_offset % size == 0 &&
                             (size == 1 || TIFFIsByteSwapped(tiff.get()) == 0) && !has_palette &&
                             !hides_signs && !image->nodata;
  if (needs_no_copy) {
    return {
        .view = {file.bytes.data() + *survey.contiguous_offset, layout}, .owner = file.owner, .image = image};
  }

  PlaneReader reader(tiff, survey, layout, options);
  if (survey.contiguous_offset) {
    reader.copy_planes(file.bytes.data() + *survey.contiguous_offset);
  } else {
    reader.read_pages();
  }
  Pixels pixels = reader.pixels();
  if (hides_signs) {
    pixels = signed_lab(file.name, pixels, survey.page.bits, survey.page.photometric == PHOTOMETRIC_ICCLAB,
                        options);
  }
  if (has_palette) image->nodata.reset();
  if (reader.mask() != nullptr && !image->nodata)
    image->nodata = std::numeric_limits<long double>::quiet_NaN();
  if (image->nodata) pixels = nodata_as_nan(file.name, pixels, *image, reader.mask(), options);
  return {.view = pixels.view(), .owner = pixels.memory, .image = image};
}

}  // namespace papilio::io
