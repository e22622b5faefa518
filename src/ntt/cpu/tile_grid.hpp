// Cuts a line, or the columns of a matrix, into the tiles of one pass, and finds each tile in an array.
#pragma once

#include "ntt/cpu/tile_sweep.hpp"
#include "ntt/recipe.hpp"

namespace papilio::cpu {

/// A line or a matrix in one array. Strides count elements.
struct FieldMatrix {
  std::byte* data;
  Type type;
  i64 point_stride;
  i64 item_stride;
  /// If not 0, a point lies at the reversal of this many bits of its number.
  int reversed_bits;
  /// As in TileEnd.
  bool has_words;
};

/// Where a tile starts, and how many items it has.
struct Corner {
  i64 point;
  i64 item;
  i64 items;
};

/// A tile has the points of one transform of the pass, and a strip of their items. Where neighbouring points
/// follow each other in memory, an outer pass takes all of them as items, so that its strips are whole
/// packets at any width. A step reads and writes an array itself if it can, and else a copy, called the
/// stage.
class TileGrid {
 public:
  /// For the first `points` points of two arrays that have these items.
  TileGrid(const recipe::Ntt& ntt, const recipe::Pass& pass, i64 points, i64 items, i64 lanes,
           const FieldMatrix& from, const FieldMatrix& to, const StageRoutines& stages);

  /// The most elements in a point of any tile of a pass.
  static i64 max_run(const recipe::Ntt& ntt, const recipe::Pass& pass, i64 lanes);

  [[nodiscard]] i64 tiles() const { return blocks_ * columns_ * strips_; }
  /// Tiles that follow each other lie side by side in the array that is the more scattered.
  [[nodiscard]] Corner corner(i64 tile) const;
  [[nodiscard]] i64 block(const Corner& corner) const { return corner.point >> block_bits_; }
  [[nodiscard]] i64 run(const Corner& corner) const { return width_ * padded(corner.items); }

  /// Gives a tile's source, which it may first gather in `stage`. The first of the pass's tiles that go
  /// together gathers them all.
  [[nodiscard]] TileEnd read(const FieldMatrix& array, i64 tile, const Corner& corner,
                             const math::WordModulus& modulus, std::byte* stage) const;
  /// Gives a tile's sink. `deliver` then scatters it, if it is in `stage`.
  [[nodiscard]] TileEnd sink(const FieldMatrix& array, i64 tile, const Corner& corner,
                             std::byte* stage) const;
  void deliver(const FieldMatrix& array, const Corner& corner, const TileEnd& sink) const;

  /// The memory of a tile, or none if that is not in runs.
  [[nodiscard]] Prefetch memory_of(const FieldMatrix& array, const Corner& corner) const;
  /// What to prefetch during a tile: the next one, or its share of the next that are gathered together.
  [[nodiscard]] Prefetch memory_after(const FieldMatrix& array, i64 tile) const;

  /// Whether a step writes the tile itself, in whole cache lines.
  [[nodiscard]] bool fills_lines(const FieldMatrix& array, const Corner& corner) const;

 private:
  [[nodiscard]] i64 padded(i64 items) const;
  [[nodiscard]] bool is_direct(const FieldMatrix& array, const Corner& corner) const;
  [[nodiscard]] i64 bytes_of(const FieldMatrix& array) const;
  /// The elements from the array's start to a tile, and from one point of the tile to the next in memory.
  [[nodiscard]] i64 offset_of(const FieldMatrix& array, const Corner& corner) const;
  [[nodiscard]] i64 stride_of(const FieldMatrix& array) const;
  [[nodiscard]] std::pair<Patch, PatchCopy> patch_of(const FieldMatrix& array, const Corner& corner,
                                                     i64 tiles, std::byte* stage) const;
  [[nodiscard]] std::byte* slot_of(i64 tile, const Corner& corner, std::byte* stage) const;

  const StageRoutines& stages_;
  i64 point_bytes_;
  i64 lanes_;
  i64 length_;
  /// log2 of the points in a block of the pass's first step.
  int block_bits_;
  bool has_one_step_;
  bool has_leaves_by_lanes_;
  i64 blocks_;
  /// The items, with those of neighbouring points if they count, and the strips that they are cut into.
  i64 items_;
  i64 strips_ = 1;
  /// The points of a tile that lie side by side, apart from those, and the tiles of a block that differ in
  /// them.
  i64 width_ = 1;
  i64 columns_ = 1;
  /// Whether the blocks are taken in bit-reversed order, and how many of them are gathered at once.
  bool reverses_blocks_;
  i64 together_ = 1;
};

}  // namespace papilio::cpu
