// Reduces an integer as its digits are read, so that it may have any number of them.
#include "io/residues.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>

#include "io/cells.hpp"
#include "io/formats.hpp"

namespace papilio::io {
namespace {

using Double = unsigned __int128;

/// A residue, and one more word for the digits that are being added to it. Least significant first.
using Limbs = std::array<std::uint64_t, wide_words + 1>;

/// x factor + addend, which must fit.
Limbs multiply_add(Limbs x, std::uint64_t factor, std::uint64_t addend) {
  for (std::uint64_t& word : x) {
    const Double sum = Double{word} * factor + addend;
    word = static_cast<std::uint64_t>(sum);
    addend = static_cast<std::uint64_t>(sum >> 64);
  }
  return x;
}

/// Takes y from x, unless it is the larger.
void subtract_if_fits(Limbs& x, const Limbs& y) {
  Limbs difference{};
  bool borrow = false;
  for (std::size_t index = 0; index < x.size(); ++index) {
    const Double word = Double{x[index]} - y[index] - static_cast<int>(borrow);
    difference[index] = static_cast<std::uint64_t>(word);
    borrow = word >> 64 != 0;
  }
  if (!borrow) x = difference;
}

int bit_width(const Limbs& x) {
  int top = wide_words;
  while (top > 0 && x[top] == 0) --top;
  return 64 * top + static_cast<int>(std::bit_width(x[top]));
}

/// Binary long division, for x under 2^63 times the modulus.
void reduce(Limbs& x, const Limbs& modulus) {
  for (int shift = bit_width(x) - bit_width(modulus); shift >= 0; --shift) {
    subtract_if_fits(x, multiply_add(modulus, std::uint64_t{1} << shift, 0));
  }
}

[[noreturn]] void refuse_residue(const Cells& cells, std::string_view cell) {
  fail(cells.place_of(cell),
       "{} is not written as an integer; use digits alone, as the format %d gives, or hexadecimal ones after "
       "0x{}",
       excerpt(cell), cells.advice_for(cell));
}

}  // namespace

std::optional<Uint256> parse_residue(std::string_view word, const Uint256& modulus) {
  const bool is_negative = take_sign(word);
  const bool is_hexadecimal = word.starts_with("0x") || word.starts_with("0X");
  if (is_hexadecimal) word.remove_prefix(2);
  if (word.empty()) return std::nullopt;

  // Both 10^18 and 16^15 are under 2^63, as `reduce` needs.
  const int base = is_hexadecimal ? 16 : 10;
  const std::size_t digits_at_once = is_hexadecimal ? 15 : 18;
  Limbs prime{};
  std::ranges::copy(modulus.words, prime.begin());
  Limbs value{};
  while (!word.empty()) {
    const std::string_view digits = word.substr(0, digits_at_once);
    word.remove_prefix(digits.size());
    std::uint64_t part = 0;
    if (std::from_chars(digits.begin(), digits.end(), part, base).ptr != digits.end()) return std::nullopt;
    std::uint64_t scale = 1;
    for (std::size_t count = 0; count < digits.size(); ++count) scale *= base;
    value = multiply_add(value, scale, part);
    reduce(value, prime);
  }
  if (is_negative && value != Limbs{}) {
    subtract_if_fits(prime, value);
    value = prime;
  }
  return Uint256({value[0], value[1], value[2], value[3]});
}

void check_integers(const Cells& cells, Values values) {
  for (const std::string_view cell : values) {
    if (!parse_residue(cell, ~std::uint64_t{0})) refuse_residue(cells, cell);
  }
}

Array parse_residues(const Cells& cells, Extents shape, const Field& field) {
  const std::size_t rows = shape[0];
  const std::size_t columns = shape[1];
  const std::size_t primes = field.list_size();
  if (primes > 0 && primes != rows) {
    fail(cells.name(), "the file has {}, but the field lists {}; give one row for each prime",
         counted(rows, "row"), counted(primes, "prime"));
  }
  const int words = field.is_wide() ? wide_words : 1;
  if (field.is_wide()) shape.push_back(words);

  const Layout layout(Type::uint64, shape);
  const std::shared_ptr<void> memory = cells.room_for(layout);
  auto* next = static_cast<std::uint64_t*>(memory.get());
  for (std::size_t row = 0; row < rows; ++row) {
    const Uint256 modulus = field.modulus(primes > 0 ? row : 0);
    for (const std::string_view cell : cells.all().subspan(row * columns, columns)) {
      const std::optional<Uint256> residue = parse_residue(cell, modulus);
      if (!residue) refuse_residue(cells, cell);
      next = std::copy_n(residue->words.begin(), words, next);
    }
  }
  return {.view = {memory.get(), layout}, .owner = memory};
}

}  // namespace papilio::io
