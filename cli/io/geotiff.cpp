// Reads, moves and writes a georeference.
#include "io/geotiff.hpp"

#include <cstdlib>

#include "io/image.hpp"
#include "io/tiff_handle.hpp"
#include "io/xml.hpp"

namespace papilio::io {
namespace {

constexpr std::uint32_t pixel_scale_tag = 33550;
constexpr std::uint32_t tiepoints_tag = 33922;
constexpr std::uint32_t transformation_tag = 34264;
constexpr std::uint32_t keys_tag = 34735;
constexpr std::uint32_t key_doubles_tag = 34736;
constexpr std::uint32_t key_text_tag = 34737;
constexpr std::uint32_t rpc_tag = 50844;

}  // namespace

void Georeference::shift(std::int64_t columns, std::int64_t rows) {
  const auto right = static_cast<double>(columns);
  const auto down = static_cast<double>(rows);
  if (tiepoints.size() == 6 && pixel_scale.size() >= 2) {
    // Many readers take the one tiepoint for the corner, so it stays there. Rows run against y.
    tiepoints[3] += right * pixel_scale[0];
    tiepoints[4] -= down * pixel_scale[1];
  } else {
    for (std::size_t point = 0; point + 6 <= tiepoints.size(); point += 6) {
      tiepoints[point] -= right;
      tiepoints[point + 1] -= down;
    }
  }
  for (std::size_t row = 0; row + 4 <= transformation.size(); row += 4) {
    transformation[row + 3] += right * transformation[row] + down * transformation[row + 1];
  }
  // After two estimates of error come LINE_OFF and SAMP_OFF.
  if (rpc.size() >= 4) {
    rpc[2] -= down;
    rpc[3] -= right;
  }
}

Georeference read_georeference(const Tiff& tiff) {
  return {.pixel_scale = tiff.list<double>(pixel_scale_tag),
          .tiepoints = tiff.list<double>(tiepoints_tag),
          .transformation = tiff.list<double>(transformation_tag),
          .rpc = tiff.list<double>(rpc_tag),
          .keys = tiff.list<std::uint16_t>(keys_tag),
          .key_doubles = tiff.list<double>(key_doubles_tag),
          .key_text = tiff.text(key_text_tag)};
}

void write_georeference(const Tiff& tiff, const Georeference& georeference) {
  tiff.set_list(pixel_scale_tag, georeference.pixel_scale);
  tiff.set_list(tiepoints_tag, georeference.tiepoints);
  tiff.set_list(transformation_tag, georeference.transformation);
  tiff.set_list(rpc_tag, georeference.rpc);
  tiff.set_list(keys_tag, georeference.keys);
  tiff.set_list(key_doubles_tag, georeference.key_doubles);
  tiff.set_text(key_text_tag, georeference.key_text);
}

void update_gdal_metadata(Image& image, bool keeps_levels, bool keeps_samples) {
  image.gdal_metadata = replace_elements(image.gdal_metadata, "Item", [&](const XmlElement& item) {
    if (item.attribute("name").value_or("").starts_with("STATISTICS_")) {
      image.dropped.emplace_back("band statistics");
    } else if (!keeps_samples && item.attribute("sample")) {
      image.dropped.emplace_back("band descriptions");
    } else if (!keeps_levels && item.attribute("role") == "offset" &&
               std::strtod(std::string(item.content).c_str(), nullptr) != 0) {
      image.dropped.emplace_back("offset of values");
    } else {
      return std::string(item.text);
    }
    return std::string();
  });
}

}  // namespace papilio::io
