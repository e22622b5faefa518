// The values of flags. Text that is not one throws std::invalid_argument, which says what would do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/options.hpp"
#include "io/messages.hpp"
#include "io/table.hpp"
#include "papilio/convolve.hpp"
#include "papilio/field.hpp"

namespace papilio::cli {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class Enum>
Choices<Enum> choices_of() {
  Choices<Enum> choices;
  for (const std::string_view name : value_names<Enum>)
    choices.emplace_back(name, static_cast<Enum>(choices.size()));
  return choices;
}

template <class T>
std::string names_of(const Choices<T>& choices) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : ", ") + choice.first;
  return names;
}

template <class T>
T parse_choice(std::string_view text, const Choices<T>& choices) {
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
  }
  throw std::invalid_argument(fmt::format("{} is not one of {}", io::excerpt(text), names_of(choices)));
}

/// In decimal: CLI11 would take 010 for eight.
int parse_integer(std::string_view text, int least);

/// Such integers with commas between them, one for each axis at most.
std::vector<std::int64_t> parse_list(std::string_view text, int least);

/// Names, numbers from 1, and ranges such as 2-4 or 2-, with commas between them. In double quotes, a name
/// may hold commas or look like a number.
std::vector<io::ColumnRange> parse_columns(std::string_view text);

/// One integer, or one for each prime of a list. Each may be negative, or of any size.
std::vector<Uint256> parse_residues(std::string_view text, const Field& field);

/// A name, or the number of a constant boundary, as a text file would hold it.
std::pair<Boundary, Number> parse_boundary(std::string_view text);

/// Python's slices, such as 1:3,-5:
std::vector<Slice> parse_window(std::string_view text);

/// Bytes, such as 4096, 256M, 1.5GiB or 100MB. The last is decimal.
std::size_t parse_size(std::string_view text);

}  // namespace papilio::cli
