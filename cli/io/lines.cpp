// Line ends, comments, quotes and separators.
#include "io/lines.hpp"

#include <cctype>

#include "io/numbers.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";

bool ends_word(char letter) { return is_blank(letter) || letter == ',' || letter == ';' || letter == '"'; }

std::string_view last_word(std::string_view text) {
  text = trim(text);
  return {std::find_if(text.rbegin(), text.rend(), ends_word).base(), text.end()};
}

/// Whether `text`, which starts with #, is a comment whatever the table's form. "# note" always is. So are
/// "#1.5,2" and "#-----" as a line, and "#note" after a number. 1.#INF and "Run #3" are cells.
bool is_comment(std::string_view before, std::string_view text) {
  if (text == "#" || text.starts_with("# ")) return true;
  const std::string_view after = text.substr(std::min(text.find_first_not_of('#'), text.size()));
  if (after.empty()) return false;
  const bool opens_line = trim(before).empty();
  const std::string_view word = first_word(after);
  if (ends_word(after.front())) {
    return !opens_line && after.front() == ' ' && is_label(word);
  }
  const auto first = static_cast<unsigned char>(after.front());
  const bool is_no_name = first < 0x80 && std::isalpha(first) == 0;
  if (opens_line) return is_no_name;
  return (is_no_name || (has_lower_case(word) && !is_error_value(first_word(text)))) &&
         is_number(last_word(before));
}

/// Whether `separator` stands in the line outside quoted cells, at a place that `counts`.
template <class Counts>
bool has_unquoted(std::string_view line, char separator, const Counts& counts) {
  if (!has(line, separator)) return false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == separator && counts(at)) return true;
    if (line[at] == '"' && (at == 0 || ends_word(line[at - 1]))) {
      at += std::max<std::size_t>(quoted_length(line.substr(at)), 1) - 1;
    }
  }
  return false;
}

}  // namespace

std::string_view TextFile::text() const noexcept {
  return file_.bytes.substr(0, file_.bytes.size() - (file_.bytes.ends_with('\x1A') ? 1 : 0));
}

std::size_t TextFile::line_of(std::string_view part) const {
  std::size_t line = 0;
  for (std::string_view rest = file_.bytes; !rest.empty() && rest.data() <= part.data(); ++line) {
    take_line(rest);
  }
  return line;
}

std::string TextFile::place_of(std::string_view part) const {
  return fmt::format("{}, line {}", name(), line_of(part));
}

void TextFile::check_encoding(std::string_view part) const {
  if (const std::size_t zero = part.find('\0'); zero != npos) {
    fail(place_of(part.substr(zero)),
         "not UTF-8 text: it holds zero bytes, as UTF-16 and binary files do; save it as UTF-8");
  }
}

std::string_view trim(std::string_view text) {
  const auto is_printable = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  if (text.empty() || (is_printable(text.front()) && is_printable(text.back()))) return text;
  for (std::size_t before = npos; before != text.size();) {
    before = text.size();
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::string_view without_padding(std::string_view line) {
  while (line.starts_with('\0')) line.remove_prefix(1);
  while (line.ends_with('\0')) line.remove_suffix(1);
  return line;
}

std::string_view unquote(std::string_view cell) {
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

std::string_view first_word(std::string_view text) {
  const char* const start = std::ranges::find_if_not(text, ends_word);
  return trim({start, std::find_if(start, text.end(), ends_word)});
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = std::find_if_not(next, text.end(), ends_word);
    next = std::find_if(start, text.end(), ends_word);
    if (const std::string_view word = trim({start, next}); !word.empty()) words.push_back(word);
  }
  return words;
}

bool is_empty_row(std::string_view line) {
  for (line = trim(line); line.starts_with(',') || line.starts_with(';');) line = trim(line.substr(1));
  return line.empty();
}

bool starts_with_hash(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') || line.starts_with("\"#");
}

std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  // Files that were joined have a mark at each joint.
  while (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

Line LineReader::take() {
  const std::string_view line = take_line(rest_);
  // CR CR LF is one line end, which Windows makes of a CR LF that a program writes as text.
  if (rest_.starts_with("\r\n") && *(rest_.begin() - 1) == '\r') rest_.remove_prefix(2);
  if (!has(line, '#') && !has(line, '"')) return {line, {}};
  return is_frame(trim(line)) ? Line{line.substr(0, 0), line} : part_from_comment(line);
}

std::string_view LineReader::take_row() {
  while (!at_end()) {
    const std::string_view line = take().text;
    if (!is_empty_row(line) && !starts_with_hash(line)) return line;
  }
  return {};
}

/// A line of # alone is a spreadsheet's overflowing cell, unless it is the top or the bottom of a comment.
bool LineReader::is_frame(std::string_view line) {
  if (line.size() < 2 || line.find_first_not_of('#') != npos) return false;
  const bool closes = std::exchange(frame_, {}) == line;
  if (!closes && rest_.starts_with("# ")) {
    std::string_view below = rest_;
    while (below.starts_with('#') && !below.starts_with("##")) take_line(below);
    if (trim(take_line(below)) == line) frame_ = line;
    return true;
  }
  return closes;
}

Line LineReader::part_from_comment(std::string_view line) {
  // A spreadsheet quotes a comment that holds its separator.
  if (line.starts_with("\"#") && is_comment({}, line.substr(1))) return {line.substr(0, 0), line.substr(1)};

  for (std::size_t at = 0, last_hash = 0; at < line.size(); ++at) {
    if (line[at] == '#') {
      const std::string_view before = line.substr(last_hash, at - last_hash);
      if (is_comment(before, line.substr(at))) return {line.substr(0, at), line.substr(at)};
      last_hash = at;
      while (at + 1 < line.size() && !ends_word(line[at + 1])) ++at;
    }
    // A quote inside a cell, or alone at the end of a line, is a mark for inches or ditto.
    if (line[at] != '"' || (at > 0 && !ends_word(line[at - 1])) || at + 1 == line.size()) continue;
    const std::string_view from_quote(line.begin() + at, rest_.end());
    const std::size_t length = quoted_length(from_quote);
    if (at + length > line.size()) {
      const std::string_view after = from_quote.substr(length);
      if (!after.empty() && !has(",;\t\r\n", after.front())) continue;
      rest_ = after;
      line = {line.begin(), take_line(rest_).end()};
    }
    if (length > 0) at += length - 1;
  }
  return {line, {}};
}

std::size_t quoted_length(std::string_view text) {
  // Two quotes in a row stand for one.
  for (std::size_t at = text.find('"', 1); at != npos; at = text.find('"', at + 2)) {
    if (at + 1 == text.size() || text[at + 1] != '"') return at + 1;
  }
  return 0;
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  split(line, separator, [&](std::string_view cell) { cells.push_back(unquote(cell)); });
  return cells;
}

char separator_of(std::string_view line) {
  // A tab after a comma or a semicolon only aligns, and so does one among spaces that separate numbers.
  const std::string_view inner = trim(line);
  const auto is_between_cells = [&](std::size_t at) {
    const bool is_first_of_run = inner[inner.find_last_not_of(' ', at - 1)] != '\t';
    return is_first_of_run && !has(",;", trim(inner.substr(0, at)).back()) &&
           !has(",;", trim(inner.substr(at)).front());
  };
  if (has_unquoted(inner, '\t', is_between_cells)) {
    bool has_spaced_numbers = false;
    if (has(inner, ' ')) {
      split(inner, '\t', [&](std::string_view cell) { has_spaced_numbers |= is_two_numbers(cell); });
    }
    return has_spaced_numbers ? ' ' : '\t';
  }
  for (const char separator : {';', ','}) {
    if (has_unquoted(inner, separator, [](std::size_t /*at*/) { return true; })) return separator;
  }
  return has(line, '\t') && !has(inner, ' ') ? '\t' : ' ';
}

bool is_two_numbers(std::string_view cell) {
  const auto* blank = std::ranges::find_if(cell, [](char letter) { return is_blank(letter); });
  return blank != cell.end() && is_number({cell.begin(), blank}) &&
         is_number(first_word({blank, cell.end()})) && !is_number(cell);
}

Width width_of(std::string_view line, char separator) {
  Width width;
  split(line, separator, [&](std::string_view cell) { width.add(unquote(cell)); });
  return width;
}

Width width_of(const std::vector<std::string_view>& cells) {
  Width width;
  for (const std::string_view cell : cells) width.add(cell);
  return width;
}

}  // namespace papilio::io
