// Computes twiddle tables.
#include "recipe/twiddles.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "math/complex.hpp"
#include "math/goldilocks.hpp"

namespace papilio::recipe {
namespace {

/// Powers of a root, each the product of two from short tables.
template <class Arithmetic>
class Powers {
 public:
  using Number = typename Arithmetic::Number;

  Powers(const Arithmetic& arithmetic, i64 order) : bits_((log2_up(order) + 1) / 2) {
    for (i64 i = 0; i < power_of_two(bits_); ++i) fine_.push_back(arithmetic.power(i, order));
    for (i64 i = 0; i < order; i += power_of_two(bits_)) coarse_.push_back(arithmetic.power(i, order));
  }

  Number operator()(i64 exponent) const {
    return Arithmetic::times(coarse_[exponent >> bits_], fine_[exponent & (power_of_two(bits_) - 1)]);
  }

 private:
  int bits_;
  std::vector<Number> fine_;
  std::vector<Number> coarse_;
};

/// Works in long double, so that a twiddle's error is little more than its last rounding.
template <class Real>
struct ComplexArithmetic {
  using Number = math::Complex<long double>;
  using Word = Real;
  static constexpr int words = 2;
  Number scale{1, 0};

  static Number power(i64 exponent, i64 order) {
    const long double angle = 2 * std::numbers::pi_v<long double> * exponent / order;
    return {std::cos(angle), -std::sin(angle)};
  }
  static Number times(Number a, Number b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  static Word word(Number x, int part) { return static_cast<Word>(part == 0 ? x.re : x.im); }
};

struct GoldilocksArithmetic {
  using Number = u64;
  using Word = u64;
  static constexpr int words = 1;
  u64 root;
  i64 points;
  Number scale;

  [[nodiscard]] Number power(i64 exponent, i64 order) const {
    return power_mod(root, points / order * exponent, math::goldilocks_prime);
  }
  static Number times(u64 a, u64 b) { return math::GoldilocksWords{}.product(a, b); }
  static Word word(Number x, int /*part*/) { return x; }
};

/// The prime digits of the block numbers of step `index`, least significant first.
std::vector<int> digits_of(const Network& network, std::size_t index) {
  std::vector<int> digits;
  for (; network.steps[index].blocks > 1; --index) {
    const int radix = network.steps[index - 1].radix;
    if (radix % 2 == 0) {
      digits.insert(digits.end(), log2_down(radix), 2);
    } else {
      digits.push_back(radix);
    }
  }
  return digits;
}

/// Each number that these digits can write, with its digits reversed, times `unit`.
std::vector<i64> reversed_numbers(std::span<const int> digits, i64 unit) {
  for (const int digit : digits) unit *= digit;
  std::vector<i64> numbers{0};
  for (const int digit : digits) {
    unit /= digit;
    const std::size_t count = numbers.size();
    for (std::size_t i = 0; i < count * (digit - 1); ++i) numbers.push_back(numbers[i] + unit);
  }
  return numbers;
}

// With L blocks and radix R, block j has w = r^reverse(j), for r of order L R. On a folded axis it has
// w = r^(4 reverse(j) - 1), for r of order 4 L R.
template <class Arithmetic>
TwiddleTable add_tables(const Arithmetic& arithmetic, const Network& network, std::size_t index,
                        const TwiddleFormat& format, std::vector<std::byte>& bytes) {
  const Step& step = network.steps[index];
  const i64 unit = step.folded ? 4 : 1;
  const i64 order = unit * step.blocks * step.radix;
  const Powers powers(arithmetic, order);

  const auto append = [&](const std::vector<i64>& exponents, i64 lanes, bool is_low) {
    const i64 offset = round_up(std::ssize(bytes), 128);
    constexpr i64 word_bytes = sizeof(typename Arithmetic::Word);
    bytes.resize(offset +
                 round_up(std::ssize(exponents), lanes) * step.radix * Arithmetic::words * word_bytes);
    for (i64 j = 0; j < std::ssize(exponents); ++j) {
      const i64 first = is_low && step.folded ? (exponents[j] + order - 1) % order : exponents[j];
      const i64 lane = j % lanes;
      i64 exponent = 0;
      for (int i = 0; i < step.radix; ++i) {
        auto value = powers(exponent);
        if (is_low && step.twiddled == math::Twiddled::all)
          value = Arithmetic::times(value, arithmetic.scale);
        const i64 row = ((j - lane) * step.radix + i * lanes) * Arithmetic::words;
        for (int part = 0; part < Arithmetic::words; ++part) {
          const i64 at = row + (format.planar ? part * lanes + lane : lane * Arithmetic::words + part);
          const auto word = Arithmetic::word(value, part);
          std::memcpy(&bytes[offset + at * word_bytes], &word, word_bytes);
        }
        exponent += exponent + first < order ? first : first - order;
      }
    }
    return static_cast<std::size_t>(offset);
  };

  const std::vector<int> digits = digits_of(network, index);
  const bool whole = step.blocks <= format.whole_blocks;
  TwiddleTable table;
  std::size_t low_digits = 0;
  const auto is_short = [&](i64 blocks) {
    if (format.low_blocks > 0) return blocks < format.low_blocks;
    return whole || blocks < format.lanes || blocks < step.blocks / blocks;
  };
  while (low_digits < digits.size() && is_short(table.low_blocks)) table.low_blocks *= digits[low_digits++];
  const i64 high_blocks = step.blocks / table.low_blocks;
  table.low =
      append(reversed_numbers(std::span(digits).first(low_digits), unit * high_blocks), format.lanes, true);
  if (high_blocks > 1)
    table.high = append(reversed_numbers(std::span(digits).subspan(low_digits), unit), 1, false);
  return table;
}

}  // namespace

TwiddleTable add_twiddles(const Network& network, std::size_t index, const TwiddleFormat& format,
                          std::vector<std::byte>& bytes) {
  switch (network.ring) {
    case Ring::complex64: return add_tables(ComplexArithmetic<float>{}, network, index, format, bytes);
    case Ring::complex128: return add_tables(ComplexArithmetic<double>{}, network, index, format, bytes);
    default:
      return add_tables(GoldilocksArithmetic{network.root, network.points, network.scale}, network, index,
                        format, bytes);
  }
}

}  // namespace papilio::recipe
