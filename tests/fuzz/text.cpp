// Fuzzes the readers of tables, job files and residues. What is read must survive being written and read
// again.
#include <array>
#include <cstdint>
#include <vector>

#include "files.hpp"
#include "io/formats.hpp"

namespace papilio::fuzz {
namespace {

std::string text_of(const io::Array& array, char separator) {
  const io::WriteOptions options{.is_wide = array.view.layout().rank() == 3};
  return written([&](io::OutputFile& file) { io::write_text(file, array.view, separator, options); });
}

/// The bits of `choices` pick columns by number, by name and to the end, and say whether they are shared.
io::TableOptions table_options(std::uint8_t choices) {
  io::TableOptions options{.shares_columns = (choices & 8) != 0};
  if ((choices & 1) != 0) options.columns.push_back({.first = 2, .last = 2});
  if ((choices & 2) != 0) options.columns.push_back({.name = "v"});
  if ((choices & 4) != 0) options.columns.push_back({.first = 1, .last = io::ColumnRange::open_end});
  if ((choices & 16) != 0) options.skip_rows = choices >> 6;
  return options;
}

/// The bits of `choices` pick the reader and its options.
void read_and_write(std::uint8_t choices, const io::TableOptions& table, std::string_view bytes) {
  static const std::array fields{Field::named("goldilocks"), Field::named("bn254"), Field::named("3,12289")};
  io::ReadOptions options{.table = table, .exact = (choices & 16) != 0};
  const unsigned reader = choices & 7;
  if (reader < fields.size()) options.field = fields[reader];

  set_input(bytes);
  std::vector<io::Array> arrays;
  is_accepted([&] {
    if (reader < 6) return arrays.push_back(io::read("-", options));
    options.table.columns.clear();
    const auto [a, b] = io::read_job("-", options);
    arrays = {a, b};
  });

  options.table = {};
  const char separator = " ,\t "[choices >> 6];
  for (const io::Array& array : arrays) {
    const std::string text = text_of(array, separator);
    set_input(text);
    const io::Array again = io::read("-", options);
    require(again.view.layout().type() == array.view.layout().type(), "the type changed in " + text);
    require(text_of(again, separator) == text, "the values changed in " + text);
  }
}

}  // namespace
}  // namespace papilio::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  papilio::fuzz::read_and_write(data[0], papilio::fuzz::table_options(data[1]),
                                {reinterpret_cast<const char*>(data + 2), size - 2});
  return 0;
}
