// What the steps of all rings share: finding a block's twiddles, and the last step's transposes.
//
// A Format says how a ring's packets lie in memory. It has: Ring; Scalar, the type of one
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

/// Step has a static `run`, for a stride that is a whole number of packets.
template <template <class, int, bool Merges, bool Twiddles> class Step, class Format, int R, int... Others>
StepRoutines find_step(int radix, Twiddled twiddled) {
  if constexpr (sizeof...(Others) > 0) {
    if (radix != R) return find_step<Step, Format, Others...>(radix, twiddled);
  }
  if (twiddled == Twiddled::none)
    return {Step<Format, R, false, false>::run, Step<Format, R, true, false>::run};
  return {Step<Format, R, false, true>::run, Step<Format, R, true, true>::run};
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
