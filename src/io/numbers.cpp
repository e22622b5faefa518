// The spellings of numbers in text.
#include "io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <limits>
#include <optional>

#include "io/cells.hpp"
#include "io/formats.hpp"

namespace papilio::io {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_whole(std::string_view word) {
  take_sign(word);
  return is_digits(word);
}

/// Gives nothing unless all of the word is used and its value is in range.
template <class T>
std::optional<T> parse_all(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_real(std::string_view word, bool decimal_comma) {
  const double sign = take_sign(word) ? -1 : 1;
  if (word.starts_with('-')) return std::nullopt;
  if (const auto value = parse_all<double>(word)) return sign * *value;

  std::string respelled(word);
  for (char& letter : respelled) {
    if (letter == ',' && decimal_comma) letter = '.';
    if (letter == 'D' || letter == 'd') letter = 'e';  // Fortran's exponent.
  }
  if (const auto value = parse_all<double>(respelled)) return sign * *value;
  // What is too small for a double rounds to zero.
  if (const auto value = parse_all<long double>(respelled); value && *value < 1) return sign * 0;
  return std::nullopt;
}

/// 1.5, 2j or 1+2j, and (1+2j) as NumPy writes it.
std::optional<std::complex<double>> parse_complex(std::string_view word, bool decimal_comma) {
  if (word.starts_with('(') && word.ends_with("j)")) word = word.substr(1, word.size() - 2);
  if (!word.ends_with('j')) return parse_real(word, decimal_comma);
  word.remove_suffix(1);
  std::size_t sign = word.find_last_of("+-");
  if (sign != npos && sign > 0 && has("eE", word[sign - 1])) sign = word.find_last_of("+-", sign - 1);
  if (sign == npos) sign = 0;
  const auto real = sign == 0 ? std::optional(0.0) : parse_real(word.substr(0, sign), decimal_comma);
  const auto imaginary = parse_real(word.substr(sign), decimal_comma);
  if (!real || !imaginary) return std::nullopt;
  return std::complex(*real, *imaginary);
}

bool is_complex(std::string_view word) { return word.ends_with('j') || word.ends_with("j)"); }

struct Integer {
  /// In two's complement.
  std::uint64_t bits = 0;
  bool is_negative = false;
};

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// From -2^63 to 2^64 - 1.
std::optional<Integer> parse_integer(std::string_view word) {
  const bool has_minus = take_sign(word);
  const auto magnitude = parse_all<std::uint64_t>(word);
  if (!magnitude || (has_minus && *magnitude > sign_bit)) return std::nullopt;
  return Integer{has_minus ? 0 - *magnitude : *magnitude, has_minus && *magnitude > 0};
}

/// Why a cell is not a number, where a likely reason shows.
std::string_view diagnosis(std::string_view cell, bool has_semicolons) {
  if (cell.empty() || cell.starts_with('#')) return "; write a number there, or nan";
  if (parse_all<long double>(cell)) return " that float64 can hold";
  if (cell.find_first_not_of("0123456789+-.,' \t\xC2\xA0\xE2\x80\xAF") != npos) return "";
  if (!has_semicolons && has(cell, ',')) {
    return "; decimal commas need semicolons between the values, and thousands must not be grouped";
  }
  return cell.ends_with('-') || cell.size() < 5 ? "" : "; thousands must not be grouped";
}

[[noreturn]] void refuse(const Cells& cells, std::string_view cell) {
  fail(cells.place_of(cell), "{} is not a number{}{}", excerpt(cell), diagnosis(cell, cells.has_semicolons()),
       cells.header_advice(cell));
}

Array parse_integers(const Cells& cells, Values values, const Extents& shape) {
  const std::shared_ptr<void> memory = cells.room_for({Type::uint64, shape});
  auto* const words = static_cast<std::uint64_t*>(memory.get());
  std::string_view negative;
  std::string_view large;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::string_view cell = values[index];
    const std::optional<Integer> integer = parse_integer(cell);
    if (!integer) {
      fail(cells.place_of(cell), "{} does not fit a 64-bit integer; to mean a float, write it with a point",
           excerpt(cell));
    }
    if (integer->bits >= sign_bit) (integer->is_negative ? negative : large) = cell;
    words[index] = integer->bits;
  }
  if (!negative.empty() && !large.empty()) {
    fail(cells.place_of(large), "{} needs uint64, but {} on line {} needs int64; no integer type holds both",
         large, negative, cells.line_of(negative));
  }
  const Layout layout(large.empty() ? Type::int64 : Type::uint64, shape);
  return {.view = {words, layout}, .owner = memory};
}

template <class T, class Parse>
Array parse_each(const Cells& cells, Values values, const Extents& shape, const Parse& parse) {
  const Layout layout(type_of<T>, shape);
  const std::shared_ptr<void> memory = cells.room_for(layout);
  auto* next = static_cast<T*>(memory.get());
  for (const std::string_view cell : values) {
    const std::optional<T> value = parse(cell, cells.has_semicolons());
    if (!value) refuse(cells, cell);
    *next++ = *value;
  }
  return {.view = {memory.get(), layout}, .owner = memory};
}

/// Whether the cell is like 1.234 or 123.456.
bool may_group_thousands(std::string_view cell) {
  take_sign(cell);
  const std::size_t point = cell.find('.');
  return point >= 1 && point <= 3 && cell.size() == point + 4 && cell.front() != '0' &&
         is_whole(cell.substr(point + 1));
}

/// Where semicolons separate, a point may group thousands: beside 1,5, and in 20;3.000;45.100.
void check_decimal_marks(const Cells& cells, Values values) {
  const auto with = [&](char mark) {
    return std::ranges::find_if(values, [&](std::string_view cell) { return has(cell, mark); });
  };
  const auto comma = with(',');
  const auto point = with('.');
  if (point == values.end()) return;
  if (comma != values.end()) {
    fail(cells.place_of(*point),
         "{} has a point, but {} on line {} has a comma, so one of them may group thousands; use one decimal "
         "mark",
         excerpt(*point), excerpt(*comma), cells.line_of(*comma));
  }
  const auto is_small = [](std::string_view cell) {
    return is_whole(cell) && cell.size() <= (is_digit(cell.front()) ? 3U : 4U);
  };
  const auto fits_grouping = [&](std::string_view cell) {
    return is_small(cell) || may_group_thousands(cell);
  };
  if (std::ranges::any_of(values, is_small) && std::ranges::all_of(values, fits_grouping)) {
    fail(cells.place_of(*point),
         "the point in {0} may group thousands; leave it out, or write {0}0 for a fraction", *point);
  }
}

void check_not_rounded(const Cells& cells, Values values) {
  for (const std::string_view cell : values) {
    if (cell.size() <= std::numeric_limits<double>::digits10 || !is_whole(cell)) continue;
    std::string_view digits = cell;
    take_sign(digits);
    while (digits.size() > 1 && digits.front() == '0') digits.remove_prefix(1);
    if (fmt::format("{:.0f}", parse_real(digits, false).value_or(0)) != digits) {
      fail(cells.place_of(cell),
           "{} stands among floats, and float64 would round it; to mean a float, write it with a point",
           excerpt(cell));
    }
  }
}

}  // namespace

bool is_digits(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }

bool take_sign(std::string_view& word) {
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  if (word.starts_with(typeset_minus)) {
    word.remove_prefix(typeset_minus.size());
    return true;
  }
  const bool is_negative = word.starts_with('-');
  if (is_negative || word.starts_with('+')) word.remove_prefix(1);
  return is_negative;
}

bool is_number(std::string_view word) { return parse_complex(word, false).has_value(); }

std::optional<Number> parse_number(std::string_view word) {
  if (is_complex(word)) return parse_complex(word, false);
  if (!is_whole(word)) return parse_real(word, false);
  const std::optional<Integer> integer = parse_integer(word);
  if (!integer) return std::nullopt;
  if (integer->bits >= sign_bit && !integer->is_negative) return integer->bits;
  return static_cast<std::int64_t>(integer->bits);
}

void check_numbers(const Cells& cells, Values values) {
  for (const std::string_view cell : values) {
    if (!parse_complex(cell, cells.has_semicolons())) refuse(cells, cell);
  }
}

Array parse_numbers(const Cells& cells, Values values, const Extents& shape, bool exact) {
  if (std::ranges::all_of(values, is_whole)) return parse_integers(cells, values, shape);

  Array array = std::ranges::any_of(values, is_complex)
                    ? parse_each<std::complex<double>>(cells, values, shape, parse_complex)
                    : parse_each<double>(cells, values, shape, parse_real);
  if (cells.has_semicolons()) check_decimal_marks(cells, values);
  if (exact) check_not_rounded(cells, values);
  return array;
}

}  // namespace papilio::io
