// Makes the constants of a field's ring.
#include "ring/facts.hpp"

namespace papilio {

double PrimeNumbers::nearest_to_zero(const Uint256& residue) const {
  const auto prime = static_cast<i64>(modulus().words[0]);
  const auto x = static_cast<i64>(residue.words[0]);
  return static_cast<double>(2 * x > prime ? x - prime : x);
}

std::vector<std::byte> constants_of(RingId ring, const PrimeNumbers& prime) {
  std::vector<std::byte> bytes;
  math::with_ring(ring, [&]<class Entry>(Entry /*entry*/) {
    if constexpr (Entry::is_field) {
      const auto constants = Entry::constants(prime);
      const auto made = std::as_bytes(std::span(&constants, 1));
      bytes.assign(made.begin(), made.end());
    }
  });
  return bytes;
}

}  // namespace papilio
