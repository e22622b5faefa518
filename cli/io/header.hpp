// Checks a table's header against the form of its rows, and takes the names of the columns from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/form.hpp"
#include "io/io.hpp"
#include "io/lines.hpp"

namespace papilio::io {

struct Table {
  /// The file from its first row on.
  std::string_view body;
  /// Its width is known only if there is a header or columns are picked.
  RowForm form;
  /// Whether all rows have the form's separator. Otherwise each shows its own.
  bool has_one_separator = false;
  /// Whether the file itself has semicolons as its separator.
  bool has_semicolons = false;
  /// Of the columns that are read, or none.
  std::vector<std::string> names;
};

/// A file with no numbers, or a header that does not fit them, is an error. A notice tells what is skipped.
Table find_table(const TextFile& file, const ReadOptions& options);

/// The same for a job file, whose lines have no common width.
Table find_job(const TextFile& file, const ReadOptions& options);

}  // namespace papilio::io
