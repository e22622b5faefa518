// Splits the rows of a text file into cells, and checks that none is missing.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"
#include "io/header.hpp"
#include "io/io.hpp"
#include "io/lines.hpp"

namespace papilio::io {

/// The cells of a text file that are to be read as numbers, row after row.
class Cells : public TextFile {
 public:
  /// The rows of a table have one width. The lines of a job file may break anywhere.
  enum class Kind : std::uint8_t { table, job };

  /// A file with no numbers, an empty cell, and a row that is ragged or missing are errors.
  Cells(const std::string& path, const ReadOptions& options, Kind kind);

  [[nodiscard]] std::span<const std::string_view> all() const noexcept { return cells_; }
  /// A table's rows and columns.
  [[nodiscard]] Extents shape() const;
  [[nodiscard]] TableInfo info() const;
  /// Whether the rows start with a label, in a column that is not read.
  [[nodiscard]] bool has_labels() const noexcept { return table_.form.has_labels; }
  /// Semicolons as separators show a country where a point may group thousands, and a comma never does.
  [[nodiscard]] bool has_semicolons() const noexcept { return table_.has_semicolons; }

  /// Uninitialised memory for their values, in the scratch folder if there is one.
  [[nodiscard]] std::shared_ptr<void> room_for(const Layout& layout) const {
    return allocate(bytes_of(layout), scratch_.folder());
  }

  /// For a bad cell of the first row, the flags that would leave it out; otherwise nothing.
  [[nodiscard]] std::string advice_for(std::string_view cell) const;

 private:
  void find_separators();
  [[nodiscard]] char separator_for(std::string_view line) const;
  void read_job();
  void read_table(const ReadOptions& options);
  [[nodiscard]] bool is_missing_row(std::string_view line) const;
  Width add_cells(std::string_view line, char separator);
  void add_row(std::string_view line);
  void add_picked_row(std::string_view line);
  void check_spaces(std::string_view line) const;
  void check_commas(std::span<const std::string_view> row);
  void check_last_row(std::string_view previous, std::string_view last) const;
  [[noreturn]] void refuse_empty(std::string_view line, std::size_t number) const;
  [[noreturn]] void refuse_ragged(std::string_view line, char separator, const Width& width) const;

  Kind kind_;
  Scratch scratch_;
  Table table_;
  bool has_integers_;
  bool has_tabs_;
  bool commas_separate_ = true;
  std::pmr::vector<std::string_view> cells_{&scratch_};
  /// All cells of the row from which columns are being picked.
  std::pmr::vector<std::string_view> row_{&scratch_};
  std::string_view first_row_;
  std::size_t rows_ = 0;
  /// The rows such as 1,5, which may be one number.
  std::size_t decimal_rows_ = 0;
};

}  // namespace papilio::io
