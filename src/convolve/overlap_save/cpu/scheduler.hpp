// How threads divide the tiles of a convolution, and the workspace.
#pragma once

#include <algorithm>

#include "convolve/overlap_save/cpu/round_trip.hpp"

namespace papilio::cpu {

/// With this many tiles for each thread, all threads end at about the same time.
inline constexpr i64 tasks_for_balance = 4;

/// Redoing a cell by itself may take far longer than its task was expected to. From this many terms on, each
/// such cell is followed by a report of progress, at which the run may be cancelled.
inline constexpr double terms_for_a_report = 256;

/// Threads take a tile each, unless tiles are few and large: then they share each one. There are only as many
/// threads as have room. The workspace has a slot for each tile that is under way, then the threads'
/// blocks, and then their notes.
class TileScheduler {
 public:
  /// Each slot has `own_bytes` for the caller, after its tile. Each thread has `note_bytes` for it.
  TileScheduler(const Threads& threads, const RoundTrip& transform, const recipe::Tiling& tiling, i64 tiles,
                i64 own_bytes, i64 room, bool may_spread, i64 note_bytes = 0)
      : tile_bytes_(recipe::tile_memory(tiling)),
        own_bytes_(own_bytes),
        block_bytes_(recipe::block_memory(tiling)),
        note_bytes_(note_bytes),
        time_(transform.time()) {
    const i64 fit = room / (tile_bytes_ + own_bytes_ + block_bytes_ + note_bytes_);
    shares_ = transform.has_two_passes() &&
              (!may_spread || tiles < tasks_for_balance * threads.count() || fit < threads.count());
    threads_ = threads.at_most(shares_ ? (room - tile_bytes_ - own_bytes_) / (block_bytes_ + note_bytes_)
                                       : std::min<i64>(fit, threads.workers_for({tiles, time_})));
  }

  /// The number of slots.
  [[nodiscard]] int count() const { return shares_ ? 1 : threads_.count(); }
  [[nodiscard]] i64 bytes() const {
    return count() * (tile_bytes_ + own_bytes_) + threads_.count() * (block_bytes_ + note_bytes_);
  }
  [[nodiscard]] std::byte* own(std::byte* memory, int slot) const { return tile(memory, slot) + tile_bytes_; }
  /// Those of the first thread of a slot. The next thread's follow.
  [[nodiscard]] std::byte* notes(std::byte* memory, int slot) const {
    return tile(memory, count()) + threads_.count() * block_bytes_ + slot * note_bytes_;
  }
  /// All the threads, on the first slot's tile.
  [[nodiscard]] RoundTrip::TileWorkers together(std::byte* memory, const Progress& progress) const {
    return {threads_, memory, tile(memory, count()), progress};
  }

  /// Calls `body(number, workers, slot)` for each tile.
  template <class Body>
  void for_each(i64 tiles, std::byte* memory, const Progress& progress, const Body& body) const {
    for (i64 number = 0; shares_ && number < tiles; ++number) {
      progress.report(number, tiles);
      body(number, together(memory, progress.part(number, tiles)), 0);
    }
    if (shares_) return;
    const Threads alone;
    threads_.for_each({tiles, time_}, progress, [&](i64 number, int worker, const Progress& inner) {
      body(number,
           RoundTrip::TileWorkers{alone, tile(memory, worker), tile(memory, count()) + worker * block_bytes_,
                                  inner},
           worker);
    });
  }

 private:
  [[nodiscard]] std::byte* tile(std::byte* memory, int slot) const {
    return memory + slot * (tile_bytes_ + own_bytes_);
  }

  i64 tile_bytes_;
  i64 own_bytes_;
  i64 block_bytes_;
  i64 note_bytes_;
  double time_;
  bool shares_;
  Threads threads_;
};

}  // namespace papilio::cpu
