// What the host asks of a ring whose identity it learns at run time.
#pragma once

#include <array>
#include <vector>

#include "base/modular.hpp"
#include "base/numbers.hpp"
#include "ring/list.hpp"

namespace papilio {

using math::RingId;

/// The members of a ring's entry in ring/list.hpp, as values. math::RingEntry describes them.
struct RingFacts {
  i64 point_bytes;
  bool is_field;
  int montgomery_bits;
  bool has_double_twiddles;
  u64 fixed_root;
};

inline constexpr auto ring_facts = []<class... Entry>(math::TypeList<Entry...> /*rings*/) {
  return std::array{RingFacts{Entry::point_bytes, Entry::is_field, Entry::montgomery_bits,
                              Entry::has_double_twiddles, Entry::fixed_root}...};
}(math::Rings{});

constexpr const RingFacts& facts_of(RingId ring) { return ring_facts[static_cast<int>(ring)]; }
constexpr i64 point_bytes_of(RingId ring) { return facts_of(ring).point_bytes; }
/// Whether the ring's elements are four 64-bit words.
constexpr bool is_wide(RingId ring) { return point_bytes_of(ring) == 32; }

/// A prime with its arithmetic and its roots, from which a field's entry makes the ring's Constants.
struct PrimeNumbers : Modular {
  /// Powers 0 to 7 of the root of order 16. A transform of fewer points lacks some, and never uses those.
  std::array<Uint256, 8> roots{};

  /// -1 / p, modulo 2^64.
  [[nodiscard]] u64 negated_inverse() const { return papilio::negated_inverse(modulus().words[0]); }
  /// A mask of the bits of a word above the highest one of p.
  [[nodiscard]] u64 excess_bits() const { return ~u64{0} << bit_width(modulus()); }
  /// The number within p / 2 of zero that has this residue.
  [[nodiscard]] double nearest_to_zero(const Uint256& residue) const;
};

/// The bytes of a field ring's Constants.
std::vector<std::byte> constants_of(RingId ring, const PrimeNumbers& prime);

}  // namespace papilio

/// The rings that an algorithm asks for by name. A field's name gives the most bits of its prime.
namespace papilio::rings {

inline constexpr math::RingId complex64 = math::id_of<math::ComplexEntry<float>>;
inline constexpr math::RingId complex128 = math::id_of<math::ComplexEntry<double>>;
inline constexpr math::RingId word31 = math::id_of<math::WordEntry<math::u32, 2>>;
inline constexpr math::RingId float50 = math::id_of<math::FloatEntry>;

}  // namespace papilio::rings
