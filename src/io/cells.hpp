// Splits text into rows of cells, leaving out comments, blank lines and the header.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"
#include "io/io.hpp"

namespace papilio::io {

struct Row {
  /// The number of cells, not counting empty ones at either end.
  std::size_t size = 0;
  /// The empty cells before the first value.
  std::size_t indent = 0;
  /// A space stands for any run of blanks.
  char separator = ' ';
};

/// The cells of a text file, row after row. Each is a view of the file's bytes, so it knows its line.
class Cells {
 public:
  /// A file with no numbers, or with an empty cell between two values, is an error.
  Cells(const std::string& path, const ReadOptions& options);

  [[nodiscard]] std::span<const std::string_view> all() const noexcept { return cells_; }
  [[nodiscard]] std::span<const Row> rows() const noexcept { return rows_; }
  /// Semicolons as separators leave the comma free to be a decimal mark.
  [[nodiscard]] bool has_semicolons() const noexcept { return has_semicolons_; }

  /// Uninitialised memory for their values, in the scratch folder if there is one.
  [[nodiscard]] std::shared_ptr<void> room_for(const Layout& layout) const {
    return allocate(bytes_of(layout), scratch_.folder());
  }

  [[nodiscard]] const std::string& name() const noexcept { return file_.name; }
  /// Counts from 1. It searches the file, so it is for messages.
  [[nodiscard]] std::size_t line_of(std::string_view cell) const;
  /// "FILE, line N".
  [[nodiscard]] std::string place_of(std::string_view cell) const;
  /// For a cell of the first row, the advice to skip that row if it is a header; otherwise nothing.
  [[nodiscard]] std::string header_advice(std::string_view cell) const;

 private:
  void check_encoding() const;
  void skip_header(std::string_view& text, const ReadOptions& options) const;
  void add_row(std::string_view line);

  InputFile file_;
  Scratch scratch_;
  std::pmr::vector<std::string_view> cells_{&scratch_};
  std::pmr::vector<Row> rows_{&scratch_};
  bool has_semicolons_ = false;
};

}  // namespace papilio::io
