// One pass over a document's tags, with no recursion.
#include "io/xml.hpp"

#include <array>
#include <utility>

namespace papilio::io {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::size_t none = std::string_view::npos;

/// The index after the markup that starts at `start`: a tag, a comment, CDATA or an instruction.
std::size_t end_of_markup(std::string_view xml, std::size_t start) {
  using Brackets = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] :
       std::array<Brackets, 3>{{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}}}) {
    if (!xml.substr(start).starts_with(open)) continue;
    const std::size_t end = xml.find(close, start + open.size());
    return end == none ? xml.size() : end + close.size();
  }
  // A value in quotes may hold a >.
  std::size_t at = xml.find_first_of("\"'>", start);
  while (at != none && xml[at] != '>') {
    at = xml.find(xml[at], at + 1);
    if (at != none) at = xml.find_first_of("\"'>", at + 1);
  }
  return at == none ? xml.size() : at + 1;
}

std::string_view local_name(std::string_view tag) {
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  tag = tag.substr(0, tag.find_first_of(" \t\r\n/>"));
  return tag.starts_with('!') ? "" : tag.substr(tag.find(':') + 1);
}

/// Indices in a start tag: of an attribute's name, and of the two quotes round its value.
struct AttributePlace {
  std::size_t name;
  std::size_t open;
  std::size_t close;
};

std::optional<AttributePlace> find_attribute(std::string_view tag, std::string_view name) {
  std::size_t at = tag.find_first_of(spaces);
  while ((at = tag.find_first_not_of(spaces, at)) != none) {
    const std::size_t open = tag.find_first_of("\"'", at);
    const std::size_t close = open == none ? none : tag.find(tag[open], open + 1);
    if (close == none) break;
    if (tag.substr(at, tag.find_first_of("= \t\r\n", at) - at) == name)
      return AttributePlace{at, open, close};
    at = close + 1;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> XmlElement::attribute(std::string_view name) const {
  const std::optional<AttributePlace> place = find_attribute(start_tag, name);
  if (!place) return std::nullopt;
  return start_tag.substr(place->open + 1, place->close - place->open - 1);
}

std::vector<XmlElement> find_elements(std::string_view xml, std::string_view name) {
  std::vector<XmlElement> elements;
  std::size_t depth = 0;
  for (std::size_t start = xml.find('<'), end = 0; start != none; start = xml.find('<', end)) {
    end = end_of_markup(xml, start);
    const std::string_view tag = xml.substr(start, end - start);
    if (local_name(tag) != name) continue;
    if (tag.ends_with("/>")) {
      if (depth == 0) elements.push_back({tag, tag, tag.substr(tag.size())});
    } else if (!tag.starts_with("</")) {
      if (depth++ == 0) elements.push_back({xml.substr(start), tag, xml.substr(end)});
    } else if (depth > 0 && --depth == 0) {
      elements.back().text.remove_suffix(xml.size() - end);
      elements.back().content.remove_suffix(xml.size() - start);
    }
  }
  return elements;
}

std::string replace_elements(std::string_view xml, std::string_view name,
                             const std::function<std::string(const XmlElement&)>& replace) {
  std::string result;
  std::size_t done = 0;
  for (const XmlElement& element : find_elements(xml, name)) {
    const auto start = static_cast<std::size_t>(element.text.data() - xml.data());
    result.append(xml.substr(done, start - done)).append(replace(element));
    done = start + element.text.size();
  }
  return result.append(xml.substr(done));
}

std::string replace_attribute(std::string_view start_tag, std::string_view name,
                              const std::optional<std::string>& value) {
  std::string tag(start_tag);
  const std::optional<AttributePlace> place = find_attribute(start_tag, name);
  if (place && value) tag.replace(place->open + 1, place->close - place->open - 1, *value);
  if (place && !value) tag.erase(place->name, place->close + 1 - place->name);
  return tag;
}

}  // namespace papilio::io
