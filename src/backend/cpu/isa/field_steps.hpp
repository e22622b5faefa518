// Steps of a network on packets of field elements.
//
// A product is dear in a field, so twiddles are made ready once for each block, and not for each packet.
// A step that can end a transform leaves canonical words: a split of stride 1, or a merge with no twiddles.
#pragma once

#include "backend/cpu/isa/steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

/// How far ahead in each row a step asks for memory. Its arithmetic hides the wait.
inline constexpr int prefetch_bytes = 256;

template <class Format, int R, bool Merges, bool Twiddles>
struct FieldStep {
  using Ring = typename Format::Ring;
  using Scalar = typename Format::Scalar;
  using Value = typename Ring::Value;
  static constexpr int lanes = Format::lanes;

  /// The stride is a whole number of packets.
  static void run(const StepTable& table, const Blocks& blocks) {
    const Ring ring;
    const i64 stride = blocks.stride;
    const i64 width = blocks.width;
    const i64 period = Twiddles && table.carried != nullptr ? field_leaf : lanes;
    const Twiddled twiddled = !Twiddles                                                     ? Twiddled::none
                              : table.twiddled == Twiddled::all || table.carried != nullptr ? Twiddled::all
                                                                                            : Twiddled::rest;
    i64 spectral[R];
    static_for<R>([&](auto slot) PAPILIO_INLINE { spectral[slot] = table.places[slot] * stride; });

    const auto* from = static_cast<const Scalar*>(blocks.from != nullptr ? blocks.from : blocks.data);
    auto* to = static_cast<Scalar*>(blocks.data);
    BlockCounter block(table, Twiddles ? blocks.first : 0);
    for (i64 left = blocks.count; left > 0; --left, from += R * stride, to += R * stride) {
      for (i64 phase = 0; phase < period; phase += lanes) {
        typename Ring::Twiddle twiddles[R];
        if constexpr (Twiddles) make_ready(table, block, phase, twiddles);
        const auto twiddle = [&](auto i) PAPILIO_INLINE { return twiddles[i]; };
        for (i64 column = phase; column < width; column += period) {
          const auto load = [&](i64 row) PAPILIO_INLINE {
            __builtin_prefetch(reinterpret_cast<const char*>(from + row + column) + prefetch_bytes, 0, 2);
            return Format::load(from + row + column);
          };
          if constexpr (Merges) {
            math::merge<R>(
                ring, twiddled, twiddle, [&](auto slot) PAPILIO_INLINE { return load(spectral[slot]); },
                [&](auto i, Value value) PAPILIO_INLINE {
                  Format::store(to + i * stride + column, Twiddles ? value : ring.canonical(value));
                });
          } else {
            math::split<R>(
                ring, twiddled, twiddle, [&](auto i) PAPILIO_INLINE { return load(i * stride); },
                [&](auto slot, Value value)
                    PAPILIO_INLINE { Format::store(to + spectral[slot] + column, value); });
          }
        }
      }
      block.advance(table, 1);
    }
  }

 private:
  /// The twiddles of a block, for the packets that start at column `phase` of a leaf.
  PAPILIO_KERNEL static void make_ready(const StepTable& table, const BlockCounter& block, i64 phase,
                                        typename Ring::Twiddle (&twiddles)[R]) {
    const Scalar* row = static_cast<const Scalar*>(table.low) + block.low * R;
    Scalar products[R];
    if (table.high != nullptr) {
      const Scalar* high = static_cast<const Scalar*>(table.high) + block.high * R;
      for (int i = 0; i < R; i += lanes) {
        const Value product = Ring{}.product(kernel::load_partial<Value>(row + i, R - i),
                                             kernel::load_partial<Value>(high + i, R - i));
        kernel::store_partial(products + i, product, R - i);
      }
      row = products;
    }
    if (table.carried == nullptr) {
      static_for<R>([&](auto i) PAPILIO_INLINE { twiddles[i] = Format::splat(row[i]); });
      return;
    }
    const i64 number = block.high * table.low_blocks + block.low;
    const Value factors =
        Format::load(static_cast<const Scalar*>(table.carried) + number * field_leaf + phase);
    for (int i = 0; i < R; ++i) twiddles[i] = Ring{}.product(Format::splat(row[i]), factors);
  }
};

template <class Format, bool Merges>
void leaf(const StepTable& table, const Blocks& blocks) {
  using Value = typename Format::Ring::Value;
  const typename Format::Ring ring;
  const Twiddled twiddled = table.twiddled == Twiddled::all ? Twiddled::all : Twiddled::rest;
  for_each_leaf<Format, field_leaf>(table, blocks, [&](auto& x, auto twiddle, i64 /*offset*/) PAPILIO_INLINE {
    if constexpr (Merges) {
      math::merge<field_leaf>(
          ring, twiddled, twiddle, [&](auto slot) PAPILIO_INLINE { return x[table.places[slot]]; },
          [&](auto i, Value value) PAPILIO_INLINE { x[i] = value; });
    } else {
      math::split<field_leaf>(
          ring, twiddled, twiddle, [&](auto i) PAPILIO_INLINE { return x[i]; },
          [&](auto slot, Value value) PAPILIO_INLINE { x[table.places[slot]] = ring.canonical(value); });
    }
    return true;
  });
}

}  // namespace papilio::cpu::PAPILIO_TARGET
