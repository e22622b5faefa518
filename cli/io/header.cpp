// A header names as many columns as the rows have. Any other line above them is a title or a setting.
#include "io/header.hpp"

#include <algorithm>

#include "io/columns.hpp"
#include "io/numbers.hpp"
#include "io/start.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

using Words = std::vector<std::string_view>;

/// Whether the cells count up from `first`.
bool counts_from(std::size_t first, const Words& cells) {
  return std::ranges::all_of(cells, [&](std::string_view cell) { return cell == std::to_string(first++); });
}

class HeaderCheck {
 public:
  HeaderCheck(const TextFile& file, const TableOptions& options, TableStart& start)
      : file_(file), options_(options), start_(start) {}

  /// Settles the columns to read, and gives their names if they have any.
  std::vector<std::string> run() {
    if (!start_.above.empty() || !start_.ranges.empty()) check_header();
    if (start_.names_line.empty() && !options_.skip_rows) check_first_row();
    return std::move(names_);
  }

 private:
  /// pandas writes 0,1,2 over columns that have no names. Over fractions, or after an empty corner, it shows.
  void check_first_row() const {
    const std::string_view first = first_word(start_.row);
    if (first != "0" || first_word({first.end(), start_.row.end()}) != "1") return;
    LineReader lines(file_.from(start_.row));
    lines.take();
    const std::string_view next = lines.take_row();
    if (next.empty() || !counts_from(0, words_of(start_.row))) return;
    const char separator = start_.separator_in(start_.row);
    const Words cells = cells_of(next, separator);
    const bool has_corner = width_of(start_.row, separator).indent > width_of(next, separator).indent;
    const auto fractions =
        std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty() && !is_whole(cell); });
    // pandas seldom writes blanks, so there it takes a whole row of fractions.
    if (has_corner || fractions >= (separator == ' ' ? std::ssize(cells) : 1)) {
      refuse_header_or_row(file_, start_.row, start_.row, " that numbers the columns,");
    }
  }

  void check_header() {
    RowForm& form = start_.form;
    const Words header = start_.header_lines();
    if (!start_.names_line.empty()) {
      check_named_width();
    } else if (!header.empty()) {
      // Names stand above their units.
      for (std::size_t index = header.size(); index-- > 0;) {
        if (names_columns(header[index], form)) {
          start_.names_line = header[index];
        } else if (!start_.names_line.empty()) {
          break;
        }
      }
      check_row_names(header.back());
      if (start_.names_line.empty() || form.is_one_column()) check_title(header.back());
    }
    if (!start_.names_line.empty() && !form.is_one_column()) {
      for (auto line = start_.above.rbegin(); line != start_.above.rend() && is_empty_row(*line); ++line) {
        if (!has(*line, form.separator) || form.separator == ' ') continue;
        fail(file_.place_of(*line),
             "the row is empty; write nan for its values, or pass --skip-rows {} if it is part of the header",
             file_.line_of(*line));
      }
    }
    settle_columns();
  }

  [[noreturn]] void refuse_width(std::string_view line, std::size_t names, std::string_view advice) const {
    fail(file_.place_of(line), "the header names {}, but line {} has {}; {}", counted(names, "column"),
         file_.line_of(start_.row), counted(start_.form.width.filled, "cell"), advice);
  }

  /// Names pick the right cells only if there is one for each. Rows that end in a separator may stop early.
  void check_named_width() const {
    const RowForm& form = start_.form;
    if (names_columns(start_.names_line, form)) return;
    const Width names = width_of(names_in(start_.names_line, start_.separator_in(start_.names_line)));
    if (names.fits(form.width) || (names.filled > form.width.filled && form.width.total > form.width.filled))
      return;
    refuse_width(
        start_.names_line, names.filled,
        fmt::format("pass --skip-rows {}, and give --columns numbers", file_.line_of(start_.row) - 1));
  }

  /// pandas and R save row numbers in a first column that has no name, and R leaves out its cell too.
  void check_row_names(std::string_view line) {
    const RowForm& form = start_.form;
    if (form.width.indent > 0 || form.is_one_column()) return;
    const char separator = separator_of(line);
    const Width width = width_of(line, separator);
    if (width.indent == 1 && separator == form.separator) {
      if (!start_.names_line.empty() && width_of(start_.names_line, separator).indent == 0) return;
      has_row_names_ = true;
    } else if (start_.names_line.empty() && !is_empty_row(start_.above.back()) &&
               names_in(line, separator).size() + 1 == form.width.filled) {
      Words starts;
      LineReader lines(file_.from(start_.row));
      for (std::string_view row; starts.size() < 3 && !(row = lines.take_row()).empty();) {
        starts.push_back(first_word(row));
      }
      has_row_names_ = (trim(line).starts_with('"') && trim(start_.row).starts_with('"')) ||
                       (starts.size() > 1 && (counts_from(0, starts) || counts_from(1, starts)));
    }
    if (has_row_names_ && start_.ranges.empty()) {
      fail(file_.place_of(line),
           "the first column has no name, so it may hold row numbers; pass --columns 2- to leave it out, or "
           "--skip-rows {} to take it as data",
           file_.line_of(line));
    }
  }

  /// A last line that does not name the columns is a title or a setting, unless it is a list of names.
  void check_title(std::string_view line) const {
    if (has_row_names_) return;
    const RowForm& form = start_.form;
    const std::string skip =
        fmt::format("if the line is no header, pass --skip-rows {}", file_.line_of(line));
    if (form.separator == ' ' && is_one_name(line) && is_grouped_by_spaces(trim(start_.row))) {
      refuse_width(line, 1, "thousands must not be grouped; " + skip);
    }
    const char separator = separator_of(line);
    const Width width = width_of(line, separator);
    // In a sentence, a space follows each comma.
    const bool is_sentence =
        std::ranges::adjacent_find(
            line, [&](char mark, char next) { return mark == separator && next != ' '; }) == line.end() &&
        (form.separator != separator || !has(trim(start_.row), ' '));
    if (separator == ' ' || is_sentence || width.values() < 2 || width.fits(form.width)) return;
    if (std::ranges::any_of(cells_of(line, separator), starts_like_number)) return;
    refuse_width(line, width.filled, skip);
  }

  void settle_columns() {
    RowForm& form = start_.form;
    Words names;
    if (!start_.names_line.empty()) {
      names = form.is_one_column() && form.width.total == 1
                  ? Words{unquote(trim(start_.names_line))}
                  : names_in(start_.names_line, separator_of(start_.names_line));
      const Width width = width_of(names);
      if (width.fits(form.width) && width.filled > form.width.filled) {
        if (form.picked.empty()) {
          fail(file_.place_of(start_.row),
               "cell {} is empty; write a number there, or nan, or pick other columns with --columns",
               form.width.filled + 1);
        }
        form.width.filled = width.filled;
      }
    }
    for (const ColumnRange& range : start_.ranges) {
      const bool is_open = range.last == ColumnRange::open_end;
      if (is_open ? range.first > form.width.filled : range.last > form.width.total) {
        fail(file_.place_of(start_.row), "--columns asks for column {}, but this row has {}{}",
             is_open ? range.first : range.last, counted(form.width.filled, "cell"),
             options_.shares_columns
                 ? "; give --columns twice to pick from each input apart"
                 : fmt::format("; if it is a header, pass --skip-rows {}", file_.line_of(start_.row)));
      }
    }
    form.picked = indices_in(start_.ranges, form.width);
    // A later row must not bring a column that an open range would have picked.
    const auto is_open = [](const ColumnRange& range) { return range.last == ColumnRange::open_end; };
    if (std::ranges::any_of(start_.ranges, is_open))
      form.width.total = std::max(form.width.filled, std::ranges::max(form.picked) + 1);

    if (names.empty()) return;
    names.resize(std::max(names.size(), form.width.total));
    if (form.picked.empty())
      names_.assign(names.data() + form.width.indent, names.data() + form.width.filled);
    for (const std::size_t column : form.picked) names_.emplace_back(names[column]);
  }

  const TextFile& file_;
  const TableOptions& options_;
  TableStart& start_;
  bool has_row_names_ = false;
  std::vector<std::string> names_;
};

Table table_at(const TextFile& file, const TableStart& start, const Notify& notify) {
  // The user who picks a column by its name knows of that line.
  const Words header = start.header_lines();
  if (header.size() > std::min<std::size_t>(start.settled_lines, 1)) {
    notify(fmt::format("{}: skipped the header {}{}", file.place_of(header.front()), excerpt(header.front()),
                       header.size() > 1 ? " and " + counted(header.size() - 1, "more line") : ""));
  }
  Table table{.body = file.from(start.row),
              .form = start.form,
              .has_one_separator = start.separator.has_value(),
              .has_semicolons = start.has_semicolons,
              .names = {}};
  if (start.separator) table.form.separator = *start.separator;
  return table;
}

}  // namespace

Table find_table(const TextFile& file, const ReadOptions& options) {
  TableStart start = find_table_start(file, options);
  std::vector<std::string> names = HeaderCheck(file, options.table, start).run();
  Table table = table_at(file, start, options.notify);
  table.names = std::move(names);
  return table;
}

Table find_job(const TextFile& file, const ReadOptions& options) {
  return table_at(file, find_job_start(file, options), options.notify);
}

}  // namespace papilio::io
