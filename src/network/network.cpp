// Building and printing networks.
#include "network/network.hpp"

#include <algorithm>

#include "base/modular.hpp"

namespace papilio::recipe {

void Network::add_axis(std::span<const int> radices, bool right_angle, i64 blocks) {
  for (const int radix : radices) {
    for (Step& earlier : steps) earlier.stride *= radix;
    const bool trivial = blocks == 1 && !right_angle;
    steps.push_back({radix, 1, blocks, right_angle, trivial ? math::Twiddled::none : math::Twiddled::rest});
    blocks *= radix;
  }
  points *= blocks;
}

void Network::add_batch(i64 extent) {
  for (Step& step : steps) step.stride *= extent;
  points *= extent;
}

i64 Network::length_of(const Pass& pass) const {
  i64 length = 1;
  for (const Step& step : steps_of(pass)) length *= step.radix;
  return length;
}

i64 Network::stride_of(const Pass& pass) const { return pass.count == 0 ? 1 : steps_of(pass).back().stride; }

i64 Network::longest_axis() const {
  i64 longest = steps.empty() ? points : 1;
  for (const Step& step : steps) longest = std::max(longest, step.blocks * step.radix);
  return longest;
}

int Network::root_exponent() const {
  if (facts_of(ring).fixed_root == 0 || points < 4) return 1;
  const i64 order = std::min<i64>(points, 16);
  const Modular field(primes.front().modulus);
  const Uint256 fixed = field.power(facts_of(ring).fixed_root, 16 / order);
  int exponent = 1;
  while (field.power(primes.front().root, points / order * exponent) != fixed) exponent += 2;
  return exponent;
}

std::vector<int> binary_radices(int bits, int max_bits) {
  std::vector<int> radices(divide_up(bits, max_bits), 1 << max_bits);
  if (bits % max_bits != 0) radices.front() = 1 << bits % max_bits;
  return radices;
}

std::ostream& operator<<(std::ostream& stream, const Network& network) {
  for (const Pass& pass : network.passes) {
    stream << "  pass of " << network.length_of(pass) << " points";
    if (pass.width > 1) stream << ", " << pass.width << " side by side";
    if (pass.count > 0) stream << ", radices";
    for (const Step& step : network.steps_of(pass)) stream << ' ' << step.radix;
    stream << (pass.chained ? ", chained to the next\n" : "\n");
  }
  return stream;
}

}  // namespace papilio::recipe
