// The pieces of an array, under changes of its coordinates.
#include "partition/array.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/bytes.hpp"
#include "base/fail.hpp"

namespace papilio::mpi {
namespace {

/// Work stays where its data is, unless some rank would then have more than this many times the mean.
constexpr double max_imbalance = 1.3;

bool keep_stretch(Piece& piece, std::size_t axis, const math::Stretch& stretch, i64 at) {
  const i64 below = piece.box.begin[axis] - stretch.cell;
  const i64 above = end_of(piece.box, axis) - stretch.cell;
  if (stretch.step == 0 && (below > 0 || above <= 0)) return false;
  const i64 first = std::max<i64>(0, stretch.step > 0 ? below : stretch.step < 0 ? 1 - above : 0);
  const i64 last = std::min(stretch.count, stretch.step > 0   ? above
                                           : stretch.step < 0 ? 1 - below
                                                              : stretch.count);
  piece.address += (first * stretch.step - below) * piece.strides[axis];
  piece.strides[axis] *= stretch.step;
  piece.box.begin[axis] = at + first;
  piece.box.shape[axis] = last - first;
  return first < last;
}

/// The box with its range on `axis` replaced by these rows and columns.
Box in_rows(const Box& box, std::size_t axis, i64 row, i64 rows, i64 column, i64 columns) {
  Box made{inserted(box.begin, axis, row), inserted(box.shape, axis, rows)};
  made.begin[axis + 1] = column;
  made.shape[axis + 1] = columns;
  return made;
}

/// The three images of a split are the end of one row, some whole rows, and the start of another.
bool keep_rows(Piece& piece, std::size_t axis, i64 inner, i64 end, i64 image) {
  const i64 begin = piece.box.begin[axis];
  end = std::min(end, end_of(piece.box, axis));
  const i64 rows_begin = std::min(round_up(begin, inner), end);
  const std::array edges{begin, rows_begin, std::max(rows_begin, end / inner * inner), end};
  const i64 cell = edges[image];
  const i64 cells = edges[image + 1] - cell;
  if (cells <= 0) return false;
  piece.box =
      in_rows(piece.box, axis, cell / inner, divide_up(cells, inner), cell % inner, std::min(cells, inner));
  piece.address += (cell - begin) * piece.strides[axis];
  piece.strides = inserted(piece.strides, axis, inner * piece.strides[axis]);
  return true;
}

void swap_with_next(std::size_t axis, auto&... lists) { (std::swap(lists[axis], lists[axis + 1]), ...); }

/// Compares each pair of boxes.
void check_irregular(Array& array, std::string_view name, const std::vector<Box>& boxes, bool is_input) {
  std::vector<int> originals(boxes.size());
  std::iota(originals.begin(), originals.end(), 0);
  i64 cells = 0;
  for (int rank = 0; rank < std::ssize(boxes); ++rank) {
    if (cells_of(boxes[rank]) == 0) continue;
    for (int other = 0; other < rank && originals[rank] == rank; ++other) {
      if (!meet(boxes[rank], boxes[other])) continue;
      if (is_input && boxes[rank] != boxes[other]) {
        fail(ErrorCode::invalid_value, "the boxes of ", name, " on ranks ", other, " and ", rank,
             " overlap from cell ", overlap(boxes[rank], boxes[other]).begin,
             "; two boxes must be apart, or equal");
      }
      array.is_disjoint = false;
      originals[rank] = other;
    }
    if (originals[rank] == rank) cells += cells_of(boxes[rank]);
  }
  array.has_holes = cells != cells_of(array.bounds);
  if (is_input && array.has_holes) {
    fail(ErrorCode::invalid_value, "the boxes of ", name, " hold ", cells, " cells, but must cover all ",
         cells_of(array.bounds), " of shape ", array.bounds.shape);
  }
  if (is_input && !array.is_disjoint)
    array.originals = std::make_shared<const std::vector<int>>(std::move(originals));
}

}  // namespace

i64 Remap::images() const {
  return kind == Kind::stretches ? std::ssize(stretches) : kind == Kind::split ? 3 : 1;
}

bool Remap::apply(Piece& piece, i64 image) const {
  if (kind == Kind::stretches)
    return keep_stretch(piece, axis, stretches[image].stretch, stretches[image].at);
  if (kind == Kind::split) return keep_rows(piece, axis, inner, end, image);
  swap_with_next(axis, piece.box.begin, piece.box.shape, piece.strides);
  return true;
}

i64 Distribution::pieces() const {
  i64 count = 1;
  for (const Remap& each : remaps) count *= each.images();
  return count;
}

bool Distribution::remap(Piece& piece, i64 number) const {
  if (cells_of(piece.box) == 0) return false;
  for (const Remap& each : remaps) {
    if (!each.apply(piece, number % each.images())) return false;
    number /= each.images();
  }
  return true;
}

bool Distribution::supplies(int holder, int reader) const {
  if (is_replicated) return holder == reader;
  if (!originals) return true;
  const int original = (*originals)[holder];
  return holder == (original == (*originals)[reader] ? reader : original);
}

Array array_of(std::string_view name, const Layout& layout, const Holdings& holdings, int rank,
               bool is_input) {
  const bool has_replicas = holdings.kind == Holdings::Kind::replicas;
  Array array{
      {.boxes = holdings.boxes, .is_disjoint = !has_replicas, .is_replicated = has_replicas && is_input},
      layout.type(),
      whole(layout.shape()),
      Piece::dense(holdings.boxes[rank], nullptr, bytes_of(layout.type()))};
  if (holdings.list) check_irregular(array, name, *holdings.list, is_input);
  return array;
}

Array shifted(Array array, std::size_t axis, i64 begin, i64 length, i64 at, Boundary boundary) {
  Remap& remap = array.remaps.emplace_back(Remap{Remap::Kind::stretches, axis});
  for (i64 x = 0; x < length;) {
    const math::Stretch stretch = math::stretch_from(static_cast<math::Boundary>(boundary), begin + x,
                                                     end_of(array.bounds, axis), length - x);
    if (stretch.cell >= 0) remap.stretches.push_back({stretch, at + x});
    array.has_holes |= stretch.cell < array.bounds.begin[axis];
    x += stretch.count;
  }
  array.bounds.begin[axis] = at;
  array.bounds.shape[axis] = length;
  return array;
}

Array reversed(Array array, std::size_t axis) {
  const i64 extent = array.bounds.shape[axis];
  array.remaps.push_back({Remap::Kind::stretches, axis, {{{extent - 1, -1, extent}, 0}}});
  return array;
}

Array split(Array array, std::size_t axis, i64 inner) {
  const i64 begin = array.bounds.begin[axis];
  const i64 end = end_of(array.bounds, axis);
  array.remaps.push_back({.kind = Remap::Kind::split, .axis = axis, .inner = inner, .end = end});
  array.bounds = in_rows(array.bounds, axis, begin / inner, divide_up(end, inner) - begin / inner, 0, inner);
  array.has_holes |= begin % inner != 0 || end % inner != 0;
  return array;
}

Array swapped(Array array, std::size_t axis) {
  array.remaps.push_back({Remap::Kind::swap, axis});
  swap_with_next(axis, array.bounds.begin, array.bounds.shape);
  return array;
}

bool can_follow(const Array& array, const Box& box, Axes kept, int ranks) {
  if (!array.is_disjoint || array.has_holes || !contains(array.bounds, spliced(box, kept, array.bounds)))
    return false;
  const double max_cells = max_imbalance * static_cast<double>(cells_of(box)) / ranks;
  int pieces = 0;
  bool suits = true;
  array.for_each_own([&](const Piece& piece) {
    ++pieces;
    suits = contains(piece.box, spliced(piece.box, kept, array.bounds)) &&
            static_cast<double>(cells_of(overlap(spliced(piece.box, kept, box), box))) <= max_cells;
  });
  return suits && pieces <= 1;
}

Division following(const Array& array, const Box& box, Axes kept) {
  return {[distribution = static_cast<const Distribution&>(array), box, kept](int first, int end) {
    Box part = empty_box(box.shape.size());
    distribution.for_each_piece(distribution.hull(first, end), [&](const Piece& piece) {
      part = hull_of(part, overlap(spliced(piece.box, kept, box), box));
    });
    return part;
  }};
}

}  // namespace papilio::mpi
