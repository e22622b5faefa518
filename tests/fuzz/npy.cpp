// Fuzzes the .npy reader. Every element of what is read must be there, and survive being written and read
// again.
#include <cstdint>

#include "base/bytes.hpp"
#include "files.hpp"
#include "io/formats.hpp"

namespace papilio::fuzz {
namespace {

std::string npy_of(const io::Array& array) {
  const Layout dense(array.view.layout().type(), array.view.shape());
  Buffer<void> elements(Device(), dense.type(), dense.shape());
  copy(array.view, elements);
  return io::npy_header(dense) + std::string(static_cast<const char*>(elements.data()), bytes_of(dense));
}

/// A mutation seldom keeps a header's length right, so an input that starts with its dictionary is given one.
std::string as_file(std::string_view bytes) {
  const std::size_t length = bytes.find('\n') + 1;
  if (!bytes.starts_with('{')) return std::string(bytes);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(length) + static_cast<char>(length >> 8) +
         std::string(bytes);
}

void read_and_write(std::string_view bytes) {
  set_input(as_file(bytes));
  std::string file;
  if (!is_accepted([&] { file = npy_of(io::read_npy("-", {})); })) return;
  set_input(file);
  require(npy_of(io::read_npy("-", {})) == file, "the array changed");
}

}  // namespace
}  // namespace papilio::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  papilio::fuzz::read_and_write({reinterpret_cast<const char*>(data), size});
  return 0;
}
