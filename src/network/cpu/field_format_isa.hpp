// How packets of a field's elements lie in memory, and the twiddles of a block in the form that multiplies
// fastest.
#pragma once

#include "network/cpu/steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

/// The Format of a ring whose value is one packet.
template <class Arithmetic>
struct PacketFormat {
  using Ring = Arithmetic;
  using Value = typename Ring::Value;
  using Lane = Value;
  using Scalar = typename Value::Element;
  static constexpr int lanes = Value::size;

  PAPILIO_KERNEL static Value load(const Scalar* at) { return kernel::load_unaligned<Value>(at); }
  PAPILIO_KERNEL static void store(Scalar* at, Value value) { kernel::store_unaligned(at, value); }
  PAPILIO_KERNEL static Value splat(Scalar x) { return kernel::broadcast<Value>(x); }
  PAPILIO_KERNEL static void transpose(Value* rows) { kernel::transpose(rows); }
};

/// A table's entry as a twiddle for many packets: in the form that the ring multiplies fastest, if it has
/// one.
template <class Ring>
PAPILIO_KERNEL auto ready(const Ring& ring, const typename Ring::Value& entry) {
  if constexpr (requires { ring.factor_of(entry); }) {
    return ring.factor_of(entry);
  } else {
    return typename Ring::Twiddle(entry);
  }
}

/// The twiddles of one block. They are kept in memory, from where a broadcast costs no more than a load.
template <class Format, int R>
class BlockTwiddles {
 public:
  using Ring = typename Format::Ring;
  using Ready = decltype(ready(*static_cast<const Ring*>(nullptr), typename Ring::Value{}));

  PAPILIO_KERNEL void set(const Ring& ring, const StepTable& table, const BlockCounter& block) {
    for (int i = 0; i < R; i += lanes) {
      const auto parts = kernel::detail::bit_cast<Parts>(ready(ring, entries(ring, table, block, i)));
      static_for<part_count>([&](int part)
                                 PAPILIO_INLINE { kernel::store(words_[part] + i, parts.of[part]); });
    }
    asm("" : "+m"(words_));  // Or the compiler would pick them out of registers.
  }

  PAPILIO_KERNEL Ready operator()(int i) const {
    Parts parts;
    static_for<part_count>([&](int part)
                               PAPILIO_INLINE { parts.of[part] = kernel::broadcast<Lane>(words_[part][i]); });
    return kernel::detail::bit_cast<Ready>(parts);
  }

  /// A packet of a block's table entries, from number i on.
  PAPILIO_KERNEL static typename Ring::Value entries(const Ring& ring, const StepTable& table,
                                                     const BlockCounter& block, int i) {
    using Scalar = typename Format::Scalar;
    const auto low = Format::load(static_cast<const Scalar*>(table.low) + block.low * R + i);
    if (table.high == nullptr) return low;
    return ring.combine(low, Format::load(static_cast<const Scalar*>(table.high) + block.high * R + i));
  }

 private:
  using Lane = typename Format::Lane;
  static constexpr int lanes = Format::lanes;
  static constexpr int part_count = int{sizeof(Ready)} / int{sizeof(Lane)};
  struct Parts {
    Lane of[part_count];
  };

  alignas(Lane) typename Lane::Element words_[part_count][R > lanes ? R : lanes];
};

}  // namespace papilio::cpu::PAPILIO_TARGET
