// The maps from a thread to its points in the tile, from the tile to the flat array, and from there to
// memory.
#pragma once

#include "network/gpu/shape.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::gpu {

/// The index in the tile of input i of butterfly `number`: the bits of i are inserted into `number` at the
/// phase's position. With position 2 and radix 4, butterfly 6 has the inputs 18, 22, 26 and 30.
PAPILIO_KERNEL int locate(Phase phase, int number, int i) {
  const int at = number >> phase.position << (phase.position + phase.bits) | i << phase.position |
                 (number & ((1 << phase.position) - 1));
  if (phase.column_bits > 0) {  // Bits 2 to 4 move above the other columns.
    const int columns = (1 << phase.column_bits) - 1;
    return (at & (~(8 * columns + 7) | 3)) | (at >> 3 & columns & ~3) | (at >> 2 & 7) << phase.column_bits;
  }
  if (phase.reversed_bits == 0) return at;
  return at >> phase.reversed_bits << phase.reversed_bits |
         int(kernel::detail::reverse_bits(at, phase.reversed_bits));
}

// With a small radix, a thread does several butterflies, 32 apart, so that a warp does neighbouring ones.

/// The index in the tile of a thread's first point.
PAPILIO_KERNEL int base_in_tile(Phase phase, int thread) {
  return locate(
      phase,
      thread >> warp_bits << (warp_bits + phase.thread_bits - phase.bits) | (thread & ((1 << warp_bits) - 1)),
      0);
}

/// What a bit of the number of a thread's point adds to base_in_tile.
PAPILIO_KERNEL int offset_of_bit(const Phase& phase, int bit) {
  return locate(phase, 1 << bit >> phase.bits << warp_bits, 1 << bit & ((1 << phase.bits) - 1));
}

/// The sum of the offsets of the set bits of i.
template <class Offset>
PAPILIO_KERNEL Offset offset_of_point(const Offset (&offsets)[max_thread_bits], int i) {
  return ((i & 8) != 0 ? offsets[3] : 0) + ((i & 4) != 0 ? offsets[2] : 0) + ((i & 2) != 0 ? offsets[1] : 0) +
         ((i & 1) != 0 ? offsets[0] : 0);
}

/// What a thread's point i adds to base_in_tile.
PAPILIO_KERNEL int offset_in_tile(Phase phase, int i) { return offset_of_point(phase.offsets, i); }

/// Where a point lies in shared memory. The gaps avoid bank conflicts: bit b of the index adds 2^(b % 4)
/// modulo 16, so the 16 points that differ in any 4 neighbouring bits have different places modulo 16. Points
/// of 4 bytes are read by an entire warp at once, so their gaps keep bits 0 to 3 apart from bit 4 and from
/// bit 8.
PAPILIO_KERNEL int padded(int index, int point_bytes) {
  if (point_bytes == 4) return index + (index >> 5 & 7) + (index >> 8 << 4) + (index >> 9);
  return index + (index >> 4) + (index >> 8) + (index >> 12);
}

/// The flat index of point `index` of block 0. With 2 low bits and a high position of 8, index 0b101'11 gives
/// 0b101'000000'11.
template <class Form>
PAPILIO_KERNEL i64 spread(const Form& form, const PassArguments& arguments, int index) {
  const int low_bits = form.shape.low_bits;
  if (form.shape.in_columns) return i64{index >> low_bits} << arguments.high_position;
  if (low_bits == form.shape.tile_bits) return index;
  return (index & ((1 << low_bits) - 1)) | i64{index >> low_bits} << arguments.high_position;
}

/// The flat index of point 0 of a block. In a matrix, it is that of the first point in the column of point
/// `index`, or `total_points` if there is no such column.
template <class Form>
PAPILIO_KERNEL i64 corner(const Form& form, const PassArguments& arguments, u32 block, int index) {
  const int low_bits = form.shape.low_bits;
  if (form.shape.in_columns) {
    const u32 column = block << low_bits | (index & ((1 << low_bits) - 1));
    const u32 rest = column / arguments.columns;
    if (rest >= arguments.rests) return arguments.total_points;
    const u32 below = rest & u32((u64{1} << arguments.high_position) - 1);
    return i64{column - rest * arguments.columns} << arguments.point_bits |
           i64{rest - below} << (form.shape.tile_bits - low_bits) | below;
  }
  if (low_bits == form.shape.tile_bits) return i64{block} << low_bits;
  const u32 middle = block & u32((u64{1} << (arguments.high_position - low_bits)) - 1);
  return i64{middle} << low_bits | i64{block - middle} << form.shape.tile_bits;
}

/// The tile of a block, where neighbouring blocks take the same tile of each part of a transform. With 2
/// parts of 4 tiles, blocks 0 to 7 take the tiles 0, 4, 1, 5, 2, 6, 3, 7.
PAPILIO_KERNEL u32 tile_in_parts(const PassArguments& arguments, u32 block) {
  const u32 rest = block >> arguments.part_bits;
  const u32 part = block - (rest << arguments.part_bits);
  const u32 transform = rest / arguments.part_tiles;
  return ((transform << arguments.part_bits) + part - transform) * arguments.part_tiles + rest;
}

/// The bytes from the start of the lines to the point that has this flat index.
PAPILIO_KERNEL i64 offset_of(const Lines& lines, int point_bits, i64 flat, bool reversed) {
  const i64 item = flat >> point_bits;
  const i64 point =
      reversed ? kernel::detail::reverse_index(flat, point_bits) >> lines.repeat_bits : flat & lines.mask;
  return item * lines.item_stride + point * lines.point_stride;
}

}  // namespace papilio::gpu
