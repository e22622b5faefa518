// What is particular to tables of text: which of their cells to read, and what they say beside their numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace papilio::io {

/// The column that the header calls `name`, or if that is empty the columns `first` to `last`, counted
/// from 1.
struct ColumnRange {
  /// As `last`: up to the table's last column.
  static constexpr std::size_t open_end = SIZE_MAX;

  std::string name{};
  std::size_t first = 0;
  std::size_t last = 0;
};

struct TableOptions {
  /// Lines to drop from the top of the file. Any count, even 0, also says that a first row which might be a
  /// header is data.
  std::optional<std::int64_t> skip_rows{};
  /// The columns to read, in this order. By default, all.
  std::vector<ColumnRange> columns{};
  /// Whether `columns` may be meant for another file. This one is then read whole if it has nothing to pick
  /// from: no names where they ask for names, or just one row or column.
  bool shares_columns = false;
};

struct TableInfo {
  /// The header's name for each column that was read, or none if there is no header.
  std::vector<std::string> names{};
  /// Of a comment just above the rows that has a word for each column. It may also be a remark.
  std::vector<std::string> comment_names{};
  /// Whether `TableOptions::columns` was applied.
  bool is_picked = false;
  /// Whether every row is like 1,5 with no header to say if that is two integers. It was read as two.
  bool may_have_decimal_commas = false;
};

}  // namespace papilio::io
