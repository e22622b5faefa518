// What an image's samples mean and where they lie, and how much of that a result and its file keep.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/geotiff.hpp"
#include "io/io.hpp"

namespace papilio::io {

/// TIFF's photometric interpretation, once palettes and YCbCr have become RGB.
enum class Photometric : std::uint8_t { min_is_black, min_is_white, rgb, cmyk, other_inks, lab, unknown };

/// The meaning of a sample that follows a pixel's colours, with TIFF's codes. Associated alpha has been
/// multiplied into the colours.
enum class ExtraSample : std::uint16_t { unspecified, associated_alpha, unassociated_alpha };

/// Pixels in one unit of length.
struct Resolution {
  /// With TIFF's codes.
  enum class Unit : std::uint16_t { none = 1, inch, centimetre };

  double x = 1;
  double y = 1;
  Unit unit = Unit::none;
};

/// Who wrote a TIFF's ImageDescription, of those that give a stack's axes.
enum class Dialect : std::uint8_t { none, imagej, ome };

struct PngChunk {
  std::string name;
  std::string data;
};

struct Image {
  /// A capital letter for each axis of the array, as tifffile has them: T for time, C for channels in pages
  /// of their own, Z, Y and X for space, Q for an axis with no name, and S, always last, for a pixel's
  /// samples.
  std::string axes = "YX";
  Photometric photometric = Photometric::min_is_black;
  std::vector<ExtraSample> extra_samples{};
  /// As the file has it. The array's type is wider where it must hold NaN, or the signs of Lab.
  Type sample_type = Type::uint8;
  /// The bits of a sample that does not fill its type, or else 0.
  int packed_bits = 0;
  /// The value of a missing sample in the file. It is NaN where a mask marks them.
  std::optional<long double> nodata{};

  /// As in TIFF and Exif: 1 to 8, where 1 has the first pixel at the top left.
  int orientation = 1;
  std::optional<Resolution> resolution{};
  Georeference georeference{};
  /// XML, with the names, units and scales of bands.
  std::string gdal_metadata{};
  std::string icc_profile{};
  /// gAMA, cHRM, sRGB and cICP.
  std::vector<PngChunk> colour_chunks{};
  Dialect dialect = Dialect::none;
  std::string description{};

  /// Names what the file had and this lacks, such as "georeference".
  std::vector<std::string> dropped{};

  [[nodiscard]] bool has_samples_axis() const { return axes.ends_with('S'); }
  /// The axes before those of a page.
  [[nodiscard]] std::size_t stack_rank() const { return axes.size() - (has_samples_axis() ? 3 : 2); }
  /// The product of the extents of the axes with these letters.
  [[nodiscard]] std::int64_t extent_of(std::string_view letters, const Extents& shape) const;
  /// The index of the first alpha among a pixel's samples.
  [[nodiscard]] std::optional<std::int64_t> alpha_sample(const Extents& shape) const;
  [[nodiscard]] bool has_associated_alpha() const;
};

/// Whether a kernel or a transform takes this axis unasked. The others, such as times and channels, are a
/// batch.
constexpr bool is_spatial(char axis) { return std::string_view("ZYXQ").find(axis) != std::string_view::npos; }

/// The alpha of an opaque pixel: an integer type's largest value, and 1 in floats.
long double opaque_alpha(Type type, int packed_bits = 0);

/// How a result differs from the image that it was computed from, with the same axes.
struct Change {
  /// The result's cell i lies at the image's cell i + shift. There is none where cells have no such place, as
  /// in a spectrum.
  std::optional<Extents> shift{};
  /// Whether a constant image would keep its value, as under a kernel whose sum is 1.
  bool keeps_levels = false;
  /// Whether a pixel's samples are summed with one another.
  bool mixes_samples = false;
  /// Whether the type of the result's file was asked for, and not left to follow the image's.
  bool has_chosen_type = false;
};

/// Describes a result that is stored as `result`, with what is still true of `image`, whose shape is `shape`.
Image image_of_result(Image image, const Extents& shape, const Layout& result, const Change& change);

/// Names those of the image's properties that tell where its pixels lie.
std::vector<std::string> names_of_placement(const Image& image);

/// Such as "depth of 4 bits".
std::string name_of_depth(const Image& image);

/// Such as "CMYK".
std::string_view name_of(Photometric photometric);

}  // namespace papilio::io
