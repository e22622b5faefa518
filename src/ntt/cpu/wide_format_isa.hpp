// How packets of a wide field's elements lie in memory: four words for each element, where registers hold
// limbs.
#pragma once

#include "network/cpu/steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

/// These two take an element for each lane. Packet i holds word i of them all.
PAPILIO_KERNEL void load_words(const u64* at, Native<u64> (&words)[4]) {
  using Lane = Native<u64>;
  Lane x[4];
  static_for<4>([&](int i) PAPILIO_INLINE { x[i] = kernel::load_unaligned<Lane>(at + i * Lane::size); });
  const Lane evens[2] = {Lane::evens(x[0], x[1]), Lane::evens(x[2], x[3])};
  const Lane odds[2] = {Lane::odds(x[0], x[1]), Lane::odds(x[2], x[3])};
  words[0] = Lane::evens(evens[0], evens[1]);
  words[1] = Lane::evens(odds[0], odds[1]);
  words[2] = Lane::odds(evens[0], evens[1]);
  words[3] = Lane::odds(odds[0], odds[1]);
}
PAPILIO_KERNEL void store_words(u64* at, const Native<u64> (&words)[4]) {
  using Lane = Native<u64>;
  static_for<2>([&](auto half) PAPILIO_INLINE {
    const Lane evens = Lane::zip<half>(words[0], words[2]);
    const Lane odds = Lane::zip<half>(words[1], words[3]);
    kernel::store_unaligned(at + 2 * half * Lane::size, Lane::zip<0>(evens, odds));
    kernel::store_unaligned(at + (2 * half + 1) * Lane::size, Lane::zip<1>(evens, odds));
  });
}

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
    Lane words[4];
    load_words(reinterpret_cast<const u64*>(at), words);
    return Ring::unpack(words);
  }

  PAPILIO_KERNEL static void store(Scalar* at, const Value& value) {
    Lane words[4];
    Ring::pack(value, words);
    store_words(reinterpret_cast<u64*>(at), words);
  }

  PAPILIO_KERNEL static Value splat(const Scalar& x) {
    Lane words[4];
    static_for<4>([&](int i) PAPILIO_INLINE { words[i] = kernel::broadcast<Lane>(x.words[i]); });
    return Ring::unpack(words);
  }
};

}  // namespace papilio::cpu::PAPILIO_TARGET
