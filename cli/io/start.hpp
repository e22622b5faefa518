// Finds the line at which a table's rows start.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "io/form.hpp"
#include "io/io.hpp"
#include "io/lines.hpp"

namespace papilio::io {

struct TableStart {
  std::string_view row;
  /// Known only if there are lines above the row, or columns are picked.
  RowForm form;
  /// The one separator of all rows, if that is settled. Otherwise each row shows its own.
  std::optional<char> separator;
  /// Whether the file declares semicolons as its separator.
  bool has_semicolons = false;
  /// The columns to pick, all by number.
  std::vector<ColumnRange> ranges;
  /// The line whose names picked them, if any did.
  std::string_view names_line;
  /// The lines above the row, empty ones too.
  std::vector<std::string_view> above;
  /// How many of those are header for certain, since they end with `names_line`.
  std::size_t settled_lines = 0;

  [[nodiscard]] char separator_in(std::string_view line) const {
    return separator ? *separator : separator_of(line);
  }
  /// The lines above the row that are neither empty nor comments.
  [[nodiscard]] std::vector<std::string_view> header_lines() const;
};

/// A file with no numbers is an error.
TableStart find_table_start(const TextFile& file, const ReadOptions& options);
TableStart find_job_start(const TextFile& file, const ReadOptions& options);

/// For a line that starts with #, in a table whose rows start with labels.
[[noreturn]] void refuse_comment_or_row(const TextFile& file, std::string_view line);

/// For a line that only the user can place. `reason` follows the words "may be a header".
[[noreturn]] void refuse_header_or_row(const TextFile& file, std::string_view line,
                                       std::string_view first_row, std::string_view reason);

}  // namespace papilio::io
