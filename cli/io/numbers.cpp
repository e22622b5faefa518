// The spellings of numbers in text.
#include "io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <limits>

#include "io/cells.hpp"

namespace papilio::io {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Gives nothing unless all of the word is used and its value is in range.
template <class T>
std::optional<T> parse_all(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

/// What std::from_chars does not read. Sets `has_comma` if the decimal mark is a comma.
std::optional<double> parse_rare_real(std::string_view word, bool& has_comma) {
  const double sign = take_sign(word) ? -1 : 1;
  if (word.starts_with('-')) return std::nullopt;
  if (const auto value = parse_all<double>(word)) return sign * *value;

  std::string respelled(word);
  for (char& letter : respelled) {
    has_comma = has_comma || letter == ',';
    if (letter == ',') letter = '.';
    if (letter == 'D' || letter == 'd') letter = 'e';  // Fortran's exponent.
  }
  if (const auto value = parse_all<double>(respelled)) return sign * *value;
  // What is too small for a double rounds to zero.
  if (const auto value = parse_all<long double>(respelled); value && *value < 1) return sign * 0;
  return std::nullopt;
}

[[gnu::always_inline]] inline std::optional<double> parse_real(std::string_view word, bool& has_comma) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error == std::errc() && end == word.end()) [[likely]]
    return value;
  return parse_rare_real(word, has_comma);
}

bool is_complex(std::string_view word) {
  if (word.ends_with(')')) word.remove_suffix(1);
  return word.ends_with('j') || word.ends_with('i');
}

/// 1.5, 2j or 1+2j, also with i. NumPy puts that in brackets, and has written a negative part as 1+-2j.
std::optional<std::complex<double>> parse_complex(std::string_view word, bool& has_comma) {
  if (!is_complex(word)) return parse_real(word, has_comma);
  if (word.ends_with(')')) {
    if (!word.starts_with('(')) return std::nullopt;
    word = word.substr(1, word.size() - 2);
  }
  word.remove_suffix(1);
  // The last sign that is not an exponent's starts the imaginary part.
  std::size_t sign = word.find_last_of("+-");
  if (sign != npos && sign > 0 && has("eEdD", word[sign - 1])) sign = word.find_last_of("+-", sign - 1);
  if (sign == npos || sign == 0) {
    const auto imaginary = parse_real(word, has_comma);
    return imaginary ? std::optional(std::complex(0.0, *imaginary)) : std::nullopt;
  }
  const bool is_negative = word[sign] == '-';
  const auto real =
      parse_real(trim(word.substr(0, is_negative && word[sign - 1] == '+' ? sign - 1 : sign)), has_comma);
  const auto magnitude = parse_real(trim(word.substr(sign + 1)), has_comma);
  if (!real || !magnitude) return std::nullopt;
  return std::complex(*real, is_negative ? -*magnitude : *magnitude);
}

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
std::string_view diagnosis(std::string_view cell) {
  if (cell.empty()) return "; write a number there, or nan";
  if (cell.starts_with('#')) return "; write a number there, or nan; a comment has a space after its #";
  if (parse_all<long double>(cell)) return " that float64 can hold";
  if (cell.find_first_not_of("0123456789+-.,' \t\xC2\xA0\xE2\x80\xAF") != npos) return "";
  return cell.find('-', 1) != npos || cell.size() < 5 ? "" : "; thousands must not be grouped";
}

[[noreturn]] void refuse(const Cells& cells, std::string_view cell) {
  fail(cells.place_of(cell), "{} is not a number{}{}", excerpt(cell), diagnosis(cell),
       cells.advice_for(cell));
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
Array parse_each(const Cells& cells, Values values, const Extents& shape, const Parse& parse,
                 bool& has_comma) {
  const Layout layout(type_of<T>, shape);
  const std::shared_ptr<void> memory = cells.room_for(layout);
  auto* next = static_cast<T*>(memory.get());
  for (const std::string_view cell : values) {
    const std::optional<T> value = parse(cell, has_comma);
    if (!value) refuse(cells, cell);
    *next++ = *value;
  }
  return {.view = {memory.get(), layout}, .owner = memory};
}

/// Whether the cell is like 1.234 or 123.456, with this mark.
bool may_group_thousands(std::string_view cell, char mark) {
  take_sign(cell);
  const std::size_t place = cell.find(mark);
  return place >= 1 && place <= 3 && cell.size() == place + 4 && cell.front() != '0' &&
         is_digits(cell.substr(place + 1));
}

/// A point may group thousands beside 1,5 and in 20;3.000;45.100. Without semicolons, so may a comma.
void check_decimal_marks(const Cells& cells, Values values, bool has_comma) {
  const auto with = [&](char mark) {
    return std::ranges::find_if(values, [&](std::string_view cell) { return has(cell, mark); });
  };
  const auto point = with('.');
  if (has_comma && point != values.end()) {
    const std::string_view comma = *with(',');
    fail(cells.place_of(*point),
         "{} has a point, but {} on line {} has a comma, so one of them may group thousands; use one decimal "
         "mark",
         excerpt(*point), excerpt(comma), cells.line_of(comma));
  }
  if (has_comma ? cells.has_semicolons() : point == values.end()) return;

  const char mark = has_comma ? ',' : '.';
  const auto is_small = [](std::string_view cell) {
    return is_whole(cell) && cell.size() <= (is_digit(cell.front()) ? 3U : 4U);
  };
  const auto fits_grouping = [&](std::string_view cell) {
    return (has_comma ? !has(cell, mark) : is_small(cell)) || may_group_thousands(cell, mark);
  };
  if (std::ranges::all_of(values, fits_grouping) && (has_comma || std::ranges::any_of(values, is_small))) {
    const std::string_view cell = *with(mark);
    fail(cells.place_of(cell),
         "the {0} in {1} may group thousands; leave it out, or write {1}0 for a fraction",
         has_comma ? "comma" : "point", cell);
  }
}

void check_not_rounded(const Cells& cells, Values values) {
  for (const std::string_view cell : values) {
    if (cell.size() <= std::numeric_limits<double>::digits10 || !is_whole(cell)) continue;
    std::string_view digits = cell;
    take_sign(digits);
    while (digits.size() > 1 && digits.front() == '0') digits.remove_prefix(1);
    if (fmt::format("{:.0f}", parse_all<double>(digits).value_or(0)) != digits) {
      fail(cells.place_of(cell),
           "{} stands among floats, and float64 would round it; to mean a float, write it with a point",
           excerpt(cell));
    }
  }
}

}  // namespace

bool is_digits(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }

bool is_whole(std::string_view word) {
  take_sign(word);
  return is_digits(word);
}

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

bool is_number(std::string_view word) { return !has(word, ',') && is_numeric_cell(word); }

bool is_numeric_cell(std::string_view cell) {
  bool has_comma = false;
  return parse_complex(cell, has_comma).has_value();
}

std::optional<Number> parse_number(std::string_view word) {
  bool has_comma = has(word, ',');
  if (has_comma) return std::nullopt;
  if (is_complex(word)) return parse_complex(word, has_comma);
  if (!is_whole(word)) return parse_real(word, has_comma);
  const std::optional<Integer> integer = parse_integer(word);
  if (!integer) return std::nullopt;
  if (integer->bits >= sign_bit && !integer->is_negative) return integer->bits;
  return static_cast<std::int64_t>(integer->bits);
}

void check_numbers(const Cells& cells, Values values) {
  for (const std::string_view cell : values) {
    if (!is_numeric_cell(cell)) refuse(cells, cell);
  }
}

Array parse_numbers(const Cells& cells, Values values, const Extents& shape, bool exact) {
  if (std::ranges::all_of(values, is_whole)) return parse_integers(cells, values, shape);

  bool has_comma = false;
  Array array =
      std::ranges::any_of(values, is_complex)
          ? parse_each<std::complex<double>>(cells, values, shape, parse_complex, has_comma)
          : parse_each<double>(
                cells, values, shape,
                [](std::string_view cell, bool& found) { return parse_real(cell, found); }, has_comma);
  if (has_comma || cells.has_semicolons()) check_decimal_marks(cells, values, has_comma);
  if (exact) check_not_rounded(cells, values);
  return array;
}

}  // namespace papilio::io
