// An array that is spread over ranks, and other coordinates for it. Its size does not grow with the ranks.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "papilio/convolve.hpp"
#include "partition/boundary.hpp"
#include "partition/division.hpp"

namespace papilio::mpi {

/// A change of coordinates on one axis. It may cut a piece into several, which are its images.
struct Remap {
  enum class Kind { stretches, split, swap };
  /// A stretch of the old axis, whose first cell becomes cell `at`.
  struct Placed {
    math::Stretch stretch;
    i64 at;
  };

  Kind kind;
  std::size_t axis;
  std::vector<Placed> stretches{};
  /// For a split: the length of a row, and the end of the old axis.
  i64 inner = 0;
  i64 end = 0;

  [[nodiscard]] i64 images() const;
  /// Turns a piece into its image with this number. Returns false if that has no cell.
  bool apply(Piece& piece, i64 image) const;
};

/// Which rank has which cells. Each rank has one box, which the remaps turn into its pieces.
struct Distribution {
  Division boxes;
  std::vector<Remap> remaps{};
  /// Whether no cell is in two pieces.
  bool is_disjoint = true;
  /// Whether every rank has all cells.
  bool is_replicated = false;
  /// Where only some ranks of an input have equal boxes: for each rank, the first that has the same.
  std::shared_ptr<const std::vector<int>> originals{};

  /// A box has this many pieces, of which any may be empty.
  [[nodiscard]] i64 pieces() const;
  /// Turns a rank's box into its piece with this number. Returns false if that has no cell.
  bool remap(Piece& piece, i64 number) const;
  /// Calls `visit(piece)` for each piece of a box that has a cell.
  template <class Visit>
  void for_each_piece(const Piece& box, const Visit& visit) const {
    for (i64 number = 0, count = pieces(); number < count; ++number) {
      if (Piece piece = box; remap(piece, number)) visit(piece);
    }
  }
  /// The hull of the boxes of the ranks in [first, end), with no memory.
  [[nodiscard]] Piece hull(int first, int end) const {
    return Piece::dense(boxes.hull(first, end), nullptr, 0);
  }
  /// Whether `holder` is where `reader` gets those cells from.
  [[nodiscard]] bool supplies(int holder, int reader) const;
};

struct Array : Distribution {
  Type type = Type::float64;
  Box bounds{};
  /// This rank's box in its memory, before the remaps.
  Piece own{};
  /// Whether `bounds` may have cells that nobody holds.
  bool has_holes = false;
  /// Whether it is the caller's. If not, `memory` keeps `own` alive.
  bool is_callers = true;
  std::shared_ptr<void> memory{};

  /// Calls `visit(piece)` for each of this rank's pieces.
  template <class Visit>
  void for_each_own(const Visit& visit) const {
    for_each_piece(own, visit);
  }
};

/// A caller's array, as this rank sees it. For an input, throws unless the boxes cover it, and any two are
/// apart or equal.
Array array_of(std::string_view name, const Layout& layout, const Holdings& holdings, int rank,
               bool is_input);

// The next four give other coordinates to the same memory, and move nothing.

/// Cell `at + x` is the array's `begin + x`, for x under `length`. Beyond the array's ends that is what the
/// boundary makes of it, or a hole.
Array shifted(Array array, std::size_t axis, i64 begin, i64 length, i64 at = 0,
              Boundary boundary = Boundary::zero);
Array reversed(Array array, std::size_t axis);
/// The axis becomes two: cell (i, j) is the array's `i * inner + j`. With an `inner` of 4, a piece with cells
/// 3 to 9 becomes three pieces: (0, 3), all of row 1, and (2, 0) to (2, 1).
Array split(Array array, std::size_t axis, i64 inner);
/// Exchanges this axis with the next.
Array swapped(Array array, std::size_t axis);

/// Whether, for all that this rank can tell, the work on `box` can stay where the array's cells are. That
/// needs pieces of about equal size, one for each rank, that are whole on the `kept` axes.
bool can_follow(const Array& array, const Box& box, Axes kept, int ranks);
/// Each rank's part of that work, once all ranks have found that it can.
Division following(const Array& array, const Box& box, Axes kept);

}  // namespace papilio::mpi
