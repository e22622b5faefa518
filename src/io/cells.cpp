// The lines, comments, header and separators of a text file.
#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "io/numbers.hpp"

namespace papilio::io {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view punctuation = " \t,;\"";

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

std::string_view trim(std::string_view text) {
  for (std::size_t before = npos; before != text.size();) {
    before = text.size();
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::string_view unquote(std::string_view cell) {
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

std::string_view first_word(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(punctuation), text.size()));
  return trim(text.substr(0, text.find_first_of(punctuation)));
}

/// Whether a word that starts with # is a failed cell, such as #N/A, #DIV/0! or the end of 1.#INF.
/// Taking it for a comment would drop a value.
bool is_failed_cell(std::string_view word) {
  constexpr std::array<std::string_view, 8> plain = {"#N/A", "#NV",  "#N/D",  "#N/B",
                                                     "#INF", "#IND", "#QNAN", "#SNAN"};
  while (word.ends_with('0')) word.remove_suffix(1);
  if (std::ranges::find(plain, word) != plain.end()) return true;
  return word.size() > 3 && (word.back() == '!' || word.back() == '?') &&
         std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
}

/// Takes a line that ends in LF, CR LF or CR, and gives it without its comment.
std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);

  // Files that were joined have a mark at each joint.
  while (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  const std::size_t hash = line.find('#');
  if (hash == npos || is_failed_cell(first_word(line.substr(hash)))) return line;
  // A spreadsheet quotes a comment that holds its separator.
  return line.substr(0, hash == 1 && line.front() == '"' ? 0 : hash);
}

/// A spreadsheet saves an empty row as its separators alone.
bool is_empty_row(std::string_view line) {
  for (line = trim(line); line.starts_with(',') || line.starts_with(';');) line = trim(line.substr(1));
  return line.empty();
}

bool is_missing_value(std::string_view word) {
  constexpr std::array<std::string_view, 9> marks = {"-",    "?",    "NA",   "N/A", "n/a",
                                                     "null", "NULL", "None", "<NA>"};
  return std::ranges::find(marks, word) != marks.end();
}

/// For a byte of UTF-8. Symbols and full-width digits start with C2, E2 and EF, and go on below C2.
bool is_letter(unsigned char byte) {
  return std::isalpha(byte) != 0 || (byte > 0xC2 && byte != 0xE2 && byte != 0xEF);
}

/// A damaged or missing first value counts as data too, so that its row is refused and not dropped.
bool starts_with_number(std::string_view line) {
  std::string_view word = first_word(line);
  while (is_missing_value(word)) word = first_word({word.end(), line.end()});
  if (word.empty() || word.starts_with('#') || is_number(word)) return true;
  std::size_t digit = word.find_first_of("0123456789");
  for (const std::string_view wide :
       {"\uFF10", "\uFF11", "\uFF12", "\uFF13", "\uFF14", "\uFF15", "\uFF16", "\uFF17", "\uFF18", "\uFF19"}) {
    digit = std::min(digit, word.find(wide));
  }
  return digit != npos && std::ranges::none_of(word.substr(0, digit), is_letter);
}

char separator_of(std::string_view line, bool has_semicolons) {
  if (has(line, ';')) return ';';
  if (!has_semicolons && has(line, ',')) return ',';
  // With spaces among them, tabs only align; alone, each ends a cell.
  return has(line, '\t') && !has(trim(line), ' ') ? '\t' : ' ';
}

/// Calls `visit` with each cell, trimmed but with its quotes.
template <class Visit>
void split(std::string_view line, char separator, const Visit& visit) {
  std::size_t start = 0;
  bool in_quotes = false;
  for (std::size_t end = 0; end <= line.size(); ++end) {
    if (end < line.size()) {
      if (line[end] == '"') in_quotes = !in_quotes;
      if (in_quotes || (separator == ' ' ? !is_blank(line[end]) : line[end] != separator)) continue;
    }
    const std::string_view cell = trim(line.substr(start, end - start));
    if (separator != ' ' || !cell.empty()) visit(cell);
    start = end + 1;
  }
}

bool is_two_numbers(std::string_view cell) {
  const auto* blank = std::ranges::find_if(cell, is_blank);
  return blank != cell.end() && is_number({cell.begin(), blank}) &&
         is_number(first_word({blank, cell.end()}));
}

/// The empty cells at the start of a line.
std::size_t indent_of(std::string_view line) {
  std::size_t indent = 0;
  bool started = false;
  split(line, separator_of(line, false), [&](std::string_view cell) {
    started = started || !unquote(cell).empty();
    indent += started ? 0 : 1;
  });
  return indent;
}

/// Whether `line` is a word and then a row as wide as `next`. One number after a word is a title: Run 7.
bool is_row_after_word(std::string_view line, std::string_view next) {
  const auto numbers_in = [](std::string_view row) {
    std::size_t count = 0;
    bool has_words = false;
    split(row, separator_of(row, false), [&](std::string_view cell) {
      count += cell.empty() ? 0 : 1;
      has_words = has_words || !starts_with_number(cell);
    });
    return has_words ? 0 : count;
  };
  const std::size_t count = numbers_in({first_word(line).end(), line.end()});
  return count > 1 && count == numbers_in(next);
}

}  // namespace

Cells::Cells(const std::string& path, const ReadOptions& options)
    : file_(open_input(path, options.scratch_folder)), scratch_(options.scratch_folder) {
  check_encoding();
  std::string_view text = file_.bytes;
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // The end-of-file mark of DOS.
  skip_header(text, options);

  if (has(text, ';')) {
    for (std::string_view rest = text; !rest.empty() && !has_semicolons_;) {
      has_semicolons_ = has(take_line(rest), ';');
    }
  }
  while (!text.empty()) {
    if (const std::string_view line = take_line(text); !is_empty_row(line)) add_row(line);
  }
}

void Cells::check_encoding() const {
  if (has(file_.bytes, '\0')) {
    fail(name(), "not UTF-8 text: it holds zero bytes, as UTF-16 and binary files do; save it as UTF-8");
  }
}

/// Leaves `text` at the first line of numbers.
void Cells::skip_header(std::string_view& text, const ReadOptions& options) const {
  for (std::int64_t row = 0; row < options.table.skip_rows && !text.empty(); ++row) take_line(text);

  std::vector<std::string_view> header;
  std::string_view line;
  for (std::string_view rest = text;; text = rest) {
    if (rest.empty()) {
      if (!header.empty()) {
        fail(place_of(header.front()), "{} does not start with a number, nor does any later line",
             excerpt(header.front()));
      }
      fail(name(), "the file holds no numbers{}",
           options.table.skip_rows > 0 ? fmt::format(" after --skip-rows {}", options.table.skip_rows) : "");
    }
    line = take_line(rest);
    if (is_empty_row(line)) continue;
    if (starts_with_number(line)) break;
    header.push_back(line);
  }
  if (header.empty()) return;

  // This is how pandas and R save row numbers.
  if (indent_of(header.back()) == 1 && indent_of(line) == 0 &&
      separator_of(header.back(), false) == separator_of(line, false)) {
    fail(place_of(header.back()),
         "the first column has no name, so it may hold row numbers; save the table without them, or pass "
         "--skip-rows {} to take it as data",
         line_of(header.back()));
  }
  if (is_row_after_word(header.back(), line)) {
    fail(place_of(header.back()),
         "{} stands before a whole row of numbers; remove it, or pass --skip-rows {} if the line is a header",
         excerpt(first_word(header.back())), line_of(header.back()));
  }
  options.notify(fmt::format("{}: skipped the header {}{}", place_of(header.front()), excerpt(header.front()),
                             header.size() > 1 ? " and " + counted(header.size() - 1, "more line") : ""));
}

void Cells::add_row(std::string_view line) {
  Row& row = rows_.emplace_back(Row{.separator = separator_of(line, has_semicolons_)});
  std::size_t column = 0;
  split(line, row.separator, [&](std::string_view cell) {
    ++column;
    if (cell.empty()) {
      if (row.size == 0) ++row.indent;
      return;
    }
    const std::size_t expected = row.indent + row.size + 1;
    if (column != expected) {
      fail(place_of(line), "cell {} is empty; write a number there, or nan", expected);
    }
    if (row.separator == ',' && is_two_numbers(cell)) {
      fail(place_of(line),
           "{} has both commas and blanks between its numbers; use one separator, semicolons if there are "
           "decimal commas, and do not group thousands",
           excerpt(line));
    }
    cells_.push_back(unquote(cell));
    ++row.size;
  });
}

std::size_t Cells::line_of(std::string_view cell) const {
  std::size_t line = 0;
  for (std::string_view rest = file_.bytes; !rest.empty() && rest.data() <= cell.data(); ++line)
    take_line(rest);
  return line;
}

std::string Cells::place_of(std::string_view cell) const {
  return fmt::format("{}, line {}", name(), line_of(cell));
}

std::string Cells::header_advice(std::string_view cell) const {
  const std::size_t line = line_of(cell);
  if (rows_.size() < 2 || line != line_of(cells_.front())) return "";
  return fmt::format("; if line {0} is a header, pass --skip-rows {0}", line);
}

}  // namespace papilio::io
