// The first line that starts with a number gives the form of the rows. The lines above it are the header,
// apart from those that may be rows too.
#include "io/start.hpp"

#include <algorithm>

#include "io/columns.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

using Words = std::vector<std::string_view>;

/// Takes Excel's first line "sep=;", and gives the separator that it declares.
std::optional<char> take_declared_separator(std::string_view& text) {
  std::string_view rest = text;
  std::string_view line = take_line(rest);
  if (line.starts_with('"')) line = unquote(line);
  if (!line.starts_with("sep=") || line.size() < 5 || !is_empty_row(line.substr(5))) return std::nullopt;
  text = rest;
  return line[4];
}

/// Whether every row is one number if commas are decimal marks, and some have one.
bool is_decimal_column(std::string_view body) {
  if (!has(body, ',')) return false;
  bool has_commas = false;
  LineReader lines(body);
  for (std::string_view row; !(row = trim(lines.take_row())).empty();) {
    if (is_label(first_word(row))) continue;
    if (has(row, '.') || row.ends_with(',') || !is_numeric_cell(row)) return false;
    has_commas = has_commas || has(row, ',');
  }
  return has_commas;
}

class StartFinder {
 public:
  StartFinder(const TextFile& file, const ReadOptions& options) : file_(file), options_(options) {
    text_ = file.text();
    for (std::int64_t row = 0; row < options.table.skip_rows.value_or(0) && !text_.empty(); ++row) {
      take_line(text_);
    }
    start_.separator = take_declared_separator(text_);
    start_.has_semicolons = start_.separator == ';';
  }

  TableStart job() {
    scan(text_);
    return std::move(start_);
  }

  TableStart table() {
    const std::vector<ColumnRange>& columns = options_.table.columns;
    std::optional<NamedColumns> named;
    if (has_names(columns)) named = find_names(file_, text_, columns);
    if (named) {
      scan_below(*named);
    } else {
      const bool picks = !columns.empty() && !(options_.table.shares_columns && has_nothing_to_pick());
      if (picks && has_names(columns)) refuse_names(file_, columns);
      if (picks) start_.ranges = columns;
      scan(text_);
    }
    if (!start_.above.empty() || !start_.ranges.empty()) {
      settle_form();
      take_rows_above();
      if (start_.form.has_labels && !start_.form.picked.empty()) check_numbered_labels();
    }
    return std::move(start_);
  }

 private:
  [[nodiscard]] RowForm form_of(std::string_view line, char separator) const {
    const Width width = width_of(line, separator);
    return {separator, width, indices_in(start_.ranges, width), !starts_like_number(first_word(line))};
  }

  [[nodiscard]] bool has_picked_number(std::string_view line, char separator) const {
    const RowForm form = form_of(line, separator);
    return !form.picked.empty() && std::ranges::any_of(form.cells_read(line), is_numeric_cell);
  }

  /// Collects the lines above the first row. Where columns are picked, rows may start with labels instead.
  void scan(std::string_view text) {
    // More lines with a label and a number than any header has settings.
    constexpr std::size_t enough_labelled_rows = 256;
    std::size_t labelled_rows = 0;
    std::string_view labelled;
    start_.above.clear();
    for (LineReader lines(text); !lines.at_end() && labelled_rows < enough_labelled_rows;) {
      const Line whole = lines.take();
      const std::string_view line = without_padding(whole.text);
      if (is_empty_row(line) && !whole.comment.empty()) continue;
      if (!starts_with_hash(line) && starts_like_number(first_word(line))) {
        start_.row = line;
        return file_.check_encoding(file_.from(start_.row));
      }
      start_.above.push_back(line);
      if (start_.ranges.empty() || is_empty_row(line)) continue;
      if (starts_with_hash(line) && !is_error_value(first_word(line))) continue;
      if (has_picked_number(line, start_.separator_in(line))) {
        labelled = line;
        ++labelled_rows;
      }
    }
    if (labelled.empty()) refuse_words();

    start_.separator = start_.separator_in(labelled);
    const Width width = width_of(labelled, *start_.separator);
    const auto first = std::ranges::find_if(start_.above, [&](std::string_view line) {
      return (!starts_with_hash(line) || is_error_value(first_word(line))) &&
             width_of(line, *start_.separator).fits(width) && has_picked_number(line, *start_.separator);
    });
    start_.row = *first;
    start_.above.erase(first, start_.above.end());
    file_.check_encoding(file_.from(start_.row));
  }

  [[noreturn]] void refuse_words() const {
    file_.check_encoding(text_);
    const Words header = start_.header_lines();
    if (header.empty()) {
      const std::int64_t skipped = options_.table.skip_rows.value_or(0);
      fail(file_.name(), "the file holds no numbers{}",
           skipped > 0 ? fmt::format(" after --skip-rows {}", skipped) : "");
    }
    if (!start_.ranges.empty()) {
      fail(file_.place_of(header.back()),
           "{} has no number where --columns points, nor has any line above it", excerpt(header.back()));
    }
    fail(file_.place_of(header.front()), "{} does not start with a number, nor does any later line{}",
         excerpt(header.front()),
         std::ranges::any_of(words_of(header.back()), is_number) ? "; --columns picks the columns of numbers"
                                                                 : "");
  }

  void scan_below(const NamedColumns& named) {
    start_.ranges = named.ranges;
    start_.names_line = named.line;
    const char separator = start_.separator_in(start_.names_line);
    if (separator != ' ') start_.separator = separator;

    Words preamble;
    for (LineReader lines({text_.begin(), named.below.begin()}); !lines.at_end();) {
      const std::string_view line = without_padding(lines.take_row());
      if (line.empty()) break;
      const Words cells = cells_of(line, separator);
      if (line.data() != start_.names_line.data() && std::ranges::all_of(cells, is_numeric_cell) &&
          width_of(line, separator).fits(width_of(start_.names_line, separator))) {
        fail(file_.place_of(line),
             "this row stands above the names on line {}; if it is no part of the table, pass --skip-rows {}",
             file_.line_of(start_.names_line), file_.line_of(start_.names_line) - 1);
      }
      preamble.push_back(line);
    }
    scan(named.below);
    start_.settled_lines = preamble.size();
    start_.above.insert(start_.above.begin(), preamble.begin(), preamble.end());
  }

  /// For columns that may be meant for another file: whether this one is a plain kernel.
  bool has_nothing_to_pick() const {
    LineReader lines(text_);
    Words header;
    std::string_view row;
    while (!(row = lines.take_row()).empty() && !starts_like_number(first_word(row))) header.push_back(row);
    if (row.empty()) return false;
    const RowForm form = form_of(row, start_.separator_in(row));
    if (form.is_one_column() ||
        (!header.empty() && is_one_name(header.back()) && is_decimal_column(file_.from(row)))) {
      return true;
    }
    const auto belongs = [&](std::string_view line) {
      return names_columns(line, form) || may_be_row(line, form, false);
    };
    return std::ranges::none_of(header, belongs) &&
           (has_names(options_.table.columns) || lines.take_row().empty());
  }

  /// One name over rows such as 1,5 makes their commas decimal marks. Several words may also be a title.
  bool has_decimal_commas() const {
    const bool is_named = !start_.names_line.empty();
    const std::string_view name = is_named               ? start_.names_line
                                  : start_.above.empty() ? ""
                                                         : start_.above.back();
    if (start_.separator || is_empty_row(name) || starts_with_hash(name) || separator_of(name) != ' ')
      return false;
    if (std::ranges::any_of(start_.ranges, [](const ColumnRange& range) { return range.last > 1; }))
      return false;
    const auto has_two_names = [](std::string_view line) {
      const Words cells = cells_of(line, ',');
      return cells.size() == 2 && std::ranges::all_of(cells, is_label);
    };
    if (!is_named && std::ranges::any_of(start_.header_lines(), has_two_names)) return false;
    if (!is_decimal_column(file_.from(start_.row))) return false;
    if (!options_.field && (is_one_name(name) || is_named)) return true;
    fail(file_.place_of(name),
         "{} may name one column with decimal commas, or be a title over two columns; put it in quotes to "
         "mean "
         "a name, or pass --skip-rows {} --columns 1,2",
         excerpt(name), file_.line_of(name));
  }

  /// A label in the first row may hold a semicolon or a tab, which the next row then lacks.
  void settle_separator() {
    LineReader lines(file_.from(start_.row));
    lines.take();
    const std::string_view next = lines.take_row();
    const char own = separator_of(start_.row);
    const char other = separator_of(next);
    const bool is_in_label = own != other && other != ' ' && !has(next, own) &&
                             width_of(start_.row, other).fits(width_of(next, other));
    start_.separator = is_in_label ? other : own;
  }

  void settle_form() {
    if (has_decimal_commas()) {
      start_.separator = ';';
      options_.notify(
          fmt::format("{}: the header names one column, so its commas are decimal marks", file_.name()));
    }
    if (!start_.ranges.empty() && !start_.separator) settle_separator();
    start_.form = form_of(start_.row, start_.separator_in(start_.row));
  }

  /// Moves the start of the table up over the lines that may be rows.
  void take_rows_above() {
    const RowForm& form = start_.form;
    const std::string_view first_found = start_.row;
    std::string_view next_above;
    bool is_set_off = false;
    for (std::size_t index = start_.above.size(); index-- > start_.settled_lines;) {
      const std::string_view line = start_.above[index];
      if (is_empty_row(line)) {
        is_set_off = true;
        continue;
      }
      if (starts_with_hash(line)) {
        // Above the numbers, "#volts" is a comment even over one column, unless that has a name already.
        const std::string_view word = first_word(line);
        const bool is_error = is_error_value(word) || is_in_capitals(word) || is_under_names(index);
        if (is_set_off || !is_error || !is_row_with_hash(line, form)) continue;
      } else if (!is_picked_row(line) && (is_set_off || !may_be_row(line, form, is_under_names(index)))) {
        break;
      }
      if (next_above.empty()) next_above = line;
      start_.row = line;
      start_.above.resize(index);
      is_set_off = false;
    }
    if (!next_above.empty() && is_picked_row(next_above) && !is_under_names(start_.above.size()) &&
        !options_.table.skip_rows) {
      check_same_kinds(next_above, first_found);
    }
  }

  /// Among rows that start with labels, "#2,1.5" is not a row of numbers that was commented out.
  void check_numbered_labels() const {
    if (!has(text_, '#')) return;
    for (LineReader lines(text_); !lines.at_end();) {
      const auto [line, comment] = lines.take();
      if (comment.size() > 1 && is_digits(comment.substr(1, 1)) && is_empty_row(line) &&
          is_picked_row(comment))
        refuse_comment_or_row(file_, comment);
    }
  }

  [[nodiscard]] bool is_picked_row(std::string_view line) const {
    const RowForm& form = start_.form;
    return !form.picked.empty() && width_of(line, form.separator).fits(form.width) &&
           std::ranges::all_of(form.cells_read(line), is_numeric_cell);
  }

  [[nodiscard]] bool is_under_names(std::size_t index) const {
    if (!start_.names_line.empty()) return true;
    if (index == 0) return false;
    const std::string_view line = start_.above[index - 1];
    return !is_empty_row(line) && !starts_with_hash(line) && names_columns(line, start_.form) &&
           std::ranges::none_of(cells_of(line, start_.form.separator), is_numeric_cell);
  }

  /// "nm,400,500" over "1.5,2,3" has numbers in the columns that are picked, and may still be a header.
  void check_same_kinds(std::string_view line, std::string_view row) const {
    const Words upper = cells_of(line, start_.form.separator);
    const Words lower = cells_of(row, start_.form.separator);
    for (std::size_t column = 0; column < std::min(upper.size(), lower.size()); ++column) {
      if (is_label(upper[column]) && is_numeric_cell(lower[column]))
        refuse_header_or_row(file_, line, start_.row, "");
    }
  }

  const TextFile& file_;
  const ReadOptions& options_;
  /// The file below the lines that the options skip.
  std::string_view text_;
  TableStart start_;
};

}  // namespace

std::vector<std::string_view> TableStart::header_lines() const {
  Words lines;
  std::ranges::copy_if(above, std::back_inserter(lines),
                       [](std::string_view line) { return !is_empty_row(line) && !starts_with_hash(line); });
  return lines;
}

TableStart find_table_start(const TextFile& file, const ReadOptions& options) {
  return StartFinder(file, options).table();
}

TableStart find_job_start(const TextFile& file, const ReadOptions& options) {
  return StartFinder(file, options).job();
}

void refuse_comment_or_row(const TextFile& file, std::string_view line) {
  fail(file.place_of(line),
       "{} may be a comment or a row; put a space after the # to mean a comment, or remove the #",
       excerpt(line));
}

void refuse_header_or_row(const TextFile& file, std::string_view line, std::string_view first_row,
                          std::string_view reason) {
  fail(file.place_of(line),
       "{} may be a header{} or a row; pass --skip-rows {} to skip it, or --skip-rows {} to read it",
       excerpt(line), reason, file.line_of(line), file.line_of(first_row) - 1);
}

}  // namespace papilio::io
