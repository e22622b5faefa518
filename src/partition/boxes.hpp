// The geometry of arrays that are spread over ranks. Nothing here calls MPI.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"
#include "papilio/convolve.hpp"
#include "papilio/mpi_box.hpp"

namespace papilio::mpi {

using Axes = std::bitset<max_rank>;

inline Axes only(std::size_t axis) { return Axes().set(axis); }
Extents filled(std::size_t rank, i64 value);
Extents inserted(const Extents& values, std::size_t axis, i64 value);
/// The box of all cells of a shape.
inline Box whole(const Extents& shape) { return {filled(shape.size(), 0), shape}; }
i64 cells_of(const Box& box);
/// The product of the extents on these axes.
i64 cells_of(const Extents& shape, Axes axes);
Box overlap(const Box& a, const Box& b);
bool contains(const Box& outer, const Box& inner);
/// `box`, with the ranges of `other` on these axes.
Box spliced(Box box, Axes axes, const Box& other);

/// One rank's share of a box, whole on the `kept` axes. It is a slab of the first axis that is thick enough.
/// Without such an axis, or with `is_compact`, the longest axis is bisected again and again.
Box share_of(Box box, Axes kept, int rank, int ranks, bool is_compact = false);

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

/// A box in one rank's memory. Its address and strides mean nothing to other ranks.
struct Piece {
  Box box;
  std::intptr_t address = 0;
  /// The strides count bytes.
  Extents strides{};

  static Piece dense(const Box& box, const void* data, i64 cell_bytes);
  [[nodiscard]] Piece part(const Box& inner) const;
  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(address); }
  [[nodiscard]] bool is_dense(i64 cell_bytes) const;
};

/// An array as every rank sees it: who has which cells. Cells of `bounds` that nobody has are holes.
struct Array {
  Type type = Type::float64;
  Box bounds;
  /// The pieces that each rank holds.
  std::vector<std::vector<Piece>> pieces;
  /// For each rank, the first rank that holds the same cells. It is empty if no two ranks do.
  std::vector<int> originals{};
  /// Whether no cell is in two pieces.
  bool is_disjoint = true;
  std::shared_ptr<void> memory{};

  /// Whether `holder` is where `reader` gets those cells from.
  [[nodiscard]] bool supplies(int holder, int reader) const {
    if (originals.empty()) return true;
    return holder == (originals[holder] == originals[reader] ? reader : originals[holder]);
  }
  [[nodiscard]] bool covers(const Box& box, int reader) const;
  /// The piece of this rank that has all of the box, if there is one.
  [[nodiscard]] const Piece* piece_with(const Box& box, int rank) const;
};

/// Throws unless the box lies in the shape. An empty one comes back with the shape's rank.
Box checked_box(std::string_view name, const Box& box, const Extents& shape);
/// The array of which each rank holds one box. For an input, throws unless the boxes cover it, and any two
/// are disjoint or equal.
Array array_of(std::string_view name, Type type, const Extents& shape, std::span<const Box> boxes,
               bool is_input);

// The next four give other coordinates to the same memory, and move nothing.

/// Cell `at + x` is the array's `begin + x`, for x under `length`. Beyond the array's ends that is what the
/// boundary makes of it, or a hole.
Array shifted(const Array& array, std::size_t axis, i64 begin, i64 length, i64 at = 0,
              Boundary boundary = Boundary::zero);
Array reversed(const Array& array, std::size_t axis);
/// The axis becomes two: cell (i, j) is the array's `i * inner + j`. With an `inner` of 4, a piece with cells
/// 3 to 9 becomes three pieces: (0, 3), all of row 1, and (2, 0) to (2, 1).
Array split(const Array& array, std::size_t axis, i64 inner);
/// Exchanges this axis with the next.
Array swapped(Array array, std::size_t axis);

/// Each rank's part of the work on `box`, whole on the `kept` axes. If the pieces of one of `arrays` are such
/// parts and about equal, it follows the first such array, whose cells then need not move.
std::vector<Box> divide(const Box& box, Axes kept, int ranks, std::initializer_list<const Array*> arrays);

/// The box of an input that a chunk of the result needs.
using Need = std::function<Box(const Box& chunk)>;

/// One side of an exchange between an array and the chunks that the ranks work on in one round.
struct Link {
  const Array* array = nullptr;
  std::span<const Blocks> chunks;
  i64 round = 0;
  /// For a gather from the array, what a chunk needs of it. It is null for a scatter of the chunks to the
  /// array.
  const Need* need = nullptr;

  [[nodiscard]] Box box_of(int worker) const;
};

/// The messages that one rank sends, or receives, on a link. Any two ranks list theirs in the same order, by
/// the distance from sender to receiver. It allocates nothing, so it cannot fail in the midst of an exchange.
class Route {
 public:
  struct Message {
    int peer = 0;
    Box box;
    /// The piece of the array that holds the box, on this rank or on the peer.
    const Piece* piece = nullptr;
  };

  Route() = default;
  Route(const Link& link, int rank, bool sends, i64 max_cells)
      : link_(link), rank_(rank), sends_(sends), max_cells_(max_cells) {}

  /// Sets the next message, or returns false if there is none.
  bool next(Message& message);

 private:
  Link link_;
  int rank_ = 0;
  bool sends_ = false;
  i64 max_cells_ = 1;
  int distance_ = 1;
  std::size_t piece_ = 0;
  i64 part_ = 0;
};

}  // namespace papilio::mpi
