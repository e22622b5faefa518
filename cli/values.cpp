// The spellings of the flags' values.
#include "values.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "io/lines.hpp"
#include "io/numbers.hpp"
#include "io/residues.hpp"

namespace papilio::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{} {}", io::excerpt(text), cause));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  while (true) {
    const std::size_t end = text.find(separator);
    words.push_back(io::trim(text.substr(0, end)));
    if (end == std::string_view::npos) return words;
    text.remove_prefix(end + 1);
  }
}

/// As in Python, a list may end with a comma.
std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> words = split(text, ',');
  if (words.size() > 1 && words.back().empty()) words.pop_back();
  return words;
}

template <class T>
T parse_whole(std::string_view text, T least) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least) {
    refuse(text, fmt::format("is not a whole number from {} to {}", least, std::numeric_limits<T>::max()));
  }
  return value;
}

Slice parse_slice(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) refuse(text, "is not a slice, such as 1:3, :5, -2: or : alone");
  if (parts.size() == 3 && !parts[2].empty() && parts[2] != "1") {
    refuse(text, "has a step, but a window is a block of neighbouring cells; give only BEGIN:END");
  }
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  Slice slice;
  if (!parts[0].empty()) slice.begin = parse_whole(parts[0], least);
  if (!parts[1].empty()) slice.end = parse_whole(parts[1], least);
  return slice;
}

io::ColumnRange parse_column_range(std::string_view text) {
  if (io::unquote(text).empty()) refuse(text, "is empty; give a column's name, or its number");
  const std::size_t dash = text.find('-');
  const std::string_view first = text.substr(0, dash);
  const std::string_view last = dash == std::string_view::npos ? first : text.substr(dash + 1);
  if (text.find_first_not_of("0123456789-") != std::string_view::npos) {
    return {.name = std::string(io::unquote(text))};
  }
  if (!io::is_digits(first) || parse_whole<std::int64_t>(first, 0) == 0) {
    refuse(text, "is no column: they count from 1, and a name that looks like a number needs double quotes");
  }
  const auto number = parse_whole<std::int64_t>(first, 1);
  return {
      .first = static_cast<std::size_t>(number),
      .last = last.empty() ? io::ColumnRange::open_end : static_cast<std::size_t>(parse_whole(last, number))};
}

std::optional<double> bytes_in(std::string unit) {
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (unit.empty() || unit == "B") return 1;
  const std::size_t index = std::string_view("KMGT").find(unit.front());
  const std::string ending = unit.substr(1);
  if (index == std::string_view::npos || (!ending.empty() && ending != "IB" && ending != "B"))
    return std::nullopt;
  return std::pow(ending == "B" ? 1000 : 1024, index + 1);
}

}  // namespace

int parse_integer(std::string_view text, int least) { return parse_whole(text, least); }

std::vector<std::int64_t> parse_list(std::string_view text, int least) {
  std::vector<std::int64_t> values;
  for (const std::string_view word : split_list(text)) values.push_back(parse_integer(word, least));
  if (values.size() > max_rank) refuse(text, fmt::format("has more than {} numbers", max_rank));
  return values;
}

std::vector<io::ColumnRange> parse_columns(std::string_view text) {
  std::vector<io::ColumnRange> ranges;
  io::split(text, ',', [&](std::string_view word) { ranges.push_back(parse_column_range(word)); });
  return ranges;
}

std::vector<Uint256> parse_residues(std::string_view text, const Field& field) {
  const std::vector<std::string_view> words = split_list(text);
  const std::size_t primes = std::max<std::size_t>(field.list_size(), 1);
  if (words.size() != 1 && words.size() != primes) {
    throw std::invalid_argument(fmt::format("{} numbers for {}; give one, or one for each prime of --field",
                                            words.size(), io::counted(primes, "prime")));
  }
  std::vector<Uint256> residues;
  for (std::size_t index = 0; index < primes; ++index) {
    const std::string_view word = words[words.size() > 1 ? index : 0];
    const std::optional<Uint256> residue = io::parse_residue(word, field.modulus(index));
    if (!residue) refuse(word, "is not an integer; use decimal digits, or hexadecimal ones after 0x");
    residues.push_back(*residue);
  }
  return residues;
}

std::pair<Boundary, Number> parse_boundary(std::string_view text) {
  if (const std::optional<Number> fill = io::parse_number(text)) return {Boundary::constant, *fill};
  if (io::is_number(text))
    refuse(text, "does not fit a 64-bit integer; to mean a float, write it with a point");
  Choices<Boundary> names = choices_of<Boundary>();
  names.pop_back();  // A constant is given as its number.
  try {
    return {parse_choice(text, names), {}};
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}, nor a number such as -1, 0.5, nan or 1+2j", error.what()));
  }
}

std::vector<Slice> parse_window(std::string_view text) {
  std::vector<Slice> window;
  for (const std::string_view word : split_list(text)) window.push_back(parse_slice(word));
  return window;
}

std::size_t parse_size(std::string_view text) {
  // A number that cannot be read stays zero.
  double number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  const double bytes = number * bytes_in(std::string(io::trim({end, text.end()}))).value_or(0);
  if (std::isnan(bytes) || bytes < 1 || bytes >= 0x1p63) {
    refuse(text, "is not a size from 1 byte to under 2^63, such as 4096, 64K, 256M or 1.5G");
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace papilio::cli
