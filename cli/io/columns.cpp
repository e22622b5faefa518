// Looks for the names of columns in a header.
#include "io/columns.hpp"

#include <algorithm>
#include <cctype>

#include "io/numbers.hpp"
#include "io/words.hpp"

namespace papilio::io {
namespace {

using Names = std::vector<std::string_view>;

bool equal_but_for_case(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

/// The numbers of the columns with this name. The case of letters counts only if some name has it right.
std::vector<std::size_t> columns_named(const Names& names, std::string_view name) {
  const bool has_exact = std::ranges::find(names, name) != names.end();
  std::vector<std::size_t> numbers;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (has_exact ? names[index] == name : equal_but_for_case(names[index], name))
      numbers.push_back(index + 1);
  }
  return numbers;
}

const ColumnRange* first_lacking(const Names& names, std::span<const ColumnRange> ranges) {
  for (const ColumnRange& range : ranges) {
    if (!range.name.empty() && columns_named(names, range.name).empty()) return &range;
  }
  return nullptr;
}

std::string_view without_hashes(const Line& line) {
  const std::string_view text = trim(line.comment.empty() ? line.text : line.comment);
  return trim(text.substr(std::min(text.find_first_not_of('#'), text.size())));
}

/// "#,time,volts" is no comment: its first name is #.
bool is_comment_line(const Line& line) {
  return line.comment.empty() ? starts_with_hash(line.text) && first_word(line.text) != "#"
                              : is_empty_row(line.text);
}

bool holds_number(std::string_view line) { return std::ranges::any_of(words_of(line), is_number); }

/// The line's names if it has all that the ranges ask for. A line may also be one name with spaces in it.
std::optional<Names> names_if_all(std::string_view line, std::span<const ColumnRange> ranges) {
  for (const Names& names : {names_in(line, separator_of(line)), Names{unquote(trim(line))}}) {
    if (first_lacking(names, ranges) == nullptr) return names;
  }
  return std::nullopt;
}

NamedColumns number_columns(const TextFile& file, std::string_view line, std::span<const ColumnRange> ranges,
                            std::string_view below) {
  const Names names = names_if_all(line, ranges).value();
  NamedColumns columns{line, {ranges.begin(), ranges.end()}, below};
  for (ColumnRange& range : columns.ranges) {
    if (range.name.empty()) continue;
    const std::vector<std::size_t> numbers = columns_named(names, range.name);
    if (numbers.size() > 1) {
      fail(file.place_of(line), "columns {} and {} are both named {}; give --columns a number instead",
           numbers[0], numbers[1], excerpt(range.name));
    }
    range = {.first = numbers.front(), .last = numbers.front()};
  }
  return columns;
}

}  // namespace

std::vector<std::string_view> names_in(std::string_view line, char separator) {
  Names names;
  split(line, separator, [&](std::string_view cell) {
    if (separator == ' ' && !names.empty() && has("([", cell.front())) {
      names.back() = {names.back().begin(), cell.end()};
    } else {
      names.push_back(cell);
    }
  });
  for (std::string_view& name : names) name = unquote(name);
  return names;
}

bool is_one_name(std::string_view line) { return names_in(line, separator_of(line)).size() == 1; }

bool has_names(std::span<const ColumnRange> ranges) {
  return std::ranges::any_of(ranges, [](const ColumnRange& range) { return !range.name.empty(); });
}

std::optional<NamedColumns> find_names(const TextFile& file, std::string_view text,
                                       std::span<const ColumnRange> ranges) {
  std::string_view found;
  for (LineReader skipped({file.text().begin(), text.begin()}); !skipped.at_end();) {
    const Line line = skipped.take();
    const std::string_view names = without_padding(is_comment_line(line) ? without_hashes(line) : line.text);
    if (names_if_all(names, ranges)) found = names;
  }

  // Names that come again below the numbers belong to another table.
  std::string_view comment;
  bool is_among_numbers = false;
  for (LineReader lines(text); !lines.at_end() && !(is_among_numbers && !found.empty());) {
    const Line line = lines.take();
    if (is_comment_line(line)) {
      if (!is_among_numbers) comment = without_hashes(line);
    } else if (const std::string_view names = without_padding(line.text); names_if_all(names, ranges)) {
      return number_columns(file, names, ranges, lines.rest());
    } else if (!is_among_numbers && holds_number(line.text)) {
      is_among_numbers = true;
      if (names_if_all(comment, ranges)) found = comment;
    } else if (!is_empty_row(line.text)) {
      comment = {};
    }
  }
  return found.empty() ? std::nullopt : std::optional(number_columns(file, found, ranges, text));
}

std::vector<std::string> names_in_comment(std::string_view above, std::string_view row) {
  Line last;
  for (LineReader lines(above); !lines.at_end();) last = lines.take();
  if (!is_comment_line(last)) return {};
  const std::string_view comment = without_hashes(last);
  const Names names = names_in(comment, separator_of(comment));
  if (names.size() != width_of(row, separator_of(row)).values() || !std::ranges::all_of(names, is_label))
    return {};
  return {names.begin(), names.end()};
}

void refuse_names(const TextFile& file, std::span<const ColumnRange> ranges) {
  // The likeliest header is the first of the widest lines without numbers.
  Names header;
  std::size_t max_separated = 0;
  for (LineReader lines(file.text()); !lines.at_end();) {
    const std::string_view line = lines.take().text;
    if (is_empty_row(line) || starts_with_hash(line)) continue;
    const char separator = separator_of(line);
    Names names = names_in(line, separator);
    const std::size_t separated = separator == ' ' ? 0 : names.size();
    if (std::ranges::any_of(names, starts_like_number)) continue;
    if (std::pair(separated, names.size()) <= std::pair(max_separated, header.size())) continue;
    header = std::move(names);
    max_separated = separated;
  }
  const ColumnRange* const lacking = first_lacking(header, ranges);
  const std::string name = excerpt((lacking != nullptr ? *lacking : ranges.front()).name);
  if (header.empty()) {
    file.check_encoding(file.text());
    fail(file.name(), "no column is named {}, since no header names any; give --columns numbers, from 1",
         name);
  }
  fail(file.place_of(header.front()), "no column is named {}; the header has {}", name, excerpts(header));
}

std::vector<std::size_t> indices_in(std::span<const ColumnRange> ranges, const Width& width) {
  std::vector<std::size_t> indices;
  for (const ColumnRange& range : ranges) {
    const std::size_t last =
        range.last == ColumnRange::open_end ? width.filled : std::min(range.last, width.total);
    for (std::size_t number = range.first; number <= last; ++number) indices.push_back(number - 1);
  }
  return indices;
}

}  // namespace papilio::io
