// Decides which of an image's properties are still true of a result.
#include "io/image.hpp"

#include <cmath>

#include "io/stack.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

bool is_alpha(ExtraSample sample) { return sample != ExtraSample::unspecified; }

void drop_colour_space(Image& image) {
  if (!image.icc_profile.empty()) image.dropped.emplace_back("colour profile");
  if (!image.colour_chunks.empty()) image.dropped.emplace_back("gamma");
  image.icc_profile.clear();
  image.colour_chunks.clear();
}

/// For a result whose samples are sums of different ones. Three of them still pass for RGB.
void drop_meaning_of_samples(Image& image, std::int64_t samples) {
  if (std::ranges::any_of(image.extra_samples, is_alpha)) image.dropped.emplace_back("alpha");
  if (image.photometric != Photometric::rgb || samples != 3) {
    if (image.photometric != Photometric::min_is_black)
      image.dropped.push_back(fmt::format("{} colours", name_of(image.photometric)));
    image.photometric = Photometric::min_is_black;
  }
  image.extra_samples.assign(image.photometric == Photometric::rgb ? 0 : samples - 1,
                             ExtraSample::unspecified);
  drop_colour_space(image);
}

void drop_placement(Image& image) {
  std::ranges::copy(names_of_placement(image), std::back_inserter(image.dropped));
  image.resolution.reset();
  image.georeference = {};
  image.gdal_metadata.clear();
  image.dialect = Dialect::none;
}

}  // namespace

std::int64_t Image::extent_of(std::string_view letters, const Extents& shape) const {
  std::int64_t extent = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (letters.find(axes[axis]) != std::string_view::npos) extent *= shape[axis];
  }
  return extent;
}

std::optional<std::int64_t> Image::alpha_sample(const Extents& shape) const {
  const auto alpha = std::ranges::find_if(extra_samples, is_alpha);
  if (alpha == extra_samples.end()) return std::nullopt;
  return extent_of("S", shape) - (extra_samples.end() - alpha);
}

bool Image::has_associated_alpha() const {
  const auto alpha = std::ranges::find_if(extra_samples, is_alpha);
  return alpha != extra_samples.end() && *alpha == ExtraSample::associated_alpha;
}

long double opaque_alpha(Type type, int packed_bits) {
  if (!is_integer(type)) return 1;
  const int digits = static_cast<int>(8 * size_of(type)) - (kind_of(type) == 'i' ? 1 : 0);
  return std::ldexp(1.0L, packed_bits > 0 ? packed_bits : digits) - 1;
}

Image image_of_result(Image image, const Extents& shape, const Layout& result, const Change& change) {
  const std::int64_t samples = image.extent_of("S", result.shape());
  const bool keeps_samples = !change.mixes_samples && samples == image.extent_of("S", shape);
  if (!keeps_samples) drop_meaning_of_samples(image, samples);

  if (change.shift) {
    const std::size_t rows = image.stack_rank();
    image.georeference.shift((*change.shift)[rows + 1], (*change.shift)[rows]);
    update_gdal_metadata(image, change.keeps_levels, keeps_samples);
    if (image.dialect == Dialect::imagej) update_imagej(image, result, change);
    if (image.dialect == Dialect::ome) update_ome(image, shape, result, change);
  } else {
    drop_placement(image);
    drop_colour_space(image);
  }

  if (change.has_chosen_type && image.packed_bits > 0) image.dropped.push_back(name_of_depth(image));
  if (change.has_chosen_type || !change.shift) image.packed_bits = 0;
  return image;
}

std::vector<std::string> names_of_placement(const Image& image) {
  std::vector<std::string> names;
  if (image.resolution) names.emplace_back("resolution");
  if (!image.georeference.empty()) names.emplace_back("georeference");
  if (!image.gdal_metadata.empty()) names.emplace_back("GDAL metadata");
  if (image.dialect == Dialect::imagej) names.emplace_back("ImageJ description");
  if (image.dialect == Dialect::ome) names.emplace_back("OME description");
  return names;
}

std::string name_of_depth(const Image& image) {
  return fmt::format("depth of {}", counted(image.packed_bits, "bit"));
}

std::string_view name_of(Photometric photometric) {
  switch (photometric) {
    case Photometric::min_is_black: return "grey";
    case Photometric::min_is_white: return "MinIsWhite";
    case Photometric::rgb: return "RGB";
    case Photometric::cmyk: return "CMYK";
    case Photometric::other_inks: return "separated";
    case Photometric::lab: return "Lab";
    case Photometric::unknown: break;
  }
  return "special";
}

}  // namespace papilio::io
