// What the steps of all rings share: finding a block's twiddles, and the last step's transposes.
//
// A Format says how a ring's packets lie in memory. It has: Ring; Scalar, the type of one
// point; `lanes`; load, store, splat and transpose.
#pragma once

#include "device/cpu/native_isa.hpp"
#include "network/cpu/routines.hpp"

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

/// The split and the merge of a radix, which is among R and Others. Step has a static `run`, for strides that
/// are a multiple of the lanes.
template <template <class, int, bool Merges, bool Twiddles> class Step, class Format, int R, int... Others>
StepRoutines find_step(int radix, Twiddled twiddled) {
  if constexpr (sizeof...(Others) > 0) {
    if (radix != R) return find_step<Step, Format, Others...>(radix, twiddled);
  }
  if (twiddled == Twiddled::none)
    return {Step<Format, R, false, false>::run, Step<Format, R, true, false>::run};
  return {Step<Format, R, false, true>::run, Step<Format, R, true, true>::run};
}

/// Prefetches the next part of `ahead`: a quarter as many bytes as a butterfly has, and at least a cache
/// line.
template <int ButterflyBytes>
PAPILIO_KERNEL void prefetch_some(Prefetch* ahead) {
  constexpr i64 lines = math::max(1, ButterflyBytes / 256);
  if (ahead == nullptr) return;
  if (ahead->left <= 0) {
    if (ahead->runs > 0) {
      --ahead->runs;
      ahead->at += ahead->stride - (ahead->run_bytes - ahead->left);
      ahead->left = ahead->run_bytes;
    } else if (ahead->then != nullptr) {
      *ahead = *ahead->then;
    } else {
      return;
    }
  }
  for (i64 line = 0; line < lines; ++line) __builtin_prefetch(ahead->at + 64 * line, 0, 2);
  ahead->at += 64 * lines;
  ahead->left -= 64 * lines;
}

/// One butterfly, in place on packets that lie `stride` points apart. The network's root_exponent must be 1.
template <class Format, int R, bool Merges, class Twiddle>
PAPILIO_KERNEL void run_in_place(const typename Format::Ring& ring, Twiddled twiddled, Twiddle twiddle,
                                 typename Format::Scalar* at, i64 stride) {
  const auto spectral = [&](int slot) PAPILIO_INLINE { return at + math::place(R, slot, 1) * stride; };
  if constexpr (Merges) {
    math::merge<R>(
        ring, twiddled, twiddle, [&](auto slot) PAPILIO_INLINE { return Format::load(spectral(slot)); },
        [&](auto i, const auto& value) PAPILIO_INLINE { Format::store(at + i * stride, value); });
  } else {
    math::split<R>(
        ring, twiddled, twiddle, [&](auto i) PAPILIO_INLINE { return Format::load(at + i * stride); },
        [&](auto slot, const auto& value) PAPILIO_INLINE { Format::store(spectral(slot), value); });
  }
}

/// The twiddles of the leaves, which are the butterflies of the last step. Its stride is 1, so each lane
/// takes a block of its own.
template <class Format, int R>
class LeafTwiddles {
 public:
  PAPILIO_KERNEL LeafTwiddles(const StepTable& table, const Blocks& blocks)
      : table_(table), block_(table, blocks.first) {}

  /// Returns a function from i to twiddle i of the next `lanes` blocks.
  PAPILIO_KERNEL auto next(const typename Format::Ring& ring) {
    using Scalar = typename Format::Scalar;
    constexpr int lanes = Format::lanes;
    const Scalar* row = static_cast<const Scalar*>(table_.low) + block_.low * R;
    if (table_.high != nullptr) {
      const Scalar* high = static_cast<const Scalar*>(table_.high) + block_.high * R;
      static_for<R, 1>([&](auto i) PAPILIO_INLINE {
        if constexpr (Format::Ring::is_field) {
          products_[i] = ring.combine(Format::load(row + i * lanes), Format::splat(high[i]));
        } else {
          products_[i] = ring.product(Format::load(row + i * lanes), Format::splat(high[i]));
        }
      });
      row = reinterpret_cast<const Scalar*>(products_);
    }
    block_.advance(table_, lanes);
    return [row](auto i) PAPILIO_INLINE { return Format::load(row + i * lanes); };
  }

 private:
  const StepTable& table_;
  BlockCounter block_;
  typename Format::Ring::Value products_[R];
};

/// Calls `body(x, offset)` for each group of `lanes` leaves, transposed so that x[i] holds point i of each.
/// If `body` returns true, x is written back.
template <class Format, int R, class Body>
PAPILIO_KERNEL void for_each_leaf(const Blocks& blocks, Body body) {
  using Scalar = typename Format::Scalar;
  using Value = typename Format::Ring::Value;
  constexpr int lanes = Format::lanes;
  for (i64 offset = 0; offset < blocks.count * R; offset += R * lanes) {
    Scalar* const data = static_cast<Scalar*>(blocks.data) + offset;
    Value x[R];
    static_for<R / lanes>([&](auto part) PAPILIO_INLINE {
      static_for<lanes>([&](auto lane) PAPILIO_INLINE {
        x[part * lanes + lane] = Format::load(data + lane * R + part * lanes);
      });
      Format::transpose(x + part * lanes);
    });
    if (!body(x, offset)) continue;
    static_for<R / lanes>([&](auto part) PAPILIO_INLINE {
      Format::transpose(x + part * lanes);
      static_for<lanes>([&](auto lane) PAPILIO_INLINE {
        Format::store(data + lane * R + part * lanes, x[part * lanes + lane]);
      });
    });
  }
}

}  // namespace papilio::cpu::PAPILIO_TARGET
