// Clears whole blocks of a result by a lower bound on the magnitudes of their terms, and searches the others.
//
// For caps s and t, let u = min(|a| / s, 1) and v = min(|b| / t, 1). Then |a| |b| >= s t u v, and
// u v >= 1 - (1 - u) - (1 - v). So n terms of one cell have magnitudes that sum to at least
//
//     s t (n - D(a) - D(b)),
//
// where the deficit D is the sum of 1 - u, or of 1 - v, over any box that holds the cells of those terms.
// With caps well under the mean, the deficits of dense data are small. That clears all but the rim of a full
// result, and needs no second transform.
#include "mpi/guard.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace papilio::mpi {
namespace {

/// Only the first axes that are longer than one cell are cut into blocks.
constexpr std::size_t cut_axes = 3;
/// Into about this many equal parts, for one, two and three such axes.
constexpr std::array<i64, cut_axes> equal_parts{64, 16, 6};
/// The cells in doubt mostly lie on the rim, where they have few terms. So each of those axes has two ends of
/// half a part and a middle, and each of the 27 zones gets a box of its own.
constexpr std::size_t zones = 27;

using Index = std::array<i64, cut_axes>;

/// Blocks that are equal in the middle of an axis, and halve toward both ends, where the number of terms
/// changes fastest. Their widths are powers of two, so that those of the inputs and the result line up. 40
/// cells in parts of 8 have the edges 0, 1, 2, 4, 8, 16, 24, 32, 36, 38, 39 and 40.
class GradedBlocks {
 public:
  explicit GradedBlocks(const Box& box) : box_(box) {
    for (std::size_t axis = 0; axis < box.shape.size() && axes_.size() < cut_axes; ++axis) {
      if (box.shape[axis] > 1) axes_.push_back(axis);
    }
    edges_.fill({0, 1});
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      const i64 extent = box.shape[axes_[index]];
      const i64 width = widths_[index] =
          power_of_two(log2_up(divide_up(2 * extent, 3 * equal_parts[axes_.size() - 1])));
      std::vector<i64>& edges = edges_[index] = {0, extent};
      for (i64 edge = 1; 2 * edge <= extent; edge += std::min(edge, width))
        edges.insert(edges.end(), {edge, extent - edge});
      std::ranges::sort(edges);
      edges.erase(std::ranges::unique(edges).begin(), edges.end());
      for (i64& edge : edges) edge += box.begin[axes_[index]];
    }
  }

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Index counts() const {
    return {std::ssize(edges_[0]) - 1, std::ssize(edges_[1]) - 1, std::ssize(edges_[2]) - 1};
  }
  [[nodiscard]] i64 number_of(const Index& at) const {
    return (at[0] * counts()[1] + at[1]) * counts()[2] + at[2];
  }
  [[nodiscard]] i64 count() const { return counts()[0] * counts()[1] * counts()[2]; }

  /// The blocks from `first` up to `end` on each axis.
  struct Range {
    Index first{};
    Index end{1, 1, 1};

    template <class Visit>
    void for_each(const Visit& visit) const {
      for (Index at = first; at[0] < end[0]; ++at[0]) {
        for (at[1] = first[1]; at[1] < end[1]; ++at[1]) {
          for (at[2] = first[2]; at[2] < end[2]; ++at[2]) visit(at);
        }
      }
    }
  };
  [[nodiscard]] Range all() const { return {{}, counts()}; }
  /// The blocks that meet some cells, or with `are_inside` those that lie within them on the axes that are
  /// cut.
  [[nodiscard]] Range range_of(const Box& cells, bool are_inside) const {
    Range range;
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      const auto edge_from = [&](i64 cell) {
        return std::ranges::lower_bound(edges_[index], cell) - edges_[index].begin();
      };
      const i64 begin = cells.begin[axes_[index]];
      const i64 end = end_of(cells, axes_[index]);
      range.first[index] = are_inside ? edge_from(begin) : edge_from(begin + 1) - 1;
      range.end[index] = std::max(range.first[index], are_inside ? edge_from(end + 1) - 1 : edge_from(end));
    }
    return range;
  }
  /// `cells`, with the range's extents on the axes that are cut.
  [[nodiscard]] Box box_of(const Range& range, Box cells) const {
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      cells.begin[axes_[index]] = edges_[index][range.first[index]];
      cells.shape[axes_[index]] = edges_[index][range.end[index]] - edges_[index][range.first[index]];
    }
    return cells;
  }
  Box operator[](const Index& at) const { return box_of({at, {at[0] + 1, at[1] + 1, at[2] + 1}}, box_); }

  [[nodiscard]] std::size_t zone_of(const Box& block) const {
    std::size_t zone = 0;
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      const std::size_t axis = axes_[index];
      const i64 end = divide_up(widths_[index], 2);
      zone = 3 * zone + (end_of(block, axis) <= box_.begin[axis] + end  ? 0
                         : block.begin[axis] < end_of(box_, axis) - end ? 1
                                                                        : 2);
    }
    return zone;
  }

 private:
  Box box_;
  std::vector<std::size_t> axes_;
  std::array<std::vector<i64>, cut_axes> edges_;
  Index widths_{};
};

struct BlockStats {
  math::Magnitudes sizes;
  void join(const BlockStats& other) { sizes = math::join(sizes, other.sizes); }
};

/// Of each block that is `wanted`, over all ranks.
std::vector<BlockStats> stats_by_block(Runner& runner, const Array& array, const GradedBlocks& blocks,
                                       const std::vector<bool>& wanted, bool flushes, double cap) {
  std::vector<Piece> pieces;
  std::vector<i64> numbers;
  array.for_each_own([&](const Piece& piece) {
    const Box own = overlap(piece.box, blocks.box());
    if (cells_of(own) == 0 || !array.supplies(runner.group().rank(), 0)) return;
    blocks.range_of(own, false).for_each([&](const Index& at) {
      if (!wanted[blocks.number_of(at)]) return;
      pieces.push_back(piece.part(overlap(own, blocks[at])));
      numbers.push_back(blocks.number_of(at));
    });
  });
  const std::vector<math::Magnitudes> found = runner.cells().magnitudes(pieces, array.type, flushes, cap);
  std::vector<BlockStats> stats(blocks.count());
  for (std::size_t index = 0; index < found.size(); ++index) stats[numbers[index]].join({found[index]});
  runner.group().join(std::span(stats));
  return stats;
}

/// A summed-area table of an input's deficits.
class Deficits {
 public:
  Deficits(Runner& runner, const Array& array, bool flushes, double cap) : blocks(array.bounds) {
    const std::vector<BlockStats> stats =
        stats_by_block(runner, array, blocks, std::vector(blocks.count(), true), flushes, cap);
    sums_.resize(stats.size());
    blocks.all().for_each([&](const Index& at) {
      const double present = stats[blocks.number_of(at)].sizes.sum / cap;
      // The block's own entry is still 0, so the sum over it is what the entries before it lack.
      const double before = -over({at, {at[0] + 1, at[1] + 1, at[2] + 1}});
      sums_[blocks.number_of(at)] =
          before + static_cast<double>(cells_of(blocks[at])) - (std::isfinite(present) ? present : 0);
    });
  }

  [[nodiscard]] double over(const GradedBlocks::Range& range) const {
    double sum = 0;
    for (unsigned corner = 0; corner < 1U << cut_axes; ++corner) {
      Index at{};
      for (std::size_t index = 0; index < cut_axes; ++index)
        at[index] = ((corner >> index & 1) != 0 ? range.first : range.end)[index] - 1;
      if (std::ranges::min(at) >= 0)
        sum += (std::popcount(corner) % 2 == 0 ? 1 : -1) * sums_[blocks.number_of(at)];
    }
    return sum;
  }

  GradedBlocks blocks;

 private:
  std::vector<double> sums_;
};

/// A lower bound on n - D(a) - D(b) for every cell of a block of the full result. It takes the same cells of
/// the `fixed` input for all of them. For cells 8 to 15 those may be 0 to 7, which meet cells 1 to 15 of the
/// `moving` one.
double full_terms(const Box& block, const Deficits& fixed, const Deficits& moving) {
  const std::size_t rank = block.shape.size();
  Box common = block;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    common.begin[axis] = end_of(block, axis) - moving.blocks.box().shape[axis];
    common.shape[axis] = block.begin[axis] + 1 - common.begin[axis];
  }
  common = overlap(common, fixed.blocks.box());
  if (cells_of(common) == 0) return 0;
  const GradedBlocks::Range inside = fixed.blocks.range_of(common, true);
  const Box taps = fixed.blocks.box_of(inside, common);
  if (cells_of(taps) == 0) return 0;
  Box met = block;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    met.begin[axis] -= end_of(taps, axis) - 1;
    met.shape[axis] += taps.shape[axis] - 1;
  }
  return static_cast<double>(cells_of(taps)) - fixed.over(inside) -
         moving.over(moving.blocks.range_of(met, false));
}

/// The hull of each zone's blocks that are `wanted`, and whose Magnitudes pass the test.
template <class Test>
std::vector<Box> boxes_where(Runner& runner, const Array& out, const GradedBlocks& blocks,
                             const std::vector<bool>& wanted, const Test& test) {
  const std::vector<BlockStats> stats = stats_by_block(runner, out, blocks, wanted, false, 1);
  std::vector<Box> boxes(zones);
  blocks.all().for_each([&](const Index& at) {
    if (!wanted[blocks.number_of(at)] || !test(stats[blocks.number_of(at)].sizes)) return;
    const Box block = blocks[at];
    Box& hull = boxes[blocks.zone_of(block)];
    hull = hull_of(hull, block);
  });
  std::erase_if(boxes, [](const Box& box) { return cells_of(box) == 0; });
  i64 cells = 0;
  for (const Box& box : boxes) cells += cells_of(box);
  // A box in the middle takes nearly as long as the whole.
  return cells > cells_of(out.bounds) / 8 ? std::vector{out.bounds} : boxes;
}

}  // namespace

std::vector<Box> doubtful_boxes(Runner& runner, const ConvolutionProblem& problem, const Scheme::Guard& guard,
                                const Array& a, const Array& b, const Array& out) {
  const GradedBlocks blocks(out.bounds);
  // On d axes the moving box is up to 2^d times the fixed one. For sizes that are spread evenly from 0, this
  // cap makes the bound greatest.
  const auto axes =
      static_cast<int>(std::ranges::count_if(out.bounds.shape, [](i64 extent) { return extent > 1; }));
  const double cap_in_means = 2 / (1 + std::ldexp(1, axes));
  const double a_cap = cap_in_means * guard.mean_sizes[0];
  const double b_cap = cap_in_means * guard.mean_sizes[1];
  const bool flushes = problem.options.subnormals == Subnormals::flush;
  const Deficits of_a(runner, a, flushes, a_cap);
  const Deficits of_b(runner, b, flushes, b_cap);
  std::vector<bool> wanted(blocks.count());
  blocks.all().for_each([&](const Index& at) {
    Box block = blocks[at];
    for (std::size_t axis = 0; axis < block.begin.size(); ++axis)
      block.begin[axis] += problem.axes[axis].start;
    // The margin covers the rounding of the deficits.
    const auto clears = [&](double terms) { return a_cap * b_cap * (0.99 * terms - 0.01) > guard.floor; };
    wanted[blocks.number_of(at)] =
        !clears(full_terms(block, of_b, of_a)) && !clears(full_terms(block, of_a, of_b));
  });
  return boxes_where(runner, out, blocks, wanted,
                     [&](const math::Magnitudes& sizes) { return sizes.smallest <= guard.floor; });
}

std::vector<Box> marked_boxes(Runner& runner, const Array& out) {
  const GradedBlocks blocks(out.bounds);
  return boxes_where(runner, out, blocks, std::vector(blocks.count(), true),
                     [](const math::Magnitudes& sizes) { return std::isnan(sizes.sum); });
}

}  // namespace papilio::mpi
