// The routines of a field: steps of a network on packets of its elements, and arithmetic on arrays.
//
// A product is dear in a field, so twiddles are made ready once for each block, and not for each packet.
#pragma once

#include "network/cpu/field_format_isa.hpp"
#include "ntt/cpu/routines.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

/// How far ahead a step prefetches, summed over its rows. Its arithmetic hides the wait.
inline constexpr int prefetch_bytes = 2048;
/// Rows that are shorter than this are in L1 already.
inline constexpr i64 min_prefetched_bytes = 2048;

/// One butterfly on packets. A split reads input i at offset `rows(i)`, and writes slot s at `spectral(s)`. A
/// merge reads the slots and writes the rows.
template <class Format, int R, bool Merges, class Twiddle, class Row, class Spectral>
PAPILIO_KERNEL void run_butterfly(const typename Format::Ring& ring, const StepTable& table,
                                  Twiddled twiddled, Twiddle twiddle, const typename Format::Scalar* from,
                                  typename Format::Scalar* to, Row rows, Spectral spectral) {
  using Value = typename Format::Ring::Value;
  Value x[R];
  static_for<R>([&](int i) PAPILIO_INLINE { x[i] = Format::load(from + (Merges ? spectral(i) : rows(i))); });
  if (table.admits) ring.admit(x);
  const auto load = [&](int i) PAPILIO_INLINE { return x[i]; };
  const auto store = [&](int i, const Value& value)
                         PAPILIO_INLINE { Format::store(to + (Merges ? rows(i) : spectral(i)), value); };
  if constexpr (Merges) {
    math::merge<R>(ring, twiddled, twiddle, load, store);
  } else {
    math::split<R>(ring, twiddled, twiddle, load, store);
  }
}

template <class Format>
PAPILIO_KERNEL void make_canonical(const typename Format::Ring& ring, const typename Format::Scalar* from,
                                   typename Format::Scalar* to) {
  Format::store(to, ring.canonical(Format::load(from)));
}

/// The butterflies of one block whose columns are first, first + step, ...
template <class Format, int R, bool Merges, class Twiddle>
PAPILIO_KERNEL void run_columns(const typename Format::Ring& ring, const StepTable& table, Twiddled twiddled,
                                Twiddle twiddle, const Blocks& blocks, const i64 (&spectral)[R], i64 block,
                                i64 first, i64 step) {
  using Scalar = typename Format::Scalar;
  const i64 stride = blocks.stride;
  const Scalar* const from =
      static_cast<const Scalar*>(blocks.from != nullptr ? blocks.from : blocks.data) + block * R * stride;
  Scalar* const to = static_cast<Scalar*>(blocks.data) + block * R * stride;
  // The last merge's outputs are made canonical from a local copy. In the array their rows share a set of L1,
  // and would push each other out.
  const bool keeps = Merges && table.finishes;
  const i64 pitch = keeps ? Format::lanes : stride;
  Scalar kept[R * Format::lanes];
  for (i64 column = first; column < blocks.width; column += step) {
    // Prefetching the output's rows too would put more lines into one set of L2 than it holds.
    if (stride * i64{sizeof(Scalar)} >= min_prefetched_bytes) {
      static_for<R>([&](int slot) PAPILIO_INLINE {
        __builtin_prefetch(reinterpret_cast<const char*>(from + spectral[slot] + column) +
                           prefetch_bytes / R);
      });
    }
    Scalar* const written = keeps ? kept : to + column;
    run_butterfly<Format, R, Merges>(
        ring, table, twiddled, twiddle, from + column, written,
        [&](int i) PAPILIO_INLINE { return i * pitch; },
        [&](int slot) PAPILIO_INLINE { return spectral[slot]; });
    if (!table.finishes) continue;
    static_for<R>([&](int i) PAPILIO_INLINE {
      make_canonical<Format>(ring, written + i * pitch, to + column + i * stride);
    });
  }
}

template <class Format, int R, bool Merges, bool Twiddles>
struct FieldStep {
  /// Runs one step on some blocks, whose stride must be a multiple of the lanes.
  static void run(const StepTable& given_table, const Blocks& given_blocks) {
    // Local copies, so that the compiler knows that no store changes them.
    const StepTable table = given_table;
    const Blocks blocks = given_blocks;
    const auto constants = *static_cast<const typename Format::Ring::Constants*>(table.constants);
    const typename Format::Ring ring(constants);
    const Twiddled twiddled = !Twiddles                         ? Twiddled::none
                              : table.twiddled == Twiddled::all ? Twiddled::all
                                                                : Twiddled::rest;
    i64 spectral[R];
    static_for<R>([&](int slot) PAPILIO_INLINE { spectral[slot] = table.places[slot] * blocks.stride; });
    BlockCounter block(table, Twiddles ? blocks.first : 0);
    BlockTwiddles<Format, R> twiddles;
    for (i64 index = 0; index < blocks.count; ++index, block.advance(table, 1)) {
      if constexpr (Twiddles) twiddles.set(ring, table, block);
      run_columns<Format, R, Merges>(
          ring, table, twiddled, [&](int i) PAPILIO_INLINE { return twiddles(i); }, blocks, spectral, index,
          0, Format::lanes);
    }
  }
};

/// A step of the leaf's radix that also applies `table.carried`, so that each lane has twiddles of its own.
template <class Format, bool Merges>
void carrying_step(const StepTable& given_table, const Blocks& given_blocks) {
  using Scalar = typename Format::Scalar;
  using Twiddles = BlockTwiddles<Format, field_leaf>;
  const StepTable table = given_table;
  const Blocks blocks = given_blocks;
  const auto constants = *static_cast<const typename Format::Ring::Constants*>(table.constants);
  const typename Format::Ring ring(constants);
  i64 spectral[field_leaf];
  for (int slot = 0; slot < field_leaf; ++slot) spectral[slot] = table.places[slot] * blocks.stride;
  BlockCounter block(table, blocks.first);
  for (i64 index = 0; index < blocks.count; ++index, block.advance(table, 1)) {
    Scalar row[field_leaf];
    for (int i = 0; i < field_leaf; i += Format::lanes)
      Format::store(row + i, Twiddles::entries(ring, table, block, i));
    const Scalar* const carried =
        static_cast<const Scalar*>(table.carried) + (block.high * table.low_blocks + block.low) * field_leaf;
    for (i64 phase = 0; phase < field_leaf; phase += Format::lanes) {
      typename Twiddles::Ready twiddles[field_leaf];
      for (int i = 0; i < field_leaf; ++i)
        twiddles[i] = ready(ring, ring.combine(Format::splat(row[i]), Format::load(carried + phase)));
      run_columns<Format, field_leaf, Merges>(
          ring, table, Twiddled::all, [&](int i) PAPILIO_INLINE { return twiddles[i]; }, blocks, spectral,
          index, phase, field_leaf);
    }
  }
}

/// The last step gives each lane a block of its own. `lanes` blocks are the rows of a matrix, whose squares
/// are transposed where they lie, so any number of items may share a point.
template <class Format, bool Merges>
void leaf(const StepTable& given, const Blocks& blocks) {
  using Ring = typename Format::Ring;
  using Scalar = typename Format::Scalar;
  using Value = typename Ring::Value;
  constexpr int lanes = Format::lanes;
  const StepTable table = given;
  const auto constants = *static_cast<const typename Ring::Constants*>(table.constants);
  const Ring ring(constants);
  const Twiddled twiddled = table.twiddled == Twiddled::all ? Twiddled::all : Twiddled::rest;
  const i64 items = blocks.stride;
  const i64 pitch = field_leaf * items;

  const auto transpose_all = [&](Scalar* data) PAPILIO_INLINE {
    for (Scalar* square = data; square < data + pitch; square += lanes) {
      Value x[lanes];
      static_for<lanes>([&](int i) PAPILIO_INLINE { x[i] = Format::load(square + i * pitch); });
      Format::transpose(x);
      static_for<lanes>([&](int i) PAPILIO_INLINE { Format::store(square + i * pitch, x[i]); });
    }
  };
  i64 rows[field_leaf];
  i64 spectral[field_leaf];
  // Cell c of every block is the packet in row c % lanes of square c / lanes. With 4 lanes and one item,
  // point 6 is at 2 * 16 + 4.
  const auto find_rows = [&](i64 item) {
    for (int i = 0; i < field_leaf; ++i) {
      const i64 cell = i * items + item;
      rows[i] = (cell & (lanes - 1)) * pitch + (cell & -lanes);
    }
    for (int slot = 0; slot < field_leaf; ++slot) spectral[slot] = rows[table.places[slot]];
  };
  find_rows(0);

  BlockCounter block(table, blocks.first);
  auto* data = static_cast<Scalar*>(blocks.data);
  for (i64 left = blocks.count; left > 0; left -= lanes, data += lanes * pitch) {
    const Scalar* row = static_cast<const Scalar*>(table.low) + block.low * field_leaf;
    Scalar products[field_leaf * lanes];
    if (table.high != nullptr) {
      const Scalar* high = static_cast<const Scalar*>(table.high) + block.high * field_leaf;
      for (int i = 1; i < field_leaf; ++i)
        Format::store(products + i * lanes,
                      ring.combine(Format::load(row + i * lanes), Format::splat(high[i])));
      row = products;
    }
    block.advance(table, lanes);

    transpose_all(data);
    for (i64 item = 0; item < items; ++item) {
      if (items > 1) find_rows(item);
      run_butterfly<Format, field_leaf, Merges>(
          ring, table, twiddled, [&](int i) PAPILIO_INLINE { return Format::load(row + i * lanes); }, data,
          data, [&](int i) PAPILIO_INLINE { return rows[i]; },
          [&](int slot) PAPILIO_INLINE { return spectral[slot]; });
      if (!table.finishes) continue;
      static_for<field_leaf>(
          [&](int i) PAPILIO_INLINE { make_canonical<Format>(ring, data + rows[i], data + rows[i]); });
    }
    transpose_all(data);
  }
}

/// An element-wise operation up to `multiply`, on dense runs. A reduction is a sum with zero.
template <class Format>
void map(math::CellOperation operation, const void* given, const Operands& operands) {
  using Ring = typename Format::Ring;
  using Scalar = typename Format::Scalar;
  using Value = typename Ring::Value;
  const auto constants = *static_cast<const typename Ring::Constants*>(given);
  const Ring ring(constants);
  const auto* const a = static_cast<const Scalar*>(operands.a);
  const auto* const b = static_cast<const Scalar*>(operands.b);
  const Scalar zero{};
  const bool steps = b != nullptr && operands.b_step != 0;
  const Value fixed = Format::splat(b != nullptr ? *b : zero);
  for (i64 i = 0, count = operands.count; i < count; i += Format::lanes) {
    __builtin_prefetch(reinterpret_cast<const char*>(a + i) + prefetch_bytes, 0, 2);
    if (steps) __builtin_prefetch(reinterpret_cast<const char*>(b + i) + prefetch_bytes, 0, 2);
    Value x[2] = {Format::load(a + i), steps ? Format::load(b + i) : fixed};
    ring.admit(x);
    if (operation == math::CellOperation::multiply) {
      x[0] = ring.product(x[0], ring.twiddle_of(x[1]));
    } else {
      auto sum = ring.lead(ring.lift(x[0]));
      auto difference = ring.lift(x[1]);
      ring.template butterfly<2, 0>(sum, difference);
      x[0] = ring.reduce(operation == math::CellOperation::subtract ? difference : sum);
    }
    Format::store(static_cast<Scalar*>(operands.out) + i, ring.canonical(x[0]));
  }
}

template <class Format>
FieldRoutines field_routines() {
  FieldRoutines routines{Format::lanes, find_step<FieldStep, Format, 2, 4, 8, 16>, {}, {}, map<Format>};
  if constexpr (Format::lanes > 1) {
    routines.carrying = {carrying_step<Format, false>, carrying_step<Format, true>};
    routines.leaf = {leaf<Format, false>, leaf<Format, true>};
  }
  return routines;
}

}  // namespace papilio::cpu::PAPILIO_TARGET
