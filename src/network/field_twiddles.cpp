// Computes the constants and the twiddle tables of fields.
#include "network/field_twiddles.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/modular.hpp"
#include "ring/float_field.hpp"
#include "ring/goldilocks.hpp"
#include "ring/wide_field.hpp"
#include "ring/word_field.hpp"

namespace papilio::recipe {
namespace {

/// A ring's twiddles are residues times 2 to this power.
int montgomery_bits(Ring ring) {
  switch (ring) {
    case Ring::goldilocks:
    case Ring::float50: return 0;
    case Ring::wide_limbs: return math::limb_bits * math::limb_count;
    default: return 8 * static_cast<int>(point_bytes(ring));
  }
}

double nearest_to_zero(const Modular& field, const Uint256& x) {
  const auto prime = static_cast<i64>(field.modulus().words[0]);
  const auto residue = static_cast<i64>(x.words[0]);
  return static_cast<double>(2 * residue > prime ? residue - prime : residue);
}

/// The powers of the root of order 16. Those that a shorter transform lacks are never used.
std::array<Uint256, 8> fixed_roots(const Modular& field, const Network& network, const Prime& prime) {
  std::array<Uint256, 8> roots;
  for (int k = 0; k < 8; ++k) roots[k] = field.power(prime.root, k * network.longest_axis() / 16);
  return roots;
}

u64 excess_bits(const Modular& field) { return ~u64{0} << bit_width(field.modulus()); }

template <class Word>
math::WordConstants<Word> word_constants(const Modular& field, std::span<const Uint256, 8> roots) {
  constexpr int bits = 8 * sizeof(Word);
  const u64 prime = field.modulus().words[0];
  math::WordConstants<Word> made{.modulus = field.word(),
                                 .prime = static_cast<Word>(prime),
                                 .negated = static_cast<Word>(0 - prime),
                                 .inverse = static_cast<Word>(negated_inverse(prime)),
                                 .square = static_cast<Word>(field.power_of_two(2 * bits).words[0]),
                                 .excess = static_cast<Word>(excess_bits(field)),
                                 .roots = {}};
  for (int k = 0; k < 8; ++k) {
    Uint256 quotient = roots[k] << bits;
    divide(quotient, prime);
    made.roots[k] = {static_cast<Word>(roots[k].words[0]), static_cast<Word>(quotient.words[0])};
  }
  return made;
}

math::FloatConstants float_constants(const Modular& field, std::span<const Uint256, 8> roots) {
  const auto prime = static_cast<double>(field.modulus().words[0]);
  math::FloatConstants made{
      field.word(), prime, 1 / prime, excess_bits(field), nearest_to_zero(field, field.power_of_two(32)), {}};
  for (int k = 0; k < 8; ++k) made.roots[k] = nearest_to_zero(field, roots[k]);
  return made;
}

math::WideWordConstants wide_word_constants(const Modular& field, std::span<const Uint256, 8> roots) {
  math::WideWordConstants made{field.wide(), {}};
  const Uint256 one = field.power_of_two(montgomery_bits(Ring::wide_words));
  for (int k = 0; k < 8; ++k) made.roots[k] = to_wide(field.multiply(roots[k], one));
  return made;
}

math::WideLimbConstants wide_limb_constants(const Modular& field, std::span<const Uint256, 8> roots) {
  using math::limb_bits;
  constexpr int top = math::limb_count - 1;
  constexpr u64 mask = (u64{1} << limb_bits) - 1;
  // Sets the limbs to x + above 2^256.
  const auto set = [](math::WideLimbConstants::Number& limbs, const Uint256& x, u64 above = 0) {
    for (int i = 0; i <= top; ++i) limbs[i] = (x >> limb_bits * i).words[0] & mask;
    limbs[top] += above << (256 - top * limb_bits);
  };
  const Uint256& prime = field.modulus();
  const Uint256 multiple = prime << std::max(0, 249 - bit_width(prime));
  const Uint256 one = field.power_of_two(montgomery_bits(Ring::wide_limbs));

  math::WideLimbConstants made{};
  set(made.prime, prime);
  made.inverse = negated_inverse(prime.words[0]) & mask;
  set(made.negated, 0 - prime, 31);
  set(made.negated_multiple, 0 - multiple, 31);
  made.reciprocal = (u64{1} << 44) / (1 + (multiple >> top * limb_bits).words[0]);
  made.is_own_multiple = multiple == prime;
  set(made.offset, field.negate(field.multiply(9, field.power_of_two(256))), 9);
  for (int i = 0; i < top; ++i) {
    made.offset[i] += u64{1} << 34;
    made.offset[i + 1] -= u64{1} << (34 - limb_bits);
  }
  set(made.square, field.multiply(one, one));
  for (int k = 0; k < 8; ++k) set(made.roots[k], field.multiply(roots[k], one));
  return made;
}

template <class T>
std::vector<std::byte> as_bytes(const T& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::vector<std::byte> field_constants(const Network& network, const Prime& prime) {
  const Modular field(prime.modulus);
  const std::array<Uint256, 8> roots = fixed_roots(field, network, prime);
  switch (network.ring) {
    case Ring::goldilocks: return as_bytes(math::GoldilocksConstants{field.word()});
    case Ring::word31: return as_bytes(word_constants<math::u32>(field, roots));
    case Ring::float50: return as_bytes(float_constants(field, roots));
    case Ring::wide_words: return as_bytes(wide_word_constants(field, roots));
    case Ring::wide_limbs: return as_bytes(wide_limb_constants(field, roots));
    default: return as_bytes(word_constants<u64>(field, roots));
  }
}

// With L blocks, radix R and stride m, block j has w = shift^m r^reverse(j), for r of order L R.
TwiddleTable add_field_twiddles(const Network& network, const Prime& prime, std::size_t index,
                                const TwiddleFormat& format, std::vector<std::byte>& bytes) {
  const Step& step = network.steps[index];
  const Modular field(prime.modulus);
  const i64 entry_bytes = point_bytes(network.ring);
  const Uint256 one = field.power_of_two(montgomery_bits(network.ring));

  // Entry (j, i) is scale (first ratio^reverse(j))^i.
  const auto append = [&](i64 blocks, i64 lanes, const Uint256& scale, Uint256 first, const Uint256& ratio) {
    const i64 offset = round_up(std::ssize(bytes), 128);
    bytes.resize(offset + round_up(blocks, lanes) * step.radix * entry_bytes);
    for (i64 count = 0; count < blocks; ++count, first = field.multiply(first, ratio)) {
      const i64 j = kernel::detail::reverse_index(count, log2_down(blocks));
      std::byte* at = &bytes[offset + ((j & -lanes) * step.radix + (j & (lanes - 1))) * entry_bytes];
      Uint256 value = scale;
      for (int i = 0; i < step.radix; ++i, at += lanes * entry_bytes, value = field.multiply(value, first)) {
        const double number = network.ring == Ring::float50 ? nearest_to_zero(field, value) : 0;
        std::memcpy(at, network.ring == Ring::float50 ? static_cast<const void*>(&number) : &value,
                    entry_bytes);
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

}  // namespace papilio::recipe
