// Finds and replaces elements of XML, as far as OME's and GDAL's descriptions need. Text is never unescaped,
// so what is copied stays as well-formed as it was.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace papilio::io {

/// Parts of a document: `text` is `start_tag`, then `content`, then any end tag.
struct XmlElement {
  std::string_view text;
  std::string_view start_tag;
  std::string_view content;

  [[nodiscard]] std::optional<std::string_view> attribute(std::string_view name) const;
};

/// The outermost elements of this name, whatever its prefix. One that is never closed runs to the end.
std::vector<XmlElement> find_elements(std::string_view xml, std::string_view name);

/// The document, with each of those elements replaced by what `replace` makes of it.
std::string replace_elements(std::string_view xml, std::string_view name,
                             const std::function<std::string(const XmlElement&)>& replace);

/// The start tag, with another value for an attribute that it has. No value removes the attribute.
std::string replace_attribute(std::string_view start_tag, std::string_view name,
                              const std::optional<std::string>& value);

}  // namespace papilio::io
