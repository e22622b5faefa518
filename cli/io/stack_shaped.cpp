// tifffile's description: {"shape": [3, 2, 5, 6], "axes": "ZCYX"}, or in old files shape=(3, 2, 5, 6).
#include "io/stack.hpp"

namespace papilio::io {
namespace {

/// The text from the value of a key of the outermost JSON object on, or none if there is no such key.
std::string_view json_value_of(std::string_view json, std::string_view key) {
  std::int64_t depth = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '{' || json[at] == '[') ++depth;
    if (json[at] == '}' || json[at] == ']') --depth;
    if (json[at] != '"') continue;
    const std::size_t start = ++at;
    while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
    if (depth != 1 || json.substr(start, at - start) != key) continue;
    const std::size_t colon = json.find_first_not_of(" \t\r\n", at + 1);
    if (colon == std::string_view::npos || json[colon] != ':') continue;
    return json.substr(std::min(json.find_first_not_of(" \t\r\n", colon + 1), json.size()));
  }
  return {};
}

/// Empty if the description has none.
std::vector<std::int64_t> shape_of(std::string_view description) {
  std::string_view list;
  if (description.starts_with('{')) list = json_value_of(description, "shape");
  if (description.starts_with("shape=")) list = description.substr(description.find('=') + 1);
  if (!list.starts_with('[') && !list.starts_with('(')) return {};
  list = list.substr(1, list.find_first_of("])") - 1);
  std::vector<std::int64_t> shape;
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    const std::int64_t extent = parse_count(list.substr(start, end - start)).value_or(0);
    if (extent == 0 || shape.size() == max_rank) return {};
    shape.push_back(extent);
  }
  return shape;
}

/// A capital letter for each axis. Ours keep S for the samples of a pixel, and Q for any axis with no name.
std::string letters_of(std::string_view description, std::size_t rank) {
  const std::string_view text = json_value_of(description, "axes");
  std::string letters(text.starts_with('"') ? text.substr(1, text.find('"', 1) - 1) : "");
  if (letters.size() != rank) letters.assign(rank, 'Q');
  for (char& letter : letters) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    if (letter == 'S') letter = 'C';
    if (letter == 'I' || letter < 'A' || letter > 'Z') letter = 'Q';
  }
  return letters;
}

}  // namespace

bool is_shaped(std::string_view description) { return !shape_of(description).empty(); }

std::optional<Stack> read_shaped(std::string_view description, const StoredPages& pages,
                                 std::int64_t series) {
  const std::vector<std::int64_t> shape = shape_of(description);
  if (shape.empty()) return std::nullopt;
  const std::string letters = letters_of(description, shape.size());

  // The last axes are those of a page. A program that cropped the pages may have left another size here.
  const double page_size =
      static_cast<double>(pages.height) * static_cast<double>(pages.width * pages.samples);
  std::size_t stack_rank = shape.size();
  double size = 1;
  while (stack_rank > 0 && size < page_size) size *= static_cast<double>(shape[--stack_rank]);
  if (size != page_size)
    stack_rank = shape.size() - std::min<std::size_t>(shape.size(), pages.samples > 1 ? 3 : 2);

  Stack stack;
  stack.add_axis('Q', std::max<std::int64_t>(series, 1));
  for (std::size_t axis = 0; axis < stack_rank; ++axis) stack.add_axis(letters[axis], shape[axis]);
  Stack page;
  for (std::size_t axis = stack_rank; axis < shape.size(); ++axis) page.add_axis(letters[axis], shape[axis]);
  if (pages.samples == 1 && page.shape == std::vector{pages.height, pages.width} &&
      page.axes.find('Q') == std::string_view::npos)
    stack.page_axes = page.axes;

  const bool is_truncated = json_value_of(description, "truncated").starts_with("true");
  if (series > 0 && stack.planes == pages.count()) return stack;
  if (is_truncated && pages.count() == 1 && stack.planes <= pages.contiguous_planes) return stack;
  // Programs that join and split files copy the description, which loses nothing if it names no batch.
  if (!is_truncated && (pages.count() == 1 || std::ranges::all_of(stack.axes, is_spatial)))
    return std::nullopt;
  fail(pages.name, "its description promises the shape {} with axes {}, but the file holds {}",
       shape_text(Extents(shape)), letters,
       counted(std::max(pages.count(), pages.contiguous_planes), "page"));
}

std::string shaped_description(std::string_view axes, const Extents& shape) {
  return fmt::format(R"({{"shape": [{}], "axes": "{}"}})", fmt::join(shape.begin(), shape.end(), ", "), axes);
}

}  // namespace papilio::io
