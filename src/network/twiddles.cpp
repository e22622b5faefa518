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

constexpr int max_radix = 16;

/// Montgomery's products by factors that are used many times, modulo an odd prime of one word.
class WordProducts {
 public:
  explicit WordProducts(const Modular& field)
      : modulus_(field.word()),
        inverse_(0 - negated_inverse(modulus_.value)),
        unit_((0 - modulus_.value) % modulus_.value) {}

  [[nodiscard]] u64 factor(const Uint256& x) const { return math::multiply(modulus_, x.words[0], unit_); }
  u64 operator()(u64 x, u64 factor) const {
    const auto [low, high] = kernel::detail::multiply_wide(x, factor);
    const u64 excess = kernel::detail::multiply_wide(low * inverse_, modulus_.value).high;
    return high - excess + (modulus_.value & (0 - u64{high < excess}));
  }

 private:
  math::WordModulus modulus_;
  u64 inverse_;
  /// 2^64, modulo the prime.
  u64 unit_;
};

/// The same modulo a wide prime.
struct WideProducts {
  math::WideModulus modulus;

  [[nodiscard]] math::WideWord factor(const Uint256& x) const { return (*this)(to_wide(x), modulus.square); }
  math::WideWord operator()(const math::WideWord& x, const math::WideWord& factor) const {
    return math::montgomery_product(modulus, x, factor);
  }
};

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
  const auto append = [&](i64 blocks, i64 lanes, const Uint256& scale, const Uint256& first, Uint256 ratio) {
    const i64 offset = round_up(std::ssize(bytes), 128);
    bytes.resize(offset + round_up(blocks, lanes) * step.radix * entry_bytes);
    // A bit of j multiplies its row by the powers of one number, so the table doubles bit by bit. Those
    // products are independent.
    const auto fill = [&]<class Word>(Word /*type*/, const auto& times) {
      const auto at = [&](i64 j, int i) {
        return &bytes[offset + (((j & -lanes) * step.radix + (j & (lanes - 1))) + i * lanes) * sizeof(Word)];
      };
      Uint256 value = scale;
      for (int i = 0; i < step.radix; ++i, value = field.multiply(value, first))
        std::memcpy(at(0, i), &value, sizeof(Word));
      for (i64 half = blocks / 2; half > 0; half /= 2, ratio = field.multiply(ratio, ratio)) {
        std::array<decltype(times.factor(one)), max_radix> factors;
        value = 1;
        for (int i = 0; i < step.radix; ++i, value = field.multiply(value, ratio))
          factors[i] = times.factor(value);
        for (i64 j = 0; j < blocks; j += 2 * half) {
          const std::byte* from = at(j, 0);
          std::byte* to = at(j + half, 0);
          for (int i = 0; i < step.radix; ++i, from += lanes * sizeof(Word), to += lanes * sizeof(Word)) {
            Word word;
            std::memcpy(&word, from, sizeof word);
            word = static_cast<Word>(times(word, factors[i]));
            std::memcpy(to, &word, sizeof word);
          }
        }
      }
    };
    if (entry_bytes == sizeof(math::WideWord)) {
      fill(math::WideWord{}, WideProducts{field.wide()});
    } else if (entry_bytes == sizeof(u64)) {
      fill(u64{}, WordProducts(field));
    } else {
      fill(math::u32{}, WordProducts(field));
    }
    for (i64 at = offset; ring.has_double_twiddles && at < std::ssize(bytes); at += sizeof(double)) {
      u64 residue = 0;
      std::memcpy(&residue, &bytes[at], sizeof residue);
      const double number = field.nearest_to_zero(residue);
      std::memcpy(&bytes[at], &number, sizeof number);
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

std::vector<std::byte> field_constants(RingId ring, i64 order, const Prime& prime) {
  PrimeNumbers numbers{Modular(prime.modulus)};
  const Uint256 root = numbers.power(prime.root, std::max<i64>(1, order / 16));
  Uint256 power = 1;
  for (i64 k = 0; k < 8; k += std::max<i64>(1, 16 / order), power = numbers.multiply(power, root))
    numbers.roots[k] = power;
  return constants_of(ring, numbers);
}

TwiddleTable add_twiddles(const Network& network, const Prime* prime, std::size_t index,
                          const TwiddleFormat& format, std::vector<std::byte>& bytes) {
  if (prime != nullptr) return add_field_tables(network, *prime, index, format, bytes);
  const auto add = network.ring == rings::complex64 ? add_complex_tables<float> : add_complex_tables<double>;
  return add(network, index, format, bytes);
}

}  // namespace papilio::recipe
