// Colour chunks are copied as they are; pHYs and Exif's orientation are translated, since TIFF has them too.
#include "io/png_chunks.hpp"

#include <cmath>

namespace papilio::io {
namespace {

constexpr std::uint32_t orientation_tag = 0x112;

/// The unsigned number in `size` bytes at an offset, or 0 past the end.
std::uint32_t number_at(std::string_view bytes, std::size_t offset, std::size_t size,
                        bool is_big_endian = true) {
  if (offset + size > bytes.size()) return 0;
  std::uint32_t number = 0;
  for (std::size_t index = 0; index < size; ++index)
    number = (number << 8) |
             static_cast<unsigned char>(bytes[offset + (is_big_endian ? index : size - 1 - index)]);
  return number;
}

/// Big-endian.
std::string bytes_of(std::uint32_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

/// Exif has the form of a TIFF, whose first directory holds the tag.
int orientation_in(std::string_view exif) {
  const auto number = [&](std::size_t offset, std::size_t size) {
    return number_at(exif, offset, size, exif.starts_with("MM"));
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + (12 * index);
    const std::uint32_t value = number(entry + 8, 2);
    if (number(entry, 2) == orientation_tag && value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

std::string exif_with(int orientation) {
  const std::string header = "MM" + bytes_of(42, 2) + bytes_of(8, 4);
  // The tag, the type SHORT, a count of 1, and the value in a field of four bytes.
  const std::string entry = bytes_of(orientation_tag, 2) + bytes_of(3, 2) + bytes_of(1, 4) +
                            bytes_of(orientation, 2) + bytes_of(0, 2);
  return header + bytes_of(1, 2) + entry + bytes_of(0, 4);
}

/// pHYs has whole pixels in a metre, or with no unit a ratio.
std::optional<Resolution> resolution_in(std::string_view chunk) {
  const bool has_metres = number_at(chunk, 8, 1) == 1;
  const double unit = has_metres ? 100 : 1;
  const Resolution resolution{number_at(chunk, 0, 4) / unit, number_at(chunk, 4, 4) / unit,
                              has_metres ? Resolution::Unit::centimetre : Resolution::Unit::none};
  return resolution.x > 0 && resolution.y > 0 ? std::optional(resolution) : std::nullopt;
}

/// Empty if whole numbers cannot say it to one part in a thousand.
std::string chunk_with(const Resolution& resolution) {
  const bool has_unit = resolution.unit != Resolution::Unit::none;
  const double units_in_metre = resolution.unit == Resolution::Unit::inch ? 1 / 0.0254 : 100;
  std::string chunk;
  for (const double pixels : {resolution.x, resolution.y}) {
    const double value = has_unit ? pixels * units_in_metre : pixels;
    if (!(value < 0x1p31 - 1) || std::abs(std::round(value) - value) > value / 1000) return "";
    chunk += bytes_of(static_cast<std::uint32_t>(std::lround(value)), 4);
  }
  return chunk + bytes_of(has_unit ? 1 : 0, 1);
}

}  // namespace

void read_chunks(const InputFile& file, const std::set<std::string>& faulty, Image& image) {
  // After the signature, each chunk has its length, its name, its data and a checksum.
  std::set<std::string_view> seen;
  for (std::size_t at = 8; at + 12 <= file.bytes.size();
       at += std::size_t{12} + number_at(file.bytes, at, 4)) {
    const std::string_view name = file.bytes.substr(at + 4, 4);
    const std::string_view data = file.bytes.substr(at + 8, number_at(file.bytes, at, 4));
    if (name == "IEND") break;
    if (name == "fdAT" || (name == "acTL" && number_at(data, 0, 4) > 1)) {
      fail(file.name, "cannot read the frames of an animated PNG; save them as the pages of a TIFF");
    }
    if (!seen.insert(name).second) continue;
    const auto is_intact = [&](std::string_view what) {
      if (faulty.contains(std::string(name)))
        image.dropped.push_back(fmt::format("{} (it is damaged)", what));
      return !faulty.contains(std::string(name));
    };
    if ((name == "gAMA" || name == "cHRM" || name == "sRGB" || name == "cICP") && is_intact("gamma"))
      image.colour_chunks.push_back({std::string(name), std::string(data)});
    if (name == "pHYs" && is_intact("resolution")) image.resolution = resolution_in(data);
    if (name == "eXIf" && is_intact("orientation")) image.orientation = orientation_in(data);
    if (name == "iCCP" && image.icc_profile.empty()) image.dropped.emplace_back("colour profile");
    if (name == "oFFs") image.dropped.emplace_back("position on the page");
    if (name == "sCAL") image.dropped.emplace_back("physical scale");
    if (name == "pCAL") image.dropped.emplace_back("calibration of values");
  }
}

std::vector<PngChunk> chunks_for(Image& image) {
  std::vector<PngChunk> chunks = image.colour_chunks;
  if (image.orientation != 1) chunks.push_back({"eXIf", exif_with(image.orientation)});
  const std::string resolution = image.resolution ? chunk_with(*image.resolution) : "";
  if (!resolution.empty()) chunks.push_back({"pHYs", resolution});
  if (image.resolution && resolution.empty()) image.dropped.emplace_back("resolution");
  return chunks;
}

}  // namespace papilio::io
