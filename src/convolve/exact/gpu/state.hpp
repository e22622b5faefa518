// The state of the exact tiles of one round, in a GPU's memory. A round is the tiles that are in work at
// once.
#pragma once

#include "convolve/exact/strategy.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

struct TileState {
  math::exact::TilePlan tile_plan;
  math::exact::ExponentRange signal;
  math::exact::ExponentRange filter;
  math::u64 undecided;
  /// With more undecided cells than this, the attempt has failed.
  math::u64 max_undecided;
  /// Nanoseconds that undecided cells have taken in precisions beyond their first.
  double spent;
};

struct Flags {
  math::u32 overflowed;
  math::u32 non_finite;
  math::u32 transformed;
  math::u32 queued;
};

/// What the host needs to know of a tile's attempt.
struct Note {
  unsigned char strategy;
  unsigned char primes;
  bool cuts_filter;
  float time;
};

struct TileStates {
  struct Cell {
    math::u32 tile;
    math::u32 point;
  };

  /// One for each tile; or null where the types alone show that an FFT in doubles gives exact integers.
  TileState* states;
  /// The undecided cells of all tiles, with room for `slot_count` cells of each.
  Cell* queue;
  math::i64 slot_count;
  Flags* flags;
  /// The number, within the job, of the round's tile 0.
  math::i64 first_tile;

  PAPILIO_KERNEL void add_undecided(math::i64 tile, math::i64 point) const {
    using kernel::MemoryOrder;
    if (kernel::atomic_add<MemoryOrder::relaxed>(&states[tile].undecided, 1) < states[tile].max_undecided)
      queue[kernel::atomic_add<MemoryOrder::relaxed>(&flags->queued, 1)] = {math::u32(tile),
                                                                            math::u32(point)};
  }
  PAPILIO_KERNEL static void raise(math::u32& flag) {
    kernel::atomic_store<kernel::MemoryOrder::relaxed>(&flag, 1);
  }
};

}  // namespace papilio::gpu
