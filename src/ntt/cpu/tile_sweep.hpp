// Takes one tile through the steps of a pass, depth first, so that each block is finished while it is in L1.
//
// The first step reads the tile where it lies, the last writes it where it goes, and the others work in a
// dense buffer. So nothing is only copied, and the steps in the buffer have time to prefetch the next tile.
#pragma once

#include <array>

#include "ntt/cpu/twiddles.hpp"
#include "runtime/machine.hpp"

namespace papilio::cpu {

/// Where a tile is read or written. Each of its points is a run of adjacent elements.
struct TileEnd {
  std::byte* data;
  /// The elements from one point to the next.
  i64 stride;
  /// Whether the points lie in bit-reversed order.
  bool reversed = false;
  /// Whether it holds words as a caller gives and takes them. Otherwise it holds the ring's values.
  bool has_words = false;
  /// Whether each group of leaves lies transposed, as the last step has it. A product's spectra need no more.
  bool has_transposed_leaves = false;
  /// Whether it may be written past the caches. Its points must then be whole cache lines.
  bool streams = false;
};

struct FieldTile {
  TileEnd from;
  TileEnd to;
  /// The elements of a point: at least a packet, unless the leaves go by lanes. Both ends of those are dense.
  i64 run;
  /// The tile's block in the pass's first step.
  i64 block;
  /// At least `scratch_bytes`, at the start of a cache line.
  std::byte* scratch;
  /// What to prefetch meanwhile, or null, and its bytes.
  Prefetch* ahead = nullptr;
  i64 ahead_bytes = 0;
};

/// The bytes that one part of a prefetch brings.
inline constexpr i64 prefetch_part_bytes = 256;

inline i64 prefetched_bytes(const Prefetch& memory) {
  return round_up(memory.run_bytes, prefetch_part_bytes) * (memory.runs + 1) +
         (memory.then != nullptr ? prefetched_bytes(*memory.then) : 0);
}

/// Rough nanoseconds of some steps on this many elements.
inline double sweep_time(i64 elements, std::size_t steps, i64 point_bytes) {
  return static_cast<double>(elements * static_cast<i64>(steps + 1)) *
         (point_bytes > 8 ? task_time::wide_ntt_step
                          : task_time::ntt_step * static_cast<double>(point_bytes) / 8);
}

class TileSweep {
 public:
  /// The twiddles must outlive it.
  TileSweep(const recipe::Network& network, const recipe::Pass& pass, const Twiddles& twiddles, bool merges,
            Leaves leaves, const StageRoutines& stages, const Machine& machine);

  [[nodiscard]] i64 scratch_bytes(i64 run) const;

  /// The two ends may be the same memory, unless there is one step and a point is not whole packets.
  void run(const FieldTile& tile) const;

 private:
  enum class Kind { shared, carrying, leaves };
  struct Level {
    std::size_t step;
    Kind kind;
    FieldRoutines::Step routine;
    math::Twiddled twiddled;
    int radix;
    /// Its blocks in the tile, and the points between two rows of one.
    i64 blocks;
    i64 inner;
    /// The orders of the rows of its inputs and of its outputs, as they are and bit-reversed.
    std::array<std::array<std::array<int, field_leaf>, 2>, 2> orders;
  };
  /// A tile, with its parts of the scratch.
  struct Work {
    const FieldTile& tile;
    TileEnd buffer;
    std::byte* twiddles;
    std::byte* leaves;
    int prefetches;
  };

  void descend(const Work& work, std::size_t level, i64 block) const;
  void sweep_breadth_first(const Work& work, std::size_t level, i64 first, i64 count) const;
  void apply(const Work& work, std::size_t index, i64 first, i64 count) const;
  void apply_leaves(const Work& work, const Level& level, Butterflies job, const TileEnd& from,
                    const TileEnd& to) const;
  /// The groups of leaves that are transposed at a time.
  [[nodiscard]] i64 groups_together(i64 run) const;

  const Twiddles& twiddles_;
  const StageRoutines& stages_;
  bool merges_;
  i64 point_bytes_;
  i64 lanes_;
  i64 length_;
  /// Blocks of at most this many bytes go through their levels breadth first.
  i64 resident_bytes_;
  std::vector<Level> levels_;
  /// Whether a split leaves slot k at the reversal of k: see math::place.
  bool has_plain_places_;
  /// Where the packets of a group of leaves lie, in the order of its squares' rows.
  std::array<int, field_leaf> packet_order_;
};

}  // namespace papilio::cpu
