// What a cell that is no number may be: a label, or a value that is damaged or missing.
#pragma once

#include <string_view>

namespace papilio::io {

bool has_digit(std::string_view text);
/// Of the letters a to z.
bool has_lower_case(std::string_view word);
/// Whether it has one of A to Z, and none of a to z.
bool is_in_capitals(std::string_view word);

/// Whether this is a number, or has a digit before any letter, as 1.2.3, (5), 5% and time stamps do.
bool starts_like_number(std::string_view word);

/// Whether this has the form of a spreadsheet's error in any language, as #N/A and #DIV/0! do, or is the ####
/// of a number that is too wide for its cell.
bool is_error_value(std::string_view word);

/// Such as NA or null, which nothing but their spelling tells from the name or the unit of a column.
bool is_missing_value(std::string_view word);

/// Whether this is a word, and none of the above.
bool is_label(std::string_view word);

/// Whether this is like 1 234 or 12 345 678.9.
bool is_grouped_by_spaces(std::string_view cell);

}  // namespace papilio::io
