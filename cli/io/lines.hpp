// The lines of a text file, their comments, and the cells of one line.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/file.hpp"

namespace papilio::io {

/// Lines and cells are views of the file's bytes, so each knows its line.
class TextFile {
 public:
  explicit TextFile(InputFile file) : file_(std::move(file)) {}

  [[nodiscard]] const std::string& name() const noexcept { return file_.name; }
  /// Without the end-of-file mark of DOS.
  [[nodiscard]] std::string_view text() const noexcept;
  /// The text from this part of it on.
  [[nodiscard]] std::string_view from(std::string_view part) const { return {part.begin(), text().end()}; }
  /// Counts from 1. It searches the file, so it is for messages.
  [[nodiscard]] std::size_t line_of(std::string_view part) const;
  /// "FILE, line N".
  [[nodiscard]] std::string place_of(std::string_view part) const;
  /// Refuses zero bytes in this part of the file.
  void check_encoding(std::string_view part) const;

 private:
  InputFile file_;
};

inline bool has(std::string_view text, char letter) { return text.find(letter) != std::string_view::npos; }
inline bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Removes spaces, tabs and no-break spaces at both ends.
std::string_view trim(std::string_view text);
/// Removes the zero bytes with which instruments pad the lines of a header, or the header as a whole.
std::string_view without_padding(std::string_view line);
std::string_view unquote(std::string_view cell);
/// Words end at blanks, commas, semicolons and quotes.
std::string_view first_word(std::string_view text);
std::vector<std::string_view> words_of(std::string_view text);

/// Whether the line is blank, or holds separators alone, as a spreadsheet saves an empty row.
bool is_empty_row(std::string_view line);
/// Whether its first word starts with #.
bool starts_with_hash(std::string_view line);

/// Takes a line that ends in LF, CR LF or CR.
std::string_view take_line(std::string_view& text);

struct Line {
  /// Up to the comment.
  std::string_view text;
  /// From its #, or empty.
  std::string_view comment;
};

/// Takes lines from a text, and parts them from their comments. A quoted cell may go on over line ends.
///
/// A line that starts with # and a letter, or with several #, keeps that in its text. Only the table's form
/// tells whether it is a comment, or a row with a cell such as #N/A.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const noexcept { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const noexcept { return rest_; }
  Line take();
  /// The text of the next line that is not empty and does not start with #; or at the end, none.
  std::string_view take_row();

 private:
  Line part_from_comment(std::string_view line);
  bool is_frame(std::string_view line);

  std::string_view rest_;
  /// The line of # that opened a framed comment, until another closes it.
  std::string_view frame_;
};

/// The length of the quoted text at the start, with both quotes; or 0 if it is not closed.
std::size_t quoted_length(std::string_view text);

/// Calls `visit` with each cell, trimmed but with its quotes. A space stands for any run of blanks.
template <class Visit>
void split(std::string_view line, char separator, const Visit& visit) {
  const char* const end = line.end();
  for (const char* next = line.begin();; ++next) {
    while (next != end && is_blank(*next) && (separator == ' ' || *next != separator)) ++next;
    const char* const start = next;
    if (next != end && *next == '"') next += quoted_length({next, end});
    next = separator == ' ' ? std::find_if(next, end, [](char letter) { return is_blank(letter); })
                            : std::find(next, end, separator);
    const std::string_view cell = trim({start, next});
    if (separator != ' ' || !cell.empty()) visit(cell);
    if (next == end) return;
  }
}

/// Without their quotes.
std::vector<std::string_view> cells_of(std::string_view line, char separator);

/// The separator that a line shows by itself: a tab between two cells, or else a semicolon, a comma, a space.
char separator_of(std::string_view line);

/// Whether blanks stand between two numbers at the start of the cell.
bool is_two_numbers(std::string_view cell);

/// Where the cells of a line lie. For ",1,2,," these are 1, 3 and 5.
struct Width {
  /// The empty cells before the first value.
  std::size_t indent = 0;
  /// The cells up to the last value.
  std::size_t filled = 0;
  std::size_t total = 0;

  void add(std::string_view cell) {
    if (!cell.empty() && filled == 0) indent = total;
    ++total;
    if (!cell.empty()) filled = total;
  }
  [[nodiscard]] std::size_t values() const { return filled - indent; }
  /// Whether two lines have the same columns, apart from empty cells at their ends.
  [[nodiscard]] bool fits(const Width& other) const {
    return std::max(filled, other.filled) <= std::min(total, other.total);
  }
};

Width width_of(std::string_view line, char separator);
Width width_of(const std::vector<std::string_view>& cells);

}  // namespace papilio::io
