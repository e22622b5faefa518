// The pieces that messages about files are made of.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <utility>

#include "papilio/error.hpp"
#include "papilio/layout.hpp"

namespace papilio::io {

/// `place` is a file's name, or its name and a line.
template <class... Arguments>
[[noreturn]] void fail(std::string_view place, fmt::format_string<Arguments...> cause,
                       Arguments&&... arguments) {
  throw Error(ErrorCode::invalid_value,
              fmt::format("{}: {}", place, fmt::format(cause, std::forward<Arguments>(arguments)...)));
}

/// A file's own words, quoted, cut short, and with nothing that a terminal would act on or hide.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t limit = 48;
  return fmt::format("{:?}{}", text.substr(0, limit), text.size() > limit ? "..." : "");
}

/// The first few of a list of such words.
template <class Words>
std::string excerpts(const Words& words) {
  constexpr std::size_t limit = 12;
  std::string list;
  for (std::size_t index = 0; index < words.size() && index < limit; ++index) {
    list += (index > 0 ? ", " : "") + excerpt(words[index]);
  }
  return words.size() > limit ? list + ", ..." : list;
}

/// As Python writes a tuple: (), (3,) or (2, 3).
inline std::string shape_text(const Extents& shape) {
  return fmt::format("({}{})", fmt::join(shape.begin(), shape.end(), ", "), shape.size() == 1 ? "," : "");
}

/// "1 value" or "2 values".
template <class Integer>
std::string counted(Integer count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace papilio::io
