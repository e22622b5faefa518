// Chooses a field's ring, and makes its constants.
#include "ring/facts.hpp"

#include "base/fail.hpp"

namespace papilio {

RingId ring_for(i64 element_bytes, const Uint256& largest_prime, bool is_cpu, bool has_fma) {
  const math::FieldNeeds needs{bit_width(largest_prime), largest_prime.words[0], is_cpu, has_fma};
  for (int index = 0; index < math::Rings::size; ++index) {
    bool serves = false;
    math::with_ring(RingId{index}, [&]<class Entry>(Entry /*entry*/) {
      if constexpr (Entry::is_field) serves = Entry::point_bytes == element_bytes && Entry::serves(needs);
    });
    if (serves) return RingId{index};
  }
  fail(ErrorCode::invalid_value, "no ring holds the prime ", largest_prime, " in ", element_bytes, " bytes");
}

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
