// From tags to an Image, and back.
#include "io/tiff_tags.hpp"

#include <cmath>
#include <cstdlib>

#include "io/nodata.hpp"

namespace papilio::io {
namespace {

constexpr std::uint32_t imagej_metadata_tag = 50839;

/// `colours` counts the samples that are not extra ones.
Photometric photometric_of(const Tiff& tiff, const Page& page, std::size_t colours) {
  const auto given = [&](std::size_t count, Photometric kind) {
    return colours == count ? kind : Photometric::unknown;
  };
  switch (page.photometric) {
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_MINISBLACK: return given(1, Photometric::min_is_black);
    case PHOTOMETRIC_MINISWHITE: return given(1, Photometric::min_is_white);
    case PHOTOMETRIC_PALETTE: return Photometric::rgb;
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_RGB: return given(3, Photometric::rgb);
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB: return given(3, Photometric::lab);
    case PHOTOMETRIC_SEPARATED:
      return colours == 4 && tiff.field<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK
                 ? Photometric::cmyk
                 : Photometric::other_inks;
    default: return Photometric::unknown;
  }
}

int code_of(Photometric photometric) {
  switch (photometric) {
    case Photometric::min_is_white: return PHOTOMETRIC_MINISWHITE;
    case Photometric::rgb: return PHOTOMETRIC_RGB;
    case Photometric::cmyk:
    case Photometric::other_inks: return PHOTOMETRIC_SEPARATED;
    case Photometric::lab: return PHOTOMETRIC_CIELAB;
    default: return PHOTOMETRIC_MINISBLACK;
  }
}

std::vector<ExtraSample> extra_samples_of(const Tiff& tiff) {
  std::uint16_t count = 0;
  std::uint16_t* codes = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &codes);
  std::vector<ExtraSample> samples;
  for (const std::uint16_t code : std::span(codes, count)) samples.push_back(static_cast<ExtraSample>(code));
  return samples;
}

std::optional<Resolution> resolution_of(const Tiff& tiff) {
  const Resolution resolution{
      tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION),
      static_cast<Resolution::Unit>(tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH))};
  // Writers that know no resolution give square pixels with no unit.
  const bool says_nothing =
      resolution.unit == Resolution::Unit::none && resolution.x == 1 && resolution.y == 1;
  return resolution.x > 0 && resolution.y > 0 && !says_nothing ? std::optional(resolution) : std::nullopt;
}

std::optional<long double> nodata_of(const Tiff& tiff) {
  const std::string text = tiff.text(gdal_nodata_tag);
  if (text.empty() && tiff.count(gdal_nodata_tag) <= 1) return std::nullopt;
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);
  if (end == text.c_str() || std::string_view(end).find_first_not_of(" \t\r\n") != std::string_view::npos) {
    fail(tiff.name(), "its nodata value, {}, is not a number", excerpt(text));
  }
  return value;
}

}  // namespace

Image read_tags(const Tiff& tiff, const Page& page) {
  const bool has_palette = page.photometric == PHOTOMETRIC_PALETTE;
  Image image{.extra_samples = extra_samples_of(tiff),
              .sample_type = has_palette ? Type::uint8 : page.type,
              .packed_bits = page.is_packed() && !has_palette ? page.bits : 0,
              .nodata = nodata_of(tiff),
              .orientation = page.orientation,
              .resolution = resolution_of(tiff),
              .georeference = read_georeference(tiff),
              .gdal_metadata = tiff.text(gdal_metadata_tag)};
  // A pixel has at least one colour.
  if (image.extra_samples.size() >= page.samples) image.extra_samples.assign(page.samples - 1, {});
  image.photometric = photometric_of(tiff, page, page.samples - image.extra_samples.size());

  std::uint32_t profile_bytes = 0;
  char* profile = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &profile_bytes, &profile) == 1)
    image.icc_profile.assign(profile, profile_bytes);

  if (tiff.count(imagej_metadata_tag) > 0) image.dropped.emplace_back("ImageJ labels, tables and overlays");
  if (tiff.field<float>(TIFFTAG_XPOSITION) != 0 || tiff.field<float>(TIFFTAG_YPOSITION) != 0)
    image.dropped.emplace_back("position on the page");
  if (tiff.field<const char*>(TIFFTAG_INKNAMES) != nullptr) image.dropped.emplace_back("names of inks");
  if (tiff.field<const float*>(TIFFTAG_WHITEPOINT) != nullptr) image.dropped.emplace_back("white point");
  std::array<std::uint16_t*, 3> curves{};
  if (TIFFGetField(tiff.get(), TIFFTAG_TRANSFERFUNCTION, curves.data(), &curves[1], &curves[2]) == 1)
    image.dropped.emplace_back("transfer function");
  return image;
}

void compare_tags(const Tiff& tiff, std::size_t page, Image& image) {
  const std::optional<long double> nodata = nodata_of(tiff);
  if (nodata && nodata != image.nodata && !(std::isnan(*nodata) && std::isnan(image.nodata.value_or(0)))) {
    fail(tiff.name(), "page {} differs from page 1 in its nodata value", page);
  }
  const Georeference georeference = read_georeference(tiff);
  if (!georeference.empty() && georeference != image.georeference) {
    image.georeference = {};
    image.dropped.emplace_back("georeference (its pages differ)");
  }
}

void write_tags(const Tiff& tiff, const Image& image) {
  tiff.set(TIFFTAG_PHOTOMETRIC, code_of(image.photometric));
  if (image.photometric == Photometric::other_inks) tiff.set(TIFFTAG_INKSET, INKSET_MULTIINK);
  std::vector<std::uint16_t> codes;
  codes.reserve(image.extra_samples.size());
  for (const ExtraSample sample : image.extra_samples) codes.push_back(static_cast<std::uint16_t>(sample));
  if (!codes.empty()) tiff.set(TIFFTAG_EXTRASAMPLES, static_cast<int>(codes.size()), codes.data());

  if (image.orientation != ORIENTATION_TOPLEFT) tiff.set(TIFFTAG_ORIENTATION, image.orientation);
  if (image.resolution) {
    tiff.set(TIFFTAG_XRESOLUTION, image.resolution->x);
    tiff.set(TIFFTAG_YRESOLUTION, image.resolution->y);
    tiff.set(TIFFTAG_RESOLUTIONUNIT, static_cast<int>(image.resolution->unit));
  }
  if (!image.icc_profile.empty()) {
    tiff.set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(image.icc_profile.size()),
             image.icc_profile.data());
  }
  if (image.nodata) tiff.set_text(gdal_nodata_tag, nodata_text(*image.nodata));
  tiff.set_text(gdal_metadata_tag, image.gdal_metadata);
  write_georeference(tiff, image.georeference);
}

}  // namespace papilio::io
