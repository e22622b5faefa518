// What a GPU notes of the exact tiles of one round.
#pragma once

#include "math/exact/choice.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

struct TileState {
  math::exact::Attempt attempt;
  math::exact::Span signal;
  math::exact::Span filter;
  math::u64 undecided;
  /// On undecided cells, beyond their first precision.
  double spent;
};

struct Flags {
  math::u32 overflowed;
  math::u32 non_finite;
  math::u32 transformed;
};

/// What the host needs to know of a tile's attempt.
struct Note {
  unsigned char way;
  unsigned char primes;
  bool cuts_filter;
};

struct Ledger {
  TileState* states;
  /// For each tile, the points of its first undecided cells.
  math::i64* slots;
  math::i64 slot_count;
  Flags* flags;
  /// Tiles are numbered from this one.
  math::i64 first_tile;

  PAPILIO_KERNEL void add_undecided(math::i64 tile, math::i64 point) const {
    const auto slot = math::i64(kernel::atomic_add<kernel::MemoryOrder::relaxed>(&states[tile].undecided, 1));
    if (slot < slot_count) slots[tile * slot_count + slot] = point;
  }
  PAPILIO_KERNEL static void raise(math::u32& flag) {
    kernel::atomic_store<kernel::MemoryOrder::relaxed>(&flag, 1);
  }
};

}  // namespace papilio::gpu
