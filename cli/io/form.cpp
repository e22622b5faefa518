// Tells rows from comments, headers and closing lines. In doubt a line is a row, which is then read or
// refused, but never dropped.
#include "io/form.hpp"

#include <algorithm>

#include "io/columns.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

using Words = std::vector<std::string_view>;

/// Such as "Rate: 1000" or "sigma = 1.5".
bool is_setting(const Words& words) {
  return std::ranges::any_of(words,
                             [](std::string_view word) { return word.ends_with(':') || has(word, '='); });
}

/// "Channel 1" is a column's name. Under a name, or with a fraction, a number among words is a value.
bool may_be_value(const Words& words, bool is_under_names) {
  return !is_setting(words) && std::ranges::any_of(words, [&](std::string_view word) {
    // LibreOffice writes an error as Err:502.
    const std::string_view number = word.substr(word.find(':') + 1);
    return is_number(number) && (is_under_names || !is_digits(number));
  });
}

}  // namespace

std::vector<std::string_view> RowForm::cells_read(std::string_view line) const {
  Words cells = cells_of(line, separator);
  cells.resize(std::max(cells.size(), width.total));
  if (picked.empty()) return {cells.data() + width.indent, cells.data() + width.filled};
  Words read;
  for (const std::size_t column : picked) read.push_back(column < cells.size() ? cells[column] : "");
  return read;
}

bool is_row_with_hash(std::string_view line, const RowForm& form) {
  const Words words = words_of(line);
  const bool is_error = is_error_value(words.front());
  if (form.is_one_column()) return words.size() == 1 || is_error;
  // Any error value makes a row, even a ragged one, but for the #### of a rule or a heading.
  const bool is_rule = words.front().ends_with('#') && (words.size() == 1 || is_label(words[1]));
  return (width_of(line, form.separator).fits(form.width) || (is_error && !is_rule)) &&
         std::ranges::none_of(form.cells_read(line), is_label);
}

bool names_columns(std::string_view line, const RowForm& form) {
  if (form.is_one_column() && form.width.indent == 0) return !has(line, '\t') || form.width.total > 1;
  const Width width = width_of(names_in(line, separator_of(line)));
  return width.fits(form.width) && (width.values() > 1 || form.is_one_column());
}

bool may_be_row(std::string_view line, const RowForm& form, bool is_under_names) {
  const Words read = form.cells_read(line);
  const Width width = width_of(line, form.separator);
  const bool fits = width.fits(form.width);
  const bool is_picked = !form.picked.empty();
  // Instruments put their settings in a margin beside the first samples.
  if (!is_picked && form.width.indent > 0 && std::ranges::all_of(read, is_numeric_cell)) return true;
  const auto is_absent = [](std::string_view cell) { return cell.empty() || is_missing_value(cell); };
  if (fits && std::ranges::all_of(read, is_absent)) {
    // pandas writes a NaN in one column as "".
    if (is_under_names || form.has_labels || trim(line) == R"("")" ||
        !std::ranges::all_of(read, &std::string_view::empty))
      return true;
  }
  if (is_picked && fits && is_under_names) {
    if (form.has_labels || std::ranges::any_of(read, starts_like_number)) return true;
  }

  const Words words = words_of(line);
  if (form.is_one_column() && form.width.indent == 0 &&
      width.values() <= (form.separator == ' ' ? words.size() : 1)) {
    return may_be_value(words, is_under_names);
  }
  if (is_under_names && width.total == 1) return may_be_value(words, true);
  // A label with the separator in it: "New York 1.5".
  if (form.has_labels && width.filled > form.width.filled && !words.empty() && is_number(words.back()) &&
      !is_setting(words))
    return true;
  // A word and then a whole row: "first: 1 2 3".
  if (form.separator == ' ' &&
      std::cmp_greater_equal(std::ranges::count_if(words, is_number), form.width.filled)) {
    return true;
  }
  const bool is_wide_enough =
      fits || (form.separator != ' ' && (is_picked || width.filled > form.width.filled));
  const Words in_table = RowForm{form.separator, form.width, {}}.cells_read(line);
  return is_wide_enough && !is_setting(words) && std::ranges::any_of(in_table, [](std::string_view cell) {
           return is_numeric_cell(cell) || is_error_value(cell);
         });
}

bool is_closing_line(std::string_view line, const RowForm& form) {
  if (form.is_one_column() || !is_label(first_word(line))) return false;
  const Width width = width_of(line, form.separator);
  const bool fits = width.fits(form.width);
  if (fits && form.has_labels) return false;
  const Words words = words_of(line);
  // Without the separator, a line may hold numbers too, if they are too few for a row.
  if (form.separator != ' ' && width.total == 1) {
    return std::cmp_less(std::ranges::count_if(words, is_number) + 1, form.width.values());
  }
  if (!std::ranges::all_of(words, is_label)) return false;
  // Between blanks, a sentence may have as many words as the table has columns. Failed readings repeat one.
  return !fits ||
         (form.separator == ' ' ? std::ranges::adjacent_find(words) == words.end() : width.values() == 1);
}

}  // namespace papilio::io
