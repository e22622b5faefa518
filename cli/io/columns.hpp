// From the names and numbers that pick columns to their places in a row.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/lines.hpp"
#include "io/table.hpp"

namespace papilio::io {

/// The cells of a header line. Between blanks, a unit in brackets belongs to the name before it: Time (s).
std::vector<std::string_view> names_in(std::string_view line, char separator);

bool is_one_name(std::string_view line);

bool has_names(std::span<const ColumnRange> ranges);

/// A header line, and the ranges with its numbers in place of their names.
struct NamedColumns {
  std::string_view line;
  std::vector<ColumnRange> ranges;
  /// The text below the line, or all of the text that is not skipped if the line is above that.
  std::string_view below;
};

/// Finds the line that has all the names: the last among the skipped lines, or else the first in `text`,
/// which follows them, or else a comment just above the numbers, as numpy.savetxt writes its header.
std::optional<NamedColumns> find_names(const TextFile& file, std::string_view text,
                                       std::span<const ColumnRange> ranges);

/// The names in the comment that ends `above`, if it has a label for each cell of the row below it.
std::vector<std::string> names_in_comment(std::string_view above, std::string_view row);

/// Says which name the file lacks, and which it has.
[[noreturn]] void refuse_names(const TextFile& file, std::span<const ColumnRange> ranges);

/// The indices, from 0, that ranges of numbers pick in a row of this width. Those past its end are left out.
std::vector<std::size_t> indices_in(std::span<const ColumnRange> ranges, const Width& width);

}  // namespace papilio::io
