// OME-TIFF's description: XML in which Pixels gives the axes, and its TiffData give each plane's directory.
#include <map>
#include <set>

#include "io/stack.hpp"
#include "io/xml.hpp"

namespace papilio::io {
namespace {

/// Stands for Z where an annotation folds angles, phases or tiles into that axis, which is then not spatial.
constexpr char folded_z = 'A';

/// Annotations may hold other programs' elements of the same name.
bool is_series(const XmlElement& pixels) { return pixels.attribute("DimensionOrder").has_value(); }

std::int64_t count_of(const StoredPages& pages, const XmlElement& element, const std::string& name,
                      std::int64_t absent) {
  const std::optional<std::string_view> text = element.attribute(name);
  const std::optional<std::int64_t> count = text ? parse_count(*text) : absent;
  if (!count) fail(pages.name, "its OME description is damaged: {} is {}", name, excerpt(text.value_or("")));
  return *count;
}

XmlElement only_series(const XmlElement& root, const StoredPages& pages) {
  std::vector<XmlElement> series = find_elements(root.content, "Pixels");
  std::erase_if(series, [](const XmlElement& pixels) { return !is_series(pixels); });
  if (series.size() > 1) {
    fail(pages.name, "this OME-TIFF holds {} series, which are not one array; save each as a file of its own",
         series.size());
  }
  std::set<std::string_view> files;
  if (const auto own = root.attribute("UUID")) files.insert(*own);
  for (const XmlElement& pixels : series) {
    for (const XmlElement& uuid : find_elements(pixels.content, "UUID")) files.insert(uuid.content);
  }
  if (files.size() > 1 || !find_elements(root.content, "BinaryOnly").empty()) {
    fail(pages.name, "this OME-TIFF is one of several files that hold an image; save the image as one file");
  }
  if (series.empty()) fail(pages.name, "its OME description is damaged: it has no Pixels");
  return series.front();
}

/// `stack` has as many planes as there are pages.
std::vector<std::int64_t> planes_of_pages(const std::vector<XmlElement>& runs, const Stack& stack,
                                          const StoredPages& pages) {
  const auto refuse = [&] {
    fail(pages.name, "its OME description is damaged: TiffData does not give each plane one page");
  };
  std::map<std::int64_t, std::size_t> unused_pages;
  for (std::size_t page = 0; page < pages.directories.size(); ++page)
    unused_pages.emplace(pages.directories[page], page);
  std::vector<std::int64_t> planes(pages.directories.size());
  std::vector<bool> is_placed(planes.size());
  for (const XmlElement& run : runs) {
    std::int64_t plane = 0;
    for (std::size_t axis = 0; axis < stack.axes.size(); ++axis) {
      const char letter = stack.axes[axis] == folded_z ? 'Z' : stack.axes[axis];
      const std::int64_t index = count_of(pages, run, fmt::format("First{}", letter), 0);
      if (index >= stack.shape[axis]) refuse();
      plane = plane * stack.shape[axis] + index;
    }
    const std::int64_t count = count_of(pages, run, "PlaneCount", run.attribute("IFD") ? 1 : stack.planes);
    auto page = unused_pages.find(count_of(pages, run, "IFD", 0));
    for (std::int64_t done = 0; done < count; ++done, ++plane) {
      if (page == unused_pages.end() || plane == stack.planes || is_placed[plane]) refuse();
      is_placed[plane] = true;
      planes[page->second] = plane;
      page = unused_pages.erase(page);
    }
  }
  if (std::ranges::count(is_placed, false) > 0) refuse();
  return planes;
}

/// Empty for a type that OME lacks.
std::string_view pixel_type(Type type) {
  switch (type) {
    case Type::int64:
    case Type::uint64:
    case Type::float16: return "";
    case Type::float32: return "float";
    case Type::float64: return "double";
    case Type::complex64: return "complex";
    case Type::complex128: return "double-complex";
    default: return name_of(type);
  }
}

/// The element, with another start tag and content.
std::string rebuilt(const XmlElement& element, const std::string& start_tag, std::string_view content) {
  return fmt::format("{}{}{}", start_tag, content,
                     element.text.substr(element.start_tag.size() + element.content.size()));
}

/// Removes the elements of this name, and if there were any, notes that as `what`.
std::string without(std::string_view xml, std::string_view name, Image& image, std::string_view what) {
  return replace_elements(xml, name, [&](const XmlElement& /*element*/) {
    image.dropped.emplace_back(what);
    return std::string();
  });
}

}  // namespace

std::optional<Stack> read_ome(std::string_view description, const StoredPages& pages) {
  const std::vector<XmlElement> roots = find_elements(description, "OME");
  if (roots.empty()) return std::nullopt;
  const XmlElement pixels = only_series(roots.front(), pages);
  const std::string_view order = pixels.attribute("DimensionOrder").value_or("");
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
    fail(pages.name, "its OME description is damaged: DimensionOrder is {}", excerpt(order));
  }

  Stack stack;
  const bool has_folded_z = !find_elements(description, "ModuloAlongZ").empty();
  for (const char letter : {order[4], order[3], order[2]}) {
    std::int64_t extent = count_of(pages, pixels, fmt::format("Size{}", letter), 1);
    // SizeC counts the samples of a pixel too.
    if (letter == 'C' && extent % pages.samples == 0) extent /= pages.samples;
    stack.add_axis(letter == 'Z' && has_folded_z ? folded_z : letter, extent);
  }
  if (stack.planes != pages.count()) {
    fail(pages.name, "its OME description promises {}, but the file holds {}", counted(stack.planes, "plane"),
         pages.count());
  }
  const std::vector<XmlElement> runs = find_elements(pixels.content, "TiffData");
  if (!runs.empty() && stack.planes > 1) stack.plane_of_page = planes_of_pages(runs, stack, pages);
  return stack;
}

void update_ome(Image& image, const Extents& shape, const Layout& result, const Change& change) {
  const std::string_view type = pixel_type(result.type());
  const auto keeps = [&](char letter) {
    return image.extent_of({&letter, 1}, shape) == image.extent_of({&letter, 1}, result.shape());
  };
  if (type.empty() || !keeps('C') || !keeps('S') || !keeps(folded_z)) {
    image.dialect = Dialect::none;
    image.dropped.push_back(type.empty()
                                ? fmt::format("OME description (OME has no {})", name_of(result.type()))
                                : "OME description");
    return;
  }

  const std::string z_letters = {'Z', folded_z};
  const auto size = [&](std::string_view letters) {
    return std::to_string(image.extent_of(letters, result.shape()));
  };
  const bool has_moved = std::ranges::any_of(*change.shift, [](std::int64_t shift) { return shift != 0; });
  std::string xml = replace_elements(image.description, "Pixels", [&](const XmlElement& pixels) {
    if (!is_series(pixels)) return std::string(pixels.text);
    std::string tag = replace_attribute(pixels.start_tag, "Type", std::string(type));
    tag = replace_attribute(tag, "SizeX", size("X"));
    tag = replace_attribute(tag, "SizeY", size("Y"));
    tag = replace_attribute(tag, "SizeZ", size(z_letters));
    tag = replace_attribute(tag, "SizeT", size("T"));
    // The TIFF's own tags say these.
    for (const std::string_view name : {"SignificantBits", "BigEndian", "Interleaved"})
      tag = replace_attribute(tag, name, std::nullopt);

    std::string all_planes = fmt::format(R"(TiffData IFD="0" PlaneCount="{}"/>)", size(z_letters + "CT"));
    std::string content = replace_elements(pixels.content, "TiffData", [&](const XmlElement& run) {
      // The first stands for all, and keeps its bracket and its prefix.
      if (all_planes.empty()) return std::string();
      return std::string(run.text.substr(0, run.text.find("TiffData"))) + std::exchange(all_planes, "");
    });
    if (has_moved || result.shape() != shape)
      content = without(content, "Plane", image, "OME planes' positions");
    return rebuilt(pixels, tag, content);
  });
  if (has_moved) xml = without(without(xml, "ROI", image, "OME regions"), "ROIRef", image, "OME regions");
  // The UUID names the input's file.
  image.description = replace_elements(xml, "OME", [](const XmlElement& root) {
    return rebuilt(root, replace_attribute(root.start_tag, "UUID", std::nullopt), root.content);
  });
}

}  // namespace papilio::io
