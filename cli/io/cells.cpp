// The rows of a table or a job file, below the header.
#include "io/cells.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "io/columns.hpp"
#include "io/numbers.hpp"
#include "io/residues.hpp"
#include "io/start.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

/// A quick test that spares most rows the others.
bool opens_number(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  return !text.empty() && ((text.front() >= '0' && text.front() <= '9') || text.front() == '-');
}

}  // namespace

Cells::Cells(const std::string& path, const ReadOptions& options, Kind kind)
    : TextFile(open_input(path, options.scratch_folder)),
      kind_(kind),
      scratch_(options.scratch_folder),
      table_(kind == Kind::job ? find_job(*this, options) : find_table(*this, options)),
      has_integers_(options.field.has_value()),
      has_tabs_(has(table_.body, '\t')),
      first_row_(LineReader(table_.body).take().text) {
  find_separators();
  if (kind == Kind::job) {
    read_job();
  } else {
    read_table(options);
  }
}

Extents Cells::shape() const {
  return {static_cast<std::int64_t>(rows_), static_cast<std::int64_t>(cells_.size() / rows_)};
}

TableInfo Cells::info() const {
  return {.names = table_.names,
          .comment_names = names_in_comment({text().begin(), table_.body.begin()}, first_row_),
          .is_picked = !table_.form.picked.empty(),
          .may_have_decimal_commas =
              decimal_rows_ == rows_ && table_.names.empty() && !has_integers_ && !table_.has_one_separator};
}

/// If any row has semicolons, or tabs beside its commas, then commas are decimal marks in all.
void Cells::find_separators() {
  const std::string_view body = table_.body;
  if (table_.has_one_separator) {
    table_.has_semicolons |= table_.form.separator == ';' && has(first_row_, ';');
    return;
  }
  if (!has(body, ';') && !(has_tabs_ && has(body, ','))) return;
  for (LineReader lines(body); !lines.at_end() && commas_separate_;) {
    const std::string_view line = lines.take().text;
    if (!has(line, ';') && !(has(line, '\t') && has(line, ','))) continue;
    if (starts_with_hash(line) || is_label(first_word(line))) continue;
    const char separator = separator_of(line);
    table_.has_semicolons = separator == ';';
    commas_separate_ = separator != ';' && separator != '\t';
  }
}

char Cells::separator_for(std::string_view line) const {
  if (table_.has_one_separator) return table_.form.separator;
  if (table_.has_semicolons && has(line, ';')) return ';';
  if (commas_separate_ && has(line, ',')) return ',';
  // With spaces among them, tabs only align; alone, each ends a cell.
  return has_tabs_ && has(line, '\t') && !has(trim(line), ' ') ? '\t' : ' ';
}

/// The sizes say how many values there are, so a line that is wrongly skipped cannot go unnoticed.
void Cells::read_job() {
  for (LineReader lines(table_.body); !lines.at_end();) {
    const std::string_view line = lines.take().text;
    if (!opens_number(line)) {
      const std::string_view word = first_word(line);
      const bool is_comment = starts_with_hash(line) && (!is_error_value(word) || word.ends_with('#'));
      if (is_comment || is_empty_row(line)) continue;
    }
    add_cells(line, separator_for(line));
  }
}

void Cells::read_table(const ReadOptions& options) {
  const RowForm& form = table_.form;
  // These may end the table, but no row may follow them.
  std::optional<std::string_view> missing;
  std::optional<std::string_view> closing;
  std::string_view previous;
  std::string_view last;
  for (LineReader lines(table_.body); !lines.at_end();) {
    const auto [line, comment] = lines.take();
    if (rows_ > 0 && !opens_number(trim(line))) {
      if (is_empty_row(line)) {
        if (!missing && comment.empty() && is_missing_row(line)) missing = line;
        continue;
      }
      if (starts_with_hash(line) && !is_row_with_hash(line, form)) continue;
      if (is_closing_line(line, form)) {
        if (!closing) closing = line;
        continue;
      }
    }
    if (closing) fail(place_of(*closing), "{} is not a number, and rows follow it", excerpt(trim(*closing)));
    if (missing) {
      fail(place_of(*missing), "{}; write nan for a missing value, or remove the line",
           form.is_one_column() ? "a blank line inside one column is an empty cell"
                                : "the row's cells are empty");
    }
    if (form.picked.empty()) {
      add_row(line);
    } else {
      add_picked_row(line);
    }
    ++rows_;
    previous = std::exchange(last, line);
  }
  if (!form.picked.empty() && rows_ > 1) check_last_row(previous, last);
  if (closing) {
    options.notify(fmt::format("{}: skipped the closing line {}", place_of(*closing), excerpt(*closing)));
  } else if (missing && !form.is_one_column()) {
    options.notify(fmt::format("{}: skipped the empty rows at the end", place_of(*missing)));
  }
}

/// For an empty line. In several columns, a row of missing values would have its separators.
bool Cells::is_missing_row(std::string_view line) const {
  const RowForm& form = table_.form;
  return form.is_one_column() || !trim(line).empty() || (form.separator == '\t' && has(line, '\t'));
}

Width Cells::add_cells(std::string_view line, char separator) {
  if (has_tabs_ && separator == ' ') check_spaces(line);
  const bool has_blanks = separator == ',' && (has_tabs_ || has(line, ' '));
  Width width;
  split(line, separator, [&](std::string_view cell) {
    if (!cell.empty()) {
      if (width.filled > 0 && width.filled < width.total) refuse_empty(line, width.filled + 1);
      if (has_blanks && is_two_numbers(cell)) {
        fail(place_of(line),
             "{} has both commas and blanks between its numbers; use one separator, semicolons or tabs if "
             "there "
             "are decimal commas, and do not group thousands",
             excerpt(line));
      }
      cells_.push_back(cell.front() == '"' ? unquote(cell) : cell);
    }
    width.add(cell);
  });
  return width;
}

void Cells::add_row(std::string_view line) {
  RowForm& form = table_.form;
  const char separator = separator_for(line);
  const Width width = add_cells(line, separator);
  if (separator == ',') check_commas(all().last(width.values()));
  if (rows_ > 0) {
    if (width.indent != form.width.indent || width.filled != form.width.filled) {
      refuse_ragged(line, separator, width);
    }
    return;
  }
  form.separator = separator;
  form.width = width;
  // Empty columns on the left are a margin only where several rows agree on them.
  if (width.indent > 0 && separator != '\t' && !has_digit({line.end(), table_.body.end()}))
    refuse_empty(line, 1);
}

void Cells::add_picked_row(std::string_view line) {
  RowForm& form = table_.form;
  if (!opens_number(line) && starts_with_hash(line) && !is_error_value(first_word(line)))
    refuse_comment_or_row(*this, line);
  if (has_tabs_ && form.separator == ' ') check_spaces(line);
  Width width;
  row_.clear();
  split(line, form.separator, [&](std::string_view cell) {
    row_.push_back(unquote(cell));
    width.add(row_.back());
  });
  // A cell too many or too few would move the others into the wrong columns.
  if (!width.fits(form.width)) {
    fail(place_of(line), "ragged rows: this one has {}, but the table has {}{}",
         counted(width.filled > form.width.total ? width.filled : width.total, "cell"), form.width.filled,
         advice_for(rows_ == 1 ? first_row_ : line));
  }
  form.width.filled = std::max(form.width.filled, width.filled);
  for (const std::size_t column : form.picked) {
    if (column >= row_.size() || row_[column].empty()) refuse_empty(line, column + 1);
    cells_.push_back(row_[column]);
  }
}

/// Refuses 1 234 between tabs.
void Cells::check_spaces(std::string_view line) const {
  if (!has(line, '\t')) return;
  split(line, '\t', [&](std::string_view cell) {
    if (!is_grouped_by_spaces(cell)) return;
    fail(place_of(line),
         "{} between tabs may be one number or two; use one separator, and do not group thousands",
         excerpt(cell));
  });
}

/// Refuses 1,000 and 0,05 and -0,5, which nobody means as two integers. 007,042 is two.
void Cells::check_commas(Values row) {
  for (std::size_t column = 1; column < row.size(); ++column) {
    const std::string_view left = row[column - 1];
    const std::string_view right = row[column];
    const bool may_be_padded = right.size() > 1 && right[0] == '0' && right[1] != '.';
    if ((row.size() > 2 && !may_be_padded) || left.end() + 1 != right.begin() ||
        !is_digits(right.substr(0, 1)))
      continue;
    if (row.size() == 2 && decimal_rows_ == rows_ && is_whole(left) && !has(right, '.')) ++decimal_rows_;

    const std::string_view left_digits = left.substr(left.starts_with('-') ? 1 : 0);
    const bool is_padded = right.size() > 1 && right.front() == '0' && left_digits.size() < right.size();
    if (((is_padded && is_digits(left_digits)) || (left == "-0" && row.size() == 2)) && is_digits(right)) {
      fail(place_of(left),
           "{} may be one number or two; for decimal commas start the file with the line sep=; or for two "
           "numbers put a space after the comma, and do not group thousands",
           excerpt({left.begin(), right.end()}));
    }
  }
}

/// A word under a first column of numbers or time stamps marks a summary, such as "Total", and no sample.
void Cells::check_last_row(std::string_view previous, std::string_view last) const {
  const auto first_cell = [&](std::string_view line) {
    return cells_of(line, table_.form.separator).front();
  };
  if (starts_like_number(first_cell(first_row_)) && starts_like_number(first_cell(previous)) &&
      is_label(first_cell(last))) {
    fail(place_of(last),
         "{} ends a column of numbers, so its row may be a summary; remove the row, or put \"# \" before it",
         excerpt(first_cell(last)));
  }
}

void Cells::refuse_empty(std::string_view line, std::size_t number) const {
  fail(place_of(line), "cell {} is empty; write a number there, or nan{}", number, advice_for(line));
}

void Cells::refuse_ragged(std::string_view line, char separator, const Width& width) const {
  // A word is a better cause to name than the count that it upsets.
  const Width& first = table_.form.width;
  const auto check_values = has_integers_ ? check_integers : check_numbers;
  check_values(*this, all().first(first.values()));
  check_values(*this, all().last(width.values()));
  if (width.indent != first.indent) {
    refuse_empty(width.indent > first.indent ? line : first_row_, std::min(width.indent, first.indent) + 1);
  }
  if (width.filled < std::min(width.total, first.filled)) refuse_empty(line, width.filled + 1);
  if (first.filled < width.filled && width.filled <= first.total) refuse_empty(first_row_, first.filled + 1);

  const bool has_commas = separator == ',' || table_.form.separator == ',';
  fail(place_of(line), "ragged rows: this one has {}, but line {} has {}{}{}",
       counted(width.values(), "value"), line_of(first_row_), first.values(),
       has_commas && std::min(width.values(), first.values()) == 1
           ? "; for decimal commas, start the file with the line sep=;"
           : "",
       rows_ == 1 ? fmt::format("; if line {0} is a header, pass --skip-rows {0}", line_of(first_row_)) : "");
}

std::string Cells::advice_for(std::string_view cell) const {
  if (cell.data() > first_row_.end() || !has_digit({first_row_.end(), table_.body.end()})) return "";
  const bool could_pick = kind_ == Kind::table && table_.form.picked.empty() &&
                          width_of(first_row_, separator_of(first_row_)).values() > 1;
  return fmt::format("; if line {0} is a header, pass --skip-rows {0}{1}", line_of(first_row_),
                     could_pick ? "; to leave a column out, pick the others with --columns" : "");
}

}  // namespace papilio::io
