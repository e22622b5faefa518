// NumPy's .npy format: a magic string, a version, a Python dictionary, then the elements.
#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "base/bytes.hpp"
#include "io/formats.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view blanks = " \t\r\n";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

struct Header {
  Type type = Type::float64;
  bool is_swapped = false;
  bool is_column_major = false;
  Extents shape;
};

/// NumPy's spellings whose size is the same on every system: f8, d or float64.
std::optional<Type> type_named(std::string_view code) {
  return find_type([&](Type type) {
    constexpr std::string_view letters = "?bhiqBHIQefdFD";
    const auto index = static_cast<std::size_t>(type) - static_cast<std::size_t>(Type::boolean);
    return code == fmt::format("{}{}", kind_of(type), size_of(type)) || code == letters.substr(index, 1) ||
           code == name_of(type);
  });
}

/// Reads a dictionary such as {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  HeaderParser(std::string_view name, std::string_view text) : name_(name), rest_(text) {}

  Header parse() {
    Header header;
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        element_type(header);
        has_type = true;
      } else if (key == "fortran_order") {
        header.is_column_major = accept("True");
        if (!header.is_column_major) expect("False");
        has_order = true;
      } else if (key == "shape") {
        header.shape = shape();
        has_shape = true;
      } else {
        fail(name_, "the .npy header has an unknown key, {}", excerpt(key));
      }
      if (!accept(",") && !rest_.starts_with('}')) damaged();
    }
    // Anything but padding here means that the header's length is wrong, and so is the place of the elements.
    const auto is_padding = [](char byte) {
      return byte == '\0' || blanks.find(byte) != std::string_view::npos;
    };
    if (!std::ranges::all_of(rest_, is_padding)) damaged();
    if (!has_type || !has_order || !has_shape) {
      fail(name_, "the .npy header lacks one of descr, fortran_order and shape");
    }
    return header;
  }

 private:
  [[noreturn]] void damaged() const { fail(name_, "the .npy header is damaged at {}", excerpt(rest_)); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  std::string_view string() {
    accept("u");  // Python 2's Unicode strings.
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void element_type(Header& header) {
    if (accept("[")) fail(name_, "the array holds records; save one of their fields");
    const std::string_view description = string();
    std::string_view code = description;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const std::optional<Type> type = type_named(code);
    if (!type) {
      const bool is_object = code.starts_with('O');
      fail(name_,
           "cannot read elements of type {}{}; save Booleans, or integers or floats of up to 64 bits{}",
           excerpt(description), is_object ? " (Python objects)" : "",
           is_object ? ", or for ntt and lde write larger integers as text" : "");
    }
    header.type = *type;
    header.is_swapped = description.front() == foreign_order && size_of(*type) > 1;
  }

  Extents shape() {
    Extents extents;
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) damaged();
      if (extents.size() == max_rank) fail(name_, "the array has more than {} axes", max_rank);
      extents.push_back(extent);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2's long integers.
      // (3) is a number, and not a tuple.
      if (!accept(",") && (extents.size() == 1 || !rest_.starts_with(')'))) damaged();
    }
    return extents;
  }

  std::string_view name_;
  std::string_view rest_;
};

/// Leaves `bytes` at the first element.
Header take_header(std::string_view name, std::string_view& bytes) {
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) fail(name, "the file is cut short within its .npy header");
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  if (bytes.starts_with("PK")) fail(name, "this is a .npz archive; save one array with numpy.save");
  if (!bytes.starts_with(magic.substr(0, bytes.size()))) {
    fail(name, "not a .npy file: it starts with {}", excerpt(bytes.substr(0, 16)));
  }
  take(magic.size());
  const auto version = static_cast<unsigned char>(take(1).front());
  const auto minor = static_cast<unsigned char>(take(1).front());
  if (version < 1 || version > 3 || minor != 0) {
    fail(name, "unknown .npy version {}.{}; 1.0, 2.0 and 3.0 are read", version, minor);
  }
  std::size_t length = 0;
  for (int shift = 0; const char byte : take(version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return HeaderParser(name, take(length)).parse();
}

Layout layout_of(std::string_view name, const Header& header, std::size_t available) {
  // Empty axes count as 1 here, since the strides of an empty array must fit too.
  auto bytes = static_cast<std::int64_t>(size_of(header.type));
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail(name, "the header promises shape {}, which no file could hold", shape_text(header.shape));
    }
  }
  const Layout row_major(header.type, header.shape);
  if (std::cmp_greater(bytes_of(row_major), available)) {
    fail(name, "the file is cut short: its header promises {} bytes of {} with shape {}, and {} follow",
         bytes, name_of(header.type), shape_text(header.shape), available);
  }
  if (!header.is_column_major) return row_major;
  Extents strides;
  for (std::int64_t stride = 1; const std::int64_t extent : header.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  return {header.type, header.shape, strides};
}

template <std::size_t Width>
void copy_swapped(std::string_view from, char* to) {
  for (std::size_t word = 0; word < from.size(); word += Width) {
    for (std::size_t byte = 0; byte < Width; ++byte) to[word + byte] = from[word + Width - 1 - byte];
  }
}

}  // namespace

Array read_npy(const std::string& path, const ReadOptions& options) {
  const InputFile file = open_input(path, options.scratch_folder);
  std::string_view elements = file.bytes;
  const Header header = take_header(file.name, elements);
  const Layout layout = layout_of(file.name, header, elements.size());
  if (const std::size_t spare = elements.size() - bytes_of(layout); spare > 0) {
    options.notify(fmt::format("{}: ignored {} after the first array", file.name, counted(spare, "byte")));
    elements.remove_suffix(spare);
  }

  const std::size_t size = size_of(header.type);
  const bool is_aligned = std::bit_cast<std::uintptr_t>(elements.data()) % size == 0;
  if (is_aligned && !header.is_swapped) {
    return {.view = {elements.data(), layout},
            .owner = file.owner,
            .offset = elements.data() - file.bytes.data()};
  }

  const std::shared_ptr<void> memory = allocate(elements.size(), options.scratch_folder);
  auto* copy = static_cast<char*>(memory.get());
  const std::size_t word = kind_of(header.type) == 'c' ? size / 2 : size;
  switch (header.is_swapped ? word : 1) {
    case 2: copy_swapped<2>(elements, copy); break;
    case 4: copy_swapped<4>(elements, copy); break;
    case 8: copy_swapped<8>(elements, copy); break;
    default: std::ranges::copy(elements, copy);
  }
  return {.view = {copy, layout}, .owner = memory};
}

std::string npy_header(const Layout& layout) {
  const std::size_t size = size_of(layout.type());
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                  size == 1 ? '|' : native_order, kind_of(layout.type()), size, shape_text(layout.shape()));
  // Version 1.0 always serves: 32 axes need under 1,000 of its 65,535 bytes.
  constexpr std::size_t prefix = magic.size() + 4;
  constexpr std::size_t alignment = 64;
  dictionary.append(alignment - 1 - ((prefix + dictionary.size()) % alignment), ' ') += '\n';
  std::string header(magic);
  header +=
      {'\1', '\0', static_cast<char>(dictionary.size() & 0xFF), static_cast<char>(dictionary.size() >> 8)};
  return header + dictionary;
}

}  // namespace papilio::io
