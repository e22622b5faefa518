// Text: tables of numbers, and job files.
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <iterator>

#include "io/cells.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"
#include "io/residues.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

/// Whether each value of the last row is the sum of two or more above it.
template <class T>
bool ends_with_totals(const View<const void>& table) {
  const auto* const values = static_cast<const T*>(table.data());
  const std::int64_t last = table.shape()[0] - 1;
  const std::int64_t columns = table.shape()[1];
  for (std::int64_t column = 0; column < columns; ++column) {
    double sum = 0;
    for (std::int64_t row = 0; row < last; ++row) sum += static_cast<double>(values[row * columns + column]);
    const auto total = static_cast<double>(values[last * columns + column]);
    if (!(std::abs(total - sum) < 1e-9 * std::abs(sum))) return false;
  }
  return last > 1;
}

/// Among labels, nothing but its values tells a row of totals from a sample, so it is read.
void note_totals(const Cells& cells, const View<const void>& table, const Notify& notify) {
  const Type type = table.layout().type();
  if (type == Type::float64 ? ends_with_totals<double>(table)
                            : type == Type::int64 && ends_with_totals<std::int64_t>(table)) {
    notify(cells.place_of(cells.all().back()) +
           ": this row is the sum of those above; if it holds totals and no sample, put \"# \" before it");
  }
}

/// The four sizes that open a job file.
std::array<std::int64_t, 4> job_sizes(const Cells& cells) {
  constexpr std::array<std::string_view, 4> names = {"ah", "aw", "bh", "bw"};
  constexpr std::string_view form = "a job file starts with the four sizes ah aw bh bw";
  std::array<std::int64_t, 4> sizes{};
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (index == cells.all().size()) {
      fail(cells.place_of(cells.all().back()), "the file ends after {}; {}", counted(index, "number"), form);
    }
    const std::string_view cell = cells.all()[index];
    const auto [end, error] = std::from_chars(cell.begin(), cell.end(), sizes[index]);
    if (error != std::errc() || end != cell.end() || sizes[index] < 1) {
      fail(cells.place_of(cell), "{} is {}, not a whole number from 1 to 2^63 - 1; {}", names[index],
           excerpt(cell), form);
    }
  }
  return sizes;
}

/// The shortest digits that read back the same.
template <class Real>
void append_real(fmt::memory_buffer& text, Real value) {
  fmt::format_to(fmt::appender(text), "{}", std::isnan(value) ? std::abs(value) : value);
}

template <class T>
void append(fmt::memory_buffer& text, T value) {
  if constexpr (std::is_integral_v<T>) {
    const fmt::format_int digits(value);
    text.append(digits.data(), digits.data() + digits.size());
  } else if constexpr (std::is_floating_point_v<T>) {
    const std::size_t start = text.size();
    append_real(text, value);
    // Without a point it would read back as an integer, and -0 would lose its sign.
    const std::string_view written(text.data() + start, text.size() - start);
    if (written.find_first_of(".en") == std::string_view::npos) text.append(std::string_view(".0"));
  } else {
    append_real(text, value.real());
    if (std::isnan(value.imag()) || !std::signbit(value.imag())) text.push_back('+');
    append_real(text, value.imag());
    text.push_back('j');
  }
}

/// The number with the fewest decimal digits that rounds to `half`.
double shortest_decimal(kernel::Half half) {
  const double value = static_cast<float>(half);
  if (!std::isfinite(value)) return value;
  for (int decimals = 0;; ++decimals) {
    // The numbers that round to a power of two reach twice as far above it, so their middle is tried too.
    for (const double target : {value, value * (1 + 0x1p-13)}) {
      std::array<char, 32> digits{};
      char* const begin = digits.data();
      const char* end =
          std::to_chars(begin, begin + digits.size(), target, std::chars_format::scientific, decimals).ptr;
      double rounded = 0;
      std::from_chars(begin, end, rounded);
      if (kernel::Half(rounded) == half) return rounded;
    }
  }
}

void append(fmt::memory_buffer& text, kernel::Half value) { append(text, shortest_decimal(value)); }

void append(fmt::memory_buffer& text, const Uint256& value) { text.append(value.to_string()); }

/// An integer in two's complement, the lowest limb first.
void append(fmt::memory_buffer& text, std::span<const std::uint64_t> limbs) {
  const bool is_negative = limbs.back() >> 63 != 0;
  Uint256 magnitude;
  bool carry = true;
  for (std::size_t index = 0; index < limbs.size(); ++index) {
    magnitude.words.at(index) = is_negative ? ~limbs[index] + (carry ? 1 : 0) : limbs[index];
    carry = carry && limbs[index] == 0;
  }
  if (is_negative) text.push_back('-');
  append(text, magnitude);
}

}  // namespace

Array read_text(const std::string& path, const ReadOptions& options) {
  const Cells cells(path, options, Cells::Kind::table);
  Array array = options.field ? parse_residues(cells, cells.shape(), *options.field)
                              : parse_numbers(cells, cells.all(), cells.shape(), options.exact);
  array.table = cells.info();
  if (cells.has_labels()) note_totals(cells, array.view, options.notify);
  return array;
}

std::pair<Array, Array> read_job(const std::string& path, const ReadOptions& options) {
  const Cells cells(path, options, Cells::Kind::job);
  const auto [a_height, a_width, b_height, b_width] = job_sizes(cells);
  const Values values = cells.all().subspan(4);

  std::size_t a_count = 0;
  std::size_t b_count = 0;
  std::size_t count = 0;
  const std::string sizes = fmt::format("{} x {} and {} x {}", a_height, a_width, b_height, b_width);
  if (__builtin_mul_overflow(a_height, a_width, &a_count) ||
      __builtin_mul_overflow(b_height, b_width, &b_count) ||
      __builtin_add_overflow(a_count, b_count, &count)) {
    fail(cells.place_of(cells.all().front()), "the sizes {} promise more values than any file could hold",
         sizes);
  }
  if (count != values.size()) {
    check_numbers(cells, values);
    const bool is_short = values.size() < count;
    fail(cells.place_of(is_short ? cells.all().back() : values[count]),
         "the file is too {}: the sizes {} need {} values, and it holds {}", is_short ? "short" : "long",
         sizes, count, values.size());
  }
  return {parse_numbers(cells, values.first(a_count), {a_height, a_width}, options.exact),
          parse_numbers(cells, values.last(b_count), {b_height, b_width}, options.exact)};
}

void write_text(OutputFile& file, const View<const void>& array, char separator,
                const WriteOptions& options) {
  constexpr std::size_t block_bytes = std::size_t{1} << 16;
  const Layout& layout = array.layout();
  const bool has_words = options.is_wide || options.has_limbs;
  const std::int64_t words = has_words ? layout.shape()[layout.rank() - 1] : 1;
  const std::int64_t columns = layout.rank() == (has_words ? 3 : 2) ? layout.shape()[1] : 1;
  const std::int64_t count = layout.size() / words;
  // Rows such as 1,5 could be one column with decimal commas, except to ntt and lde, which write these types.
  const bool may_be_residues = layout.type() == Type::uint32 || layout.type() == Type::uint64;
  const bool needs_space = separator == ',' && columns == 2 && count > 4 &&
                           (options.has_limbs || (is_integer(layout.type()) && !may_be_residues));
  fmt::memory_buffer text;
  const auto write_each = [&](const auto& cell_at) {
    for (std::int64_t index = 0; index < count; ++index) {
      append(text, cell_at(index));
      const bool ends_row = (index + 1) % columns == 0;
      text.push_back(ends_row ? '\n' : separator);
      if (needs_space && !ends_row) text.push_back(' ');
      if (text.size() >= block_bytes || index + 1 == count) {
        file.write({text.data(), text.size()});
        text.clear();
      }
    }
  };
  const auto write_all = [&]<class T>(T) {
    write_each([&](std::int64_t index) { return static_cast<const T*>(array.data())[index]; });
  };
  if (options.has_limbs) {
    const auto* const limbs = static_cast<const std::uint64_t*>(array.data());
    write_each([&](std::int64_t index) { return std::span(limbs + index * words, words); });
  } else if (options.is_wide) {
    write_all(Uint256());
  } else if (layout.type() == Type::complex64) {
    write_all(std::complex<float>());
  } else if (layout.type() == Type::complex128) {
    write_all(std::complex<double>());
  } else {
    visit_real(layout.type(), write_all);
  }
}

}  // namespace papilio::io
