// The form of a table's rows, and the tests of whether a line beside them is one more row.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "io/lines.hpp"

namespace papilio::io {

struct RowForm {
  char separator = ' ';
  Width width;
  /// The columns that are picked, counted from 0; or none, if all are read.
  std::vector<std::size_t> picked;
  /// Whether the rows start with a label, and not with a number or a time stamp.
  bool has_labels = false;

  [[nodiscard]] bool is_one_column() const {
    return picked.empty() ? width.values() == 1 : width.filled <= 1;
  }
  /// The cells of `line` in the columns that are read. Those that it lacks are empty.
  [[nodiscard]] std::vector<std::string_view> cells_read(std::string_view line) const;
};

/// For a line that starts with #: whether it has the form of a row, as "#N/A,2.5" has, or is a comment.
bool is_row_with_hash(std::string_view line, const RowForm& form);

/// For a line of the header: whether it has a name in each column, or in several and none beyond them.
bool names_columns(std::string_view line, const RowForm& form);

/// For a line that starts with a word, just above a row: whether to take it as a row too, since to skip it
/// could drop values.
bool may_be_row(std::string_view line, const RowForm& form, bool is_under_names);

/// For a line below the rows: whether it is words that cannot be a row, such as "End of data".
bool is_closing_line(std::string_view line, const RowForm& form);

}  // namespace papilio::io
