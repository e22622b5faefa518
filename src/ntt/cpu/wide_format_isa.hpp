// How packets of a wide field's elements lie in memory: four words for each element, where registers hold
// limbs.
#pragma once

#include "network/cpu/steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <template <class> class Arithmetic>
struct WideFormat {
  using Lane = Native<u64>;
  using Ring = Arithmetic<Lane>;
  using Value = typename Ring::Value;
  struct Scalar {
    u64 words[4];
  };
  static constexpr int lanes = Lane::size;

  PAPILIO_KERNEL static Value load(const Scalar* at) {
    Lane x[4];
    static_for<4>([&](int i) PAPILIO_INLINE {
      x[i] = kernel::load_unaligned<Lane>(reinterpret_cast<const u64*>(at) + i * lanes);
    });
    const Lane evens[2] = {Lane::evens(x[0], x[1]), Lane::evens(x[2], x[3])};
    const Lane odds[2] = {Lane::odds(x[0], x[1]), Lane::odds(x[2], x[3])};
    return Ring::unpack({Lane::evens(evens[0], evens[1]), Lane::evens(odds[0], odds[1]),
                         Lane::odds(evens[0], evens[1]), Lane::odds(odds[0], odds[1])});
  }

  PAPILIO_KERNEL static void store(Scalar* at, const Value& value) {
    Lane x[4];
    Ring::pack(value, x);
    static_for<2>([&](auto half) PAPILIO_INLINE {
      const Lane evens = Lane::zip<half>(x[0], x[2]);
      const Lane odds = Lane::zip<half>(x[1], x[3]);
      u64* const words = reinterpret_cast<u64*>(at) + 2 * half * lanes;
      kernel::store_unaligned(words, Lane::zip<0>(evens, odds));
      kernel::store_unaligned(words + lanes, Lane::zip<1>(evens, odds));
    });
  }

  PAPILIO_KERNEL static Value splat(const Scalar& x) {
    Lane words[4];
    static_for<4>([&](int i) PAPILIO_INLINE { words[i] = kernel::broadcast<Lane>(x.words[i]); });
    return Ring::unpack(words);
  }
};

}  // namespace papilio::cpu::PAPILIO_TARGET
