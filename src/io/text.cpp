// Text: tables of numbers, and job files.
#include <algorithm>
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

/// Refuses 1,000 and 0,05 and -0,5, which nobody means as two integers. 007,042 is two.
void check_commas(const Cells& cells, Values row) {
  for (std::size_t column = 1; column < row.size(); ++column) {
    const std::string_view left = row[column - 1];
    const std::string_view right = row[column];
    if (left.end() + 1 != right.begin() || !is_digits(right)) continue;
    const std::string_view left_digits = left.substr(left.starts_with('-') ? 1 : 0);
    const bool is_padded = right.size() > 1 && right.front() == '0' && left_digits.size() < right.size();
    if ((is_padded && is_digits(left_digits)) || (left == "-0" && row.size() == 2)) {
      fail(cells.place_of(left),
           "{} may be one number or two; for decimal commas end each value with a semicolon, for two numbers "
           "put a space after the comma, and do not group thousands",
           excerpt({left.begin(), right.end()}));
    }
  }
}

void check_rectangular(const Cells& cells, void (&check_values)(const Cells&, Values)) {
  const Row& first = cells.rows().front();
  const std::string_view corner = cells.all().front();
  // Empty columns on the left are a margin only where several rows agree on them.
  if (first.indent > 0 && first.separator != '\t' && cells.rows().size() == 1) {
    fail(cells.place_of(corner), "cell 1 is empty; write a number there, or nan");
  }
  Values rest = cells.all();
  for (const Row& row : cells.rows()) {
    const Values values = rest.first(row.size);
    rest = rest.subspan(row.size);
    if (row.separator == ',') check_commas(cells, values);
    if (row.size == first.size && row.indent == first.indent) continue;

    // A word is a better cause to name than the count that it upsets.
    check_values(cells, cells.all().first(first.size));
    check_values(cells, values);
    if (row.indent != first.indent) {
      const std::string_view cell = row.indent > first.indent ? values.front() : corner;
      fail(cells.place_of(cell), "cell {} is empty; write a number there, or nan{}",
           std::min(row.indent, first.indent) + 1, cells.header_advice(cell));
    }
    const bool has_commas = row.separator == ',' || first.separator == ',';
    const bool is_second = &row == &first + 1;
    fail(cells.place_of(values.front()), "ragged rows: this one has {}, but line {} has {}{}{}",
         counted(row.size, "value"), cells.line_of(corner), first.size,
         has_commas && std::min(row.size, first.size) == 1
             ? "; decimal commas need a semicolon after each value"
             : "",
         is_second ? cells.header_advice(corner) : "");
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
  const Cells cells(path, options);
  check_rectangular(cells, options.field ? check_integers : check_numbers);
  const Extents shape = {std::ssize(cells.rows()), static_cast<std::int64_t>(cells.rows().front().size)};
  return options.field ? parse_residues(cells, shape, *options.field)
                       : parse_numbers(cells, cells.all(), shape, options.exact);
}

std::pair<Array, Array> read_job(const std::string& path, const ReadOptions& options) {
  const Cells cells(path, options);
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
  fmt::memory_buffer text;
  const auto write_each = [&](const auto& cell_at) {
    for (std::int64_t index = 0; index < count; ++index) {
      append(text, cell_at(index));
      text.push_back((index + 1) % columns == 0 ? '\n' : separator);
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
