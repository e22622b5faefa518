// Computes complex twiddle tables.
#include "network/twiddles.hpp"

#include <cstring>
#include <numeric>

#include "ring/roots.hpp"

namespace papilio::recipe {
namespace {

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

/// Entry j is j with its digits reversed, times `unit`. For the digits 2, 3, that is 0, 3, 1, 4, 2, 5.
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

// With L blocks and radix R, twiddle i of block j is w^i, where w = r^reverse(j) for r of order L R. So with
// L = 4 and R = 2, the blocks have w = 1, r^2, r, r^3. On the axis of a right-angle convolution, w = r^(4
// reverse(j) - 1) for r of order 4 L R.
template <class Real>
TwiddleTable add_tables(const Network& network, std::size_t index, const TwiddleFormat& format,
                        std::vector<std::byte>& bytes) {
  const Step& step = network.steps[index];
  const i64 unit = step.right_angle ? 4 : 1;
  const i64 order = unit * step.blocks * step.radix;
  const Roots roots(order);

  const auto append = [&](const std::vector<i64>& exponents, i64 lanes, bool is_low) {
    const i64 offset = round_up(std::ssize(bytes), 128);
    constexpr i64 word_bytes = sizeof(Real);
    const i64 rows = std::lcm(std::ssize(exponents), lanes);
    bytes.resize(offset + rows * step.radix * 2 * word_bytes);
    for (i64 j = 0; j < rows; ++j) {
      const i64 own = exponents[j % std::ssize(exponents)];
      const i64 first = is_low && step.right_angle ? (own + order - 1) % order : own;
      const i64 lane = j % lanes;
      i64 exponent = 0;
      for (int i = 0; i < step.radix; ++i) {
        const Precise value = roots(exponent);
        const i64 row = ((j - lane) * step.radix + i * lanes) * 2;
        for (int part = 0; part < 2; ++part) {
          const i64 at = row + (format.planar ? part * lanes + lane : lane * 2 + part);
          const auto word = static_cast<Real>(part == 0 ? value.re : value.im);
          std::memcpy(&bytes[offset + at * word_bytes], &word, word_bytes);
        }
        exponent += exponent + first < order ? first : first - order;
      }
    }
    return static_cast<std::size_t>(offset);
  };

  const std::vector<int> digits = digits_of(network, index);
  TwiddleTable table;
  std::size_t low_digits = 0;
  while (low_digits < digits.size() && format.is_short(table.low_blocks, step.blocks))
    table.low_blocks *= digits[low_digits++];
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
  return (network.ring == rings::complex64 ? add_tables<float> : add_tables<double>)(network, index, format,
                                                                                     bytes);
}

}  // namespace papilio::recipe
