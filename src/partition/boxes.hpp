// Boxes of cells, their blocks, and their places in memory. Nothing in this folder calls MPI.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

#include "base/numbers.hpp"
#include "papilio/mpi_box.hpp"

namespace papilio::mpi {

using Axes = std::bitset<max_rank>;

inline Axes only(std::size_t axis) { return Axes().set(axis); }
Extents filled(std::size_t rank, i64 value);
Extents inserted(const Extents& values, std::size_t axis, i64 value);
/// The box of all cells of a shape.
inline Box whole(const Extents& shape) { return {filled(shape.size(), 0), shape}; }
inline Box empty_box(std::size_t rank) { return whole(filled(rank, 0)); }
inline i64 end_of(const Box& box, std::size_t axis) { return box.begin[axis] + box.shape[axis]; }
i64 cells_of(const Box& box);
/// The product of the extents on these axes.
i64 cells_of(const Extents& shape, Axes axes);
Box overlap(const Box& a, const Box& b);
inline bool meet(const Box& a, const Box& b) { return cells_of(overlap(a, b)) > 0; }
bool contains(const Box& outer, const Box& inner);
/// The least box that holds both. An empty one adds nothing.
Box hull_of(const Box& a, const Box& b);
/// `box`, with the ranges of `other` on these axes.
Box spliced(Box box, Axes axes, const Box& other);

/// A box, cut into blocks that are numbered in row-major order.
struct Blocks {
  Box box;
  Extents block;

  /// Cuts a box into the largest blocks that are runs in row-major order, whole on the `kept` axes, and of at
  /// most `max_cells` cells. A block has at least all that lies on those axes.
  static Blocks within(const Box& box, i64 max_cells, Axes kept = {});
  [[nodiscard]] i64 count() const;
  /// The block with this number. From `count()` on, they are empty.
  Box operator[](i64 number) const;
};

/// The kinds of a rank's memory. Its GPU reaches pinned memory too, and its CPU reaches all but the GPU's.
enum class Place { host, pinned, gpu };

/// A box in one rank's memory. Its address and strides mean nothing to other ranks.
struct Piece {
  Box box;
  std::intptr_t address = 0;
  /// The strides count bytes.
  Extents strides{};
  Place place = Place::host;

  static Piece dense(const Box& box, const void* data, i64 cell_bytes, Place place = Place::host);
  [[nodiscard]] Piece part(const Box& inner) const;
  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(address); }
  [[nodiscard]] bool is_dense(i64 cell_bytes) const;
};

}  // namespace papilio::mpi
