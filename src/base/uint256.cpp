// Arithmetic on Uint256, and its text.
#include "base/uint256.hpp"

#include <algorithm>
#include <charconv>

#include "base/fail.hpp"

namespace papilio {
namespace {

__extension__ using Uint128 = unsigned __int128;

}  // namespace

void detail::refuse_negative(i64 value) {
  fail(ErrorCode::invalid_value, "a Uint256 cannot hold ", value,
       "; for a root or a shift, give its residue");
}

std::strong_ordering operator<=>(const Uint256& a, const Uint256& b) {
  return std::lexicographical_compare_three_way(a.words.rbegin(), a.words.rend(), b.words.rbegin(),
                                                b.words.rend());
}

Uint256 operator+(const Uint256& a, const Uint256& b) {
  Uint256 sum;
  Uint128 carry = 0;
  for (int i = 0; i < 4; ++i, carry >>= 64)
    sum.words[i] = static_cast<u64>(carry += Uint128{a.words[i]} + b.words[i]);
  return sum;
}

Uint256 operator-(const Uint256& a, const Uint256& b) {
  return a + Uint256({~b.words[0], ~b.words[1], ~b.words[2], ~b.words[3]}) + 1;
}

Uint256 operator<<(const Uint256& a, int bits) {
  Uint256 shifted;
  for (int i = bits / 64, from = 0; i < 4; ++i, ++from) {
    const Uint128 pair = Uint128{a.words[from]} << 64 | (from > 0 ? a.words[from - 1] : 0);
    shifted.words[i] = static_cast<u64>(pair << bits % 64 >> 64);
  }
  return shifted;
}

Uint256 operator>>(const Uint256& a, int bits) {
  Uint256 shifted;
  for (int i = 0, from = bits / 64; from < 4; ++i, ++from) {
    const Uint128 pair = Uint128{from < 3 ? a.words[from + 1] : 0} << 64 | a.words[from];
    shifted.words[i] = static_cast<u64>(pair >> bits % 64);
  }
  return shifted;
}

int bit_width(const Uint256& a) {
  int top = 3;
  while (top > 0 && a.words[top] == 0) --top;
  return 64 * top + static_cast<int>(std::bit_width(a.words[top]));
}

int trailing_zeros(const Uint256& a) {
  int low = 0;
  while (low < 3 && a.words[low] == 0) ++low;
  return 64 * low + std::countr_zero(a.words[low]);
}

u64 divide(Uint256& a, u64 divisor) {
  Uint128 rest = 0;
  for (int i = 3; i >= 0; --i, rest %= divisor) {
    rest = rest << 64 | a.words[i];
    a.words[i] = static_cast<u64>(rest / divisor);
  }
  return static_cast<u64>(rest);
}

Uint256 Uint256::parse(std::string_view text) {
  const int base = text.starts_with("0x") || text.starts_with("0X") ? 16 : 10;
  const std::string_view digits = text.substr(base == 16 ? 2 : 0);
  Uint256 number;
  bool valid = !digits.empty();
  for (const char& character : digits) {
    u64 digit = 0;
    valid = valid && std::from_chars(&character, &character + 1, digit, base).ec == std::errc{};
    Uint128 carry = digit;
    for (u64& word : number.words) {
      word = static_cast<u64>(carry += Uint128{word} * base);
      carry >>= 64;
    }
    valid = valid && carry == 0;
  }
  if (!valid) {
    fail(ErrorCode::invalid_value, "'", text,
         "' is not a whole number from 0 to 2^256 - 1, in decimal or after 0x in hexadecimal");
  }
  return number;
}

std::string Uint256::to_string() const {
  constexpr std::size_t chunk_digits = 19;
  Uint256 rest = *this;
  const std::string low = std::to_string(divide(rest, 10'000'000'000'000'000'000U));
  return rest == 0 ? low : rest.to_string() + std::string(chunk_digits - low.size(), '0') + low;
}

}  // namespace papilio
