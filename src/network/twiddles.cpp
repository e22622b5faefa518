// Computes twiddle tables, of complex numbers and of fields.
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
TwiddleTable add_complex_tables(const Network& network, std::size_t index, const TwiddleFormat& format,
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

// With L blocks, radix R and stride m, twiddle i of block j is w^i, where w = shift^m r^reverse(j) for r of
// order L R.
TwiddleTable add_field_tables(const Network& network, const Prime& prime, std::size_t index,
                              const TwiddleFormat& format, std::vector<std::byte>& bytes) {
  const Step& step = network.steps[index];
  const PrimeNumbers field{Modular(prime.modulus)};
  const RingFacts& ring = facts_of(network.ring);
  const i64 entry_bytes = point_bytes_of(network.ring);
  const Uint256 one = field.power_of_two(ring.montgomery_bits);

  // Appends a table whose entry (j, i) is scale (first ratio^reverse(j))^i, and returns its offset.
  const auto append = [&](i64 blocks, i64 lanes, const Uint256& scale, Uint256 first, const Uint256& ratio) {
    const i64 offset = round_up(std::ssize(bytes), 128);
    bytes.resize(offset + round_up(blocks, lanes) * step.radix * entry_bytes);
    for (i64 count = 0; count < blocks; ++count, first = field.multiply(first, ratio)) {
      const i64 j = kernel::detail::reverse_index(count, log2_down(blocks));
      std::byte* at = &bytes[offset + ((j & -lanes) * step.radix + (j & (lanes - 1))) * entry_bytes];
      Uint256 value = scale;
      for (int i = 0; i < step.radix; ++i, at += lanes * entry_bytes, value = field.multiply(value, first)) {
        const double number = ring.has_double_twiddles ? field.nearest_to_zero(value) : 0;
        std::memcpy(at, ring.has_double_twiddles ? static_cast<const void*>(&number) : &value, entry_bytes);
      }
    }
    return static_cast<std::size_t>(offset);
  };

  TwiddleTable table;
  while (table.low_blocks < step.blocks && format.is_short(table.low_blocks, step.blocks))
    table.low_blocks *= 2;
  const i64 high_blocks = step.blocks / table.low_blocks;
  const Uint256 root = field.power(prime.root, network.longest_axis() / (step.blocks * step.radix));
  const Uint256 scale = step.twiddled == math::Twiddled::all ? field.multiply(prime.scale, one) : one;
  table.low = append(table.low_blocks, format.lanes, scale, field.power(prime.shift, step.stride),
                     field.power(root, high_blocks));
  if (high_blocks > 1) table.high = append(high_blocks, 1, one, 1, root);
  return table;
}

}  // namespace

std::vector<std::byte> field_constants(const Network& network, const Prime& prime) {
  PrimeNumbers numbers{Modular(prime.modulus)};
  for (int k = 0; k < 8; ++k) numbers.roots[k] = numbers.power(prime.root, k * network.longest_axis() / 16);
  return constants_of(network.ring, numbers);
}

TwiddleTable add_twiddles(const Network& network, const Prime* prime, std::size_t index,
                          const TwiddleFormat& format, std::vector<std::byte>& bytes) {
  if (prime != nullptr) return add_field_tables(network, *prime, index, format, bytes);
  const auto add = network.ring == rings::complex64 ? add_complex_tables<float> : add_complex_tables<double>;
  return add(network, index, format, bytes);
}

}  // namespace papilio::recipe
