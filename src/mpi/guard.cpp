// Finds the cells of a distributed result that are in doubt, in a few boxes.
#include <algorithm>
#include <array>

#include "mpi/convolution.hpp"

namespace papilio::mpi {
namespace {

/// Dense data has its doubtful cells on the rim of a full result, where they have few terms. So up to three
/// axes are each cut into two ends and a middle, and each zone gets a box of its own.
constexpr std::size_t zoned_axes = 3;
constexpr std::size_t zones = 27;
/// An end is this part of its axis.
constexpr i64 ends_in_axis = 16;

/// On each of the zoned axes.
struct Bounds {
  std::array<i64, zoned_axes> first{};
  std::array<i64, zoned_axes> last{};
  bool is_empty = true;

  void join(const Bounds& other) {
    if (other.is_empty) return;
    for (std::size_t axis = 0; axis < zoned_axes; ++axis) {
      first[axis] = is_empty ? other.first[axis] : std::min(first[axis], other.first[axis]);
      last[axis] = is_empty ? other.last[axis] : std::max(last[axis], other.last[axis]);
    }
    is_empty = false;
  }
};

}  // namespace

std::vector<Box> boxes_where(Runner& runner, const Array& out, const Box& result,
                             const std::function<bool(const char*)>& test) {
  const std::size_t rank = result.shape.size();
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < rank && axes.size() < zoned_axes; ++axis) {
    if (result.shape[axis] > 1) axes.push_back(axis);
  }
  std::array<Bounds, zones> own{};
  const auto take = [&](const Extents& at) {
    Bounds cell{.is_empty = false};
    std::size_t zone = 0;
    for (std::size_t index = 0; index < axes.size(); ++index) {
      const std::size_t axis = axes[index];
      cell.first[index] = cell.last[index] = at[axis];
      const i64 part = (at[axis] - result.begin[axis]) * ends_in_axis / result.shape[axis];
      zone = 3 * zone + (part == 0 ? 0 : part + 1 < ends_in_axis ? 1 : 2);
    }
    own[zone].join(cell);
  };
  for (const Piece& piece : out.pieces[runner.group().rank()]) {
    if (cells_of(piece.box) == 0) continue;
    Extents row_shape = filled(rank, 1);
    row_shape[rank - 1] = piece.box.shape[rank - 1];
    const Blocks rows{piece.box, row_shape};
    for (i64 number = 0; number < rows.count(); ++number) {
      const Piece row = piece.part(rows[number]);
      Extents at = row.box.begin;
      const auto* cell = reinterpret_cast<const char*>(row.data());
      for (i64 x = 0; x < row_shape[rank - 1]; ++x, ++at[rank - 1], cell += row.strides[rank - 1]) {
        if (test(cell)) take(at);
      }
    }
  }

  std::array<Bounds, zones> all{};
  for (const auto& found : runner.group().gather(own)) {
    for (std::size_t zone = 0; zone < zones; ++zone) all[zone].join(found[zone]);
  }
  std::vector<Box> boxes;
  i64 cells = 0;
  for (const Bounds& bounds : all) {
    if (bounds.is_empty) continue;
    Box& box = boxes.emplace_back(result);
    for (std::size_t index = 0; index < axes.size(); ++index) {
      box.begin[axes[index]] = bounds.first[index];
      box.shape[axes[index]] = bounds.last[index] + 1 - bounds.first[index];
    }
    cells += cells_of(box);
  }
  // A box in the middle takes nearly as long as the whole.
  return cells > cells_of(result) / ends_in_axis ? std::vector{result} : boxes;
}

}  // namespace papilio::mpi
