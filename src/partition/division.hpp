// Which rank has which box. Regular divisions are formulas, so no rank keeps a list of the others' boxes.
#pragma once

#include <array>
#include <climits>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "partition/boxes.hpp"

namespace papilio::mpi {

/// A box for each rank.
struct Division {
  /// A box that holds those of the ranks in [first, end). For one rank it is just that rank's box. So a
  /// search for the ranks that have some cells can rule out whole ranges of them.
  std::function<Box(int first, int end)> hull;

  Box operator[](int rank) const { return hull(rank, rank + 1); }
};

/// Shares of about equal size, whole on the `kept` axes. They are slabs of the first axis that is thick
/// enough. Without such an axis, or with `is_compact`, the longest axis is bisected again and again.
Division shares_of(const Box& box, Axes kept, int ranks, bool is_compact = false);
/// One of those shares. It allocates nothing.
Box share_of(const Box& box, Axes kept, int rank, int ranks, bool is_compact = false);
/// The first ranks have these boxes, and the others none.
Division listed(std::vector<Box> boxes, const Box& bounds);

/// Throws unless the box lies in the shape. An empty one comes back with the shape's rank.
Box checked_box(std::string_view name, const Box& box, const Extents& shape);

/// The boxes that a caller's ranks hold of one array.
struct Holdings {
  enum class Kind {
    tiles,      ///< Each cell is in one box.
    replicas,   ///< Each box is the whole array.
    irregular,  ///< No formula gives the boxes, and `list` has them.
  };
  Kind kind;
  Division boxes;
  std::shared_ptr<const std::vector<Box>> list{};

  static Holdings irregular(std::vector<Box> boxes, const Extents& shape);
};

/// What the ranks' boxes tell of the Cartesian grid that they may form. The hints of all ranks are joined,
/// in any order.
struct GridHints {
  /// For each axis: the first rank whose box does not begin at 0, and how many boxes begin at 0 on all
  /// others.
  std::array<int, max_rank> strides;
  std::array<int, max_rank> parts{};

  GridHints() { strides.fill(INT_MAX); }
  GridHints(const Box& box, int rank);
  void join(const GridHints& other);
};

/// The regular holdings that agree with the hints. One is right if it gives each rank its own box. They are
/// the default shares, replicas, and grids of slabs, pencils or bricks under each usual rule for uneven cuts.
std::vector<Holdings> regular_holdings(const GridHints& hints, const Extents& shape, int ranks);

/// Whether two boxes hold the same cells.
inline bool same_cells(const Box& a, const Box& b) { return a == b || cells_of(a) + cells_of(b) == 0; }

}  // namespace papilio::mpi
