// Steps of a network on packets, for any ring.
//
// A Format says how a ring's packets lie in memory. It has: Ring and ScalarRing; Scalar, the type of one
// point; `lanes`; load, store, splat and transpose.
#pragma once

#include "backend/cpu/isa/parts.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

using math::static_for;
using math::Twiddled;

/// Counts through the blocks of an axis, as a row of the low table and one of the high table.
struct BlockCounter {
  i64 low;
  i64 high = 0;

  PAPILIO_KERNEL BlockCounter(const StepTable& table, i64 first) : low(first) {
    if (low < table.low_blocks) return;
    high = first % table.blocks / table.low_blocks;
    low = first % table.low_blocks;
  }
  PAPILIO_KERNEL void advance(const StepTable& table, i64 count) {
    low += count;
    if (low < table.low_blocks) return;
    low = 0;
    if (++high * table.low_blocks == table.blocks) high = 0;
  }
};

template <class Format, int R>
PAPILIO_KERNEL int place_of(const StepTable& table, int slot) {
  return Format::Ring::exact ? table.places[slot] : math::place(R, slot, 1);
}

/// A step whose stride is a whole number of packets, so that all lanes share their twiddles.
template <class Format, int R, bool Merges, bool Twiddles>
void step(const StepTable& table, const Blocks& blocks) {
  using Scalar = typename Format::Scalar;
  const typename Format::Ring ring;
  const i64 stride = blocks.stride;
  const i64 width = blocks.width;
  const bool scales = Format::Ring::exact && table.twiddled == Twiddled::all;
  const Twiddled twiddled = !Twiddles ? Twiddled::none : scales ? Twiddled::all : Twiddled::rest;
  i64 spectral[R];
  static_for<R>([&](auto slot)
                    PAPILIO_INLINE { spectral[slot] = place_of<Format, R>(table, slot) * stride; });

  auto* data = static_cast<Scalar*>(blocks.data);
  BlockCounter block(table, Twiddles ? blocks.first : 0);
  for (i64 left = blocks.count; left > 0; --left, data += R * stride) {
    const Scalar* row = nullptr;
    Scalar products[R];
    if constexpr (Twiddles) {
      row = static_cast<const Scalar*>(table.low) + block.low * R;
      if (table.high != nullptr) {
        const Scalar* high = static_cast<const Scalar*>(table.high) + block.high * R;
        for (int i = 0; i < R; ++i) products[i] = typename Format::ScalarRing{}.product(row[i], high[i]);
        row = products;
      }
      block.advance(table, 1);
    }
    const auto twiddle = [&](auto i) PAPILIO_INLINE { return Format::splat(row[i]); };
    for (Scalar* at = data; at != data + width; at += Format::lanes) {
      if constexpr (Merges) {
        math::merge<R>(
            ring, twiddled, twiddle,
            [&](auto slot) PAPILIO_INLINE { return Format::load(at + spectral[slot]); },
            [&](auto i, const auto& value) PAPILIO_INLINE { Format::store(at + i * stride, value); });
      } else {
        math::split<R>(
            ring, twiddled, twiddle, [&](auto i) PAPILIO_INLINE { return Format::load(at + i * stride); },
            [&](auto slot, const auto& value) PAPILIO_INLINE { Format::store(at + spectral[slot], value); });
      }
    }
  }
}

template <class Format, int R, int... Others>
StepRoutines find_step(int radix, Twiddled twiddled) {
  if constexpr (sizeof...(Others) > 0) {
    if (radix != R) return find_step<Format, Others...>(radix, twiddled);
  }
  if (twiddled == Twiddled::none) return {step<Format, R, false, false>, step<Format, R, true, false>};
  return {step<Format, R, false, true>, step<Format, R, true, true>};
}

/// A step of stride 1 gives each lane a block of its own. This calls `body(x, twiddle, offset)` for each
/// group of `lanes` blocks, with point i of every block in x[i]. If `body` returns true, x is put back.
template <class Format, int R, class Body>
PAPILIO_KERNEL void for_each_leaf(const StepTable& table, const Blocks& blocks, Body body) {
  using Scalar = typename Format::Scalar;
  using Value = typename Format::Ring::Value;
  constexpr int lanes = Format::lanes;
  BlockCounter block(table, blocks.first);
  for (i64 offset = 0; offset < blocks.count * R; offset += R * lanes) {
    Scalar* const data = static_cast<Scalar*>(blocks.data) + offset;
    const Scalar* row = static_cast<const Scalar*>(table.low) + block.low * R;
    Value products[R];
    if (table.high != nullptr) {
      const Scalar* high = static_cast<const Scalar*>(table.high) + block.high * R;
      static_for<R, 1>([&](auto i) PAPILIO_INLINE {
        products[i] = typename Format::Ring{}.product(Format::load(row + i * lanes), Format::splat(high[i]));
      });
      row = reinterpret_cast<const Scalar*>(products);
    }
    block.advance(table, lanes);

    Value x[R];
    static_for<R / lanes>([&](auto part) PAPILIO_INLINE {
      static_for<lanes>([&](auto lane) PAPILIO_INLINE {
        x[part * lanes + lane] = Format::load(data + lane * R + part * lanes);
      });
      Format::transpose(x + part * lanes);
    });
    if (!body(x, [&](auto i) PAPILIO_INLINE { return Format::load(row + i * lanes); }, offset)) continue;
    static_for<R / lanes>([&](auto part) PAPILIO_INLINE {
      Format::transpose(x + part * lanes);
      static_for<lanes>([&](auto lane) PAPILIO_INLINE {
        Format::store(data + lane * R + part * lanes, x[part * lanes + lane]);
      });
    });
  }
}

}  // namespace papilio::cpu::PAPILIO_TARGET
