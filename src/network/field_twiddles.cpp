// Computes the twiddle tables of fields.
#include "network/field_twiddles.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/modular.hpp"

namespace papilio::recipe {

std::vector<std::byte> field_constants(const Network& network, const Prime& prime) {
  PrimeNumbers numbers{Modular(prime.modulus)};
  for (int k = 0; k < 8; ++k) numbers.roots[k] = numbers.power(prime.root, k * network.longest_axis() / 16);
  return constants_of(network.ring, numbers);
}

// With L blocks, radix R and stride m, twiddle i of block j is w^i, where w = shift^m r^reverse(j) for r of
// order L R.
TwiddleTable add_field_twiddles(const Network& network, const Prime& prime, std::size_t index,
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

}  // namespace papilio::recipe
