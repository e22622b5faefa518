// The forms of labels, and of damaged or missing values.
#include "io/words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "io/numbers.hpp"

namespace papilio::io {
namespace {

/// For a byte of UTF-8. Symbols and full-width digits start with C2, E2 and EF, and go on below C2.
bool is_letter(unsigned char byte) {
  return std::isalpha(byte) != 0 || (byte > 0xC2 && byte < 0xFE && byte != 0xE2 && byte != 0xEF);
}

/// Also a full-width digit, which is EF BC 90 to EF BC 99.
bool starts_with_digit(std::string_view text) {
  return is_digits(text.substr(0, 1)) || (text >= "\uFF10" && text < "\uFF1A");
}

}  // namespace

bool has_digit(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return std::isdigit(letter) != 0; });
}

bool has_lower_case(std::string_view word) {
  return std::ranges::any_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
}

bool is_in_capitals(std::string_view word) {
  return !has_lower_case(word) &&
         std::ranges::any_of(word, [](unsigned char letter) { return std::isupper(letter) != 0; });
}

bool starts_like_number(std::string_view word) {
  for (std::string_view rest = word; !rest.empty() && !is_letter(rest.front()); rest.remove_prefix(1)) {
    if (starts_with_digit(rest)) return true;
  }
  return is_number(word);
}

bool is_error_value(std::string_view word) {
  if (word.size() < 2 || word.front() != '#') return false;
  return word.find_first_not_of('#') == npos || word.back() == '!' || word.back() == '?' ||
         (word.find('/') != npos && !has_lower_case(word));
}

bool is_missing_value(std::string_view word) {
  constexpr std::array<std::string_view, 9> marks = {"-",    "?",    "NA",   "N/A", "n/a",
                                                     "null", "NULL", "None", "<NA>"};
  return std::ranges::find(marks, word) != marks.end();
}

bool is_label(std::string_view word) {
  return !word.empty() && !word.starts_with('#') && !is_missing_value(word) && !starts_like_number(word);
}

bool is_grouped_by_spaces(std::string_view cell) {
  take_sign(cell);
  const std::size_t space = cell.find(' ');
  if (space > 3 || !is_digits(cell.substr(0, space)) || cell.front() == '0') return false;
  std::string_view groups = cell.substr(space, cell.find_first_of(".,") - space);
  while (groups.size() >= 4 && groups.front() == ' ' && is_digits(groups.substr(1, 3)))
    groups.remove_prefix(4);
  return groups.empty();
}

}  // namespace papilio::io
