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

/// The bits of `choices` pick the reader and its options.
void read_and_write(std::uint8_t choices, std::string_view bytes) {
  static const std::array fields{Field::named("goldilocks"), Field::named("bn254"), Field::named("3,12289")};
  io::ReadOptions options{.table = {.skip_rows = (choices >> 3) & 1}, .exact = (choices & 16) != 0};
  const unsigned reader = choices & 7;
  if (reader < fields.size()) options.field = fields[reader];

  set_input(bytes);
  std::vector<io::Array> arrays;
  is_accepted([&] {
    if (reader < 6) return arrays.push_back(io::read("-", options));
    const auto [a, b] = io::read_job("-", options);
    arrays = {a, b};
  });

  options.table.skip_rows = 0;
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
  if (size > 0) papilio::fuzz::read_and_write(data[0], {reinterpret_cast<const char*>(data + 1), size - 1});
  return 0;
}
