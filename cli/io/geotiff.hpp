// GeoTIFF's tags, which place pixels on the Earth, and GDAL's, which describe bands.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace papilio::io {

class Tiff;
struct Image;

inline constexpr std::uint32_t gdal_metadata_tag = 42112;
inline constexpr std::uint32_t gdal_nodata_tag = 42113;

/// Each member is the value of one tag, and is empty if that is absent.
struct Georeference {
  std::vector<double> pixel_scale;
  /// Six numbers for each point: its column, row and level, then its x, y and z.
  std::vector<double> tiepoints;
  /// A 4 x 4 matrix, row by row, from (column, row, level, 1) to (x, y, z, 1).
  std::vector<double> transformation;
  /// The rational polynomial coefficients of a sensor's model.
  std::vector<double> rpc;
  /// The coordinate system, and the numbers and text that it refers to.
  std::vector<std::uint16_t> keys;
  std::vector<double> key_doubles;
  std::string key_text;

  [[nodiscard]] bool empty() const { return *this == Georeference{}; }
  /// Makes it true of an image whose first pixel lies at this column and row of the present one.
  void shift(std::int64_t columns, std::int64_t rows);

  friend bool operator==(const Georeference&, const Georeference&) = default;
};

/// Of the current page.
Georeference read_georeference(const Tiff& tiff);
void write_georeference(const Tiff& tiff, const Georeference& georeference);

/// Removes the items that a convolution makes untrue: statistics; offsets, unless it `keeps_levels`; and all
/// that concern one band, unless it `keeps_samples`.
void update_gdal_metadata(Image& image, bool keeps_levels, bool keeps_samples);

}  // namespace papilio::io
