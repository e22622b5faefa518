// The geometry of arrays that are spread over ranks.
#include "partition/boxes.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/bytes.hpp"
#include "base/fail.hpp"
#include "partition/boundary.hpp"

namespace papilio::mpi {
namespace {

/// Slabs differ by at most one cell in thickness, which from this thickness on is at most an eighth.
constexpr i64 min_thickness = 8;
/// Work stays where its data is, unless some rank would then have more than this many times the mean.
constexpr double max_imbalance = 1.3;

i64 end_of(const Box& box, std::size_t axis) { return box.begin[axis] + box.shape[axis]; }

/// Cuts an axis of the box into `parts` equal parts, and keeps those in [first, last).
void narrow(Box& box, std::size_t axis, i64 first, i64 last, i64 parts) {
  const i64 extent = box.shape[axis];
  const auto edge = [&](i64 part) {
    return extent / parts * part + (extent % parts * part + parts / 2) / parts;
  };
  box.begin[axis] += edge(first);
  box.shape[axis] = edge(last) - edge(first);
}

/// The array with each piece replaced by those that `map(piece, pieces)` adds.
template <class Map>
Array remapped(const Array& array, const Box& bounds, const Map& map) {
  Array result{array.type, bounds, {}, array.originals, array.is_disjoint, array.memory};
  for (const std::vector<Piece>& pieces : array.pieces) {
    std::vector<Piece>& made = result.pieces.emplace_back();
    for (const Piece& piece : pieces) map(piece, made);
  }
  return result;
}

/// Adds what the piece has of a stretch, whose first cell becomes cell `at`.
void add_stretch(Piece piece, std::size_t axis, const math::Stretch& stretch, i64 at,
                 std::vector<Piece>& pieces) {
  const i64 below = piece.box.begin[axis] - stretch.cell;
  const i64 above = end_of(piece.box, axis) - stretch.cell;
  if (stretch.step == 0 && (below > 0 || above <= 0)) return;
  const i64 first = std::max<i64>(0, stretch.step > 0 ? below : stretch.step < 0 ? 1 - above : 0);
  const i64 last = std::min(stretch.count, stretch.step > 0   ? above
                                           : stretch.step < 0 ? 1 - below
                                                              : stretch.count);
  if (first >= last) return;
  piece.address += (first * stretch.step - below) * piece.strides[axis];
  piece.strides[axis] *= stretch.step;
  piece.box.begin[axis] = at + first;
  piece.box.shape[axis] = last - first;
  pieces.push_back(piece);
}

}  // namespace

Extents filled(std::size_t rank, i64 value) {
  Extents values;
  while (values.size() < rank) values.push_back(value);
  return values;
}

Extents inserted(const Extents& values, std::size_t axis, i64 value) {
  Extents result = values;
  result.push_back(value);
  for (std::size_t index = values.size(); index > axis; --index) std::swap(result[index], result[index - 1]);
  return result;
}

i64 cells_of(const Box& box) { return box.shape.empty() ? 0 : cells_of(box.shape, Axes().set()); }

i64 cells_of(const Extents& shape, Axes axes) {
  i64 cells = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) cells *= axes[axis] ? shape[axis] : 1;
  return cells;
}

Box overlap(const Box& a, const Box& b) {
  Box both = a;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    both.begin[axis] = std::max(a.begin[axis], b.begin[axis]);
    both.shape[axis] = std::max<i64>(0, std::min(end_of(a, axis), end_of(b, axis)) - both.begin[axis]);
  }
  return both;
}

bool contains(const Box& outer, const Box& inner) { return overlap(inner, outer).shape == inner.shape; }

Box spliced(Box box, Axes axes, const Box& other) {
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (!axes[axis]) continue;
    box.begin[axis] = other.begin[axis];
    box.shape[axis] = other.shape[axis];
  }
  return box;
}

Box share_of(Box box, Axes kept, int rank, int ranks, bool is_compact) {
  while (ranks > 1) {
    std::size_t longest = max_rank;
    for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
      const i64 extent = box.shape[axis];
      if (kept[axis]) continue;
      if (!is_compact && (extent >= min_thickness * ranks || extent % ranks == 0)) {
        narrow(box, axis, rank, rank + 1, ranks);
        return box;
      }
      if (longest == max_rank || extent > box.shape[longest]) longest = axis;
    }
    if (longest == max_rank) {
      if (rank > 0) box.shape[0] = 0;
      return box;
    }
    const int half = ranks / 2;
    narrow(box, longest, rank < half ? 0 : half, rank < half ? half : ranks, ranks);
    ranks = rank < half ? half : ranks - half;
    if (rank >= half) rank -= half;
  }
  return box;
}

Blocks Blocks::within(const Box& box, i64 max_cells, Axes kept) {
  Blocks blocks{box, box.shape};
  if (cells_of(box) == 0) return blocks;
  i64 items = max_cells / cells_of(box.shape, kept);
  for (std::size_t axis = box.shape.size(); axis-- > 0;) {
    if (kept[axis]) continue;
    const i64 extent = box.shape[axis];
    blocks.block[axis] = std::clamp<i64>(items, 1, extent);
    items /= extent;
  }
  return blocks;
}

i64 Blocks::count() const {
  if (cells_of(box) == 0) return 0;
  i64 count = 1;
  for (std::size_t axis = 0; axis < block.size(); ++axis) count *= divide_up(box.shape[axis], block[axis]);
  return count;
}

Box Blocks::operator[](i64 number) const {
  if (number >= count()) return whole(filled(block.size(), 0));
  Box found = box;
  for (std::size_t axis = block.size(); axis-- > 0;) {
    const i64 across = divide_up(box.shape[axis], block[axis]);
    const i64 before = number % across * block[axis];
    found.begin[axis] += before;
    found.shape[axis] = std::min(block[axis], box.shape[axis] - before);
    number /= across;
  }
  return found;
}

Piece Piece::dense(const Box& box, const void* data, i64 cell_bytes) {
  Piece piece{box, reinterpret_cast<std::intptr_t>(data), box.shape};
  for (std::size_t axis = box.shape.size(); axis-- > 0; cell_bytes *= box.shape[axis])
    piece.strides[axis] = cell_bytes;
  return piece;
}

Piece Piece::part(const Box& inner) const {
  Piece piece{inner, address, strides};
  for (std::size_t axis = 0; axis < box.begin.size(); ++axis)
    piece.address += (inner.begin[axis] - box.begin[axis]) * strides[axis];
  return piece;
}

bool Piece::is_dense(i64 cell_bytes) const {
  for (std::size_t axis = strides.size(); axis-- > 0; cell_bytes *= box.shape[axis]) {
    if (box.shape[axis] > 1 && strides[axis] != cell_bytes) return false;
  }
  return true;
}

bool Array::covers(const Box& box, int reader) const {
  i64 cells = 0;
  for (int holder = 0; holder < std::ssize(pieces); ++holder) {
    for (const Piece& piece : pieces[holder])
      cells += supplies(holder, reader) ? cells_of(overlap(piece.box, box)) : 0;
  }
  return cells == cells_of(box);
}

const Piece* Array::piece_with(const Box& box, int rank) const {
  const auto found =
      std::ranges::find_if(pieces[rank], [&](const Piece& piece) { return contains(piece.box, box); });
  return found == pieces[rank].end() ? nullptr : &*found;
}

Box checked_box(std::string_view name, const Box& box, const Extents& shape) {
  if (shape.empty()) fail(ErrorCode::invalid_value, name, " has no axis to spread; give it at least one");
  const Box empty = whole(filled(shape.size(), 0));
  if (box == Box{}) return empty;
  bool fits = box.begin.size() == shape.size() && box.shape.size() == shape.size();
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis)
    fits = box.begin[axis] >= 0 && box.shape[axis] >= 0 && box.shape[axis] <= shape[axis] - box.begin[axis];
  if (fits || (box.shape.size() == shape.size() && std::ranges::count(box.shape, 0) > 0)) {
    return fits ? box : Box{empty.begin, overlap(whole(box.shape), whole(shape)).shape};
  }
  fail(ErrorCode::invalid_value, "the box of ", name, " begins at ", box.begin, " and has shape ", box.shape,
       ", but must lie within shape ", shape);
}

Array array_of(std::string_view name, Type type, const Extents& shape, std::span<const Box> boxes,
               bool is_input) {
  Array array{type, whole(shape), std::vector<std::vector<Piece>>(boxes.size())};
  std::vector<int> originals(boxes.size());
  std::iota(originals.begin(), originals.end(), 0);
  i64 cells = 0;
  for (int rank = 0; rank < std::ssize(boxes); ++rank) {
    if (cells_of(boxes[rank]) == 0) continue;
    array.pieces[rank].push_back(Piece::dense(boxes[rank], nullptr, bytes_of(type)));
    for (int other = 0; other < rank && originals[rank] == rank; ++other) {
      if (cells_of(overlap(boxes[rank], boxes[other])) == 0) continue;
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
  if (is_input && cells != cells_of(array.bounds)) {
    fail(ErrorCode::invalid_value, "the boxes of ", name, " hold ", cells, " cells, but must cover all ",
         cells_of(array.bounds), " of shape ", shape);
  }
  if (is_input && !array.is_disjoint) array.originals = std::move(originals);
  return array;
}

Array shifted(const Array& array, std::size_t axis, i64 begin, i64 length, i64 at, Boundary boundary) {
  Box bounds = array.bounds;
  bounds.begin[axis] = at;
  bounds.shape[axis] = length;
  return remapped(array, bounds, [&](const Piece& piece, std::vector<Piece>& pieces) {
    for (i64 x = 0; x < length;) {
      const math::Stretch stretch = math::stretch_from(static_cast<math::Boundary>(boundary), begin + x,
                                                       end_of(array.bounds, axis), length - x);
      if (stretch.cell >= 0) add_stretch(piece, axis, stretch, at + x, pieces);
      x += stretch.count;
    }
  });
}

Array reversed(const Array& array, std::size_t axis) {
  const i64 extent = array.bounds.shape[axis];
  return remapped(array, array.bounds, [&](const Piece& piece, std::vector<Piece>& pieces) {
    add_stretch(piece, axis, {extent - 1, -1, extent}, 0, pieces);
  });
}

Array split(const Array& array, std::size_t axis, i64 inner) {
  const auto rows = [&](const Box& box, i64 row, i64 count, i64 column, i64 columns) {
    Box made{inserted(box.begin, axis, row), inserted(box.shape, axis, count)};
    made.begin[axis + 1] = column;
    made.shape[axis + 1] = columns;
    return made;
  };
  const i64 first = array.bounds.begin[axis] / inner;
  const Box bounds =
      rows(array.bounds, first, divide_up(end_of(array.bounds, axis), inner) - first, 0, inner);
  // A piece is the end of one row, some whole rows, and the start of another.
  return remapped(array, bounds, [&](const Piece& piece, std::vector<Piece>& pieces) {
    const i64 end = std::min(end_of(piece.box, axis), end_of(array.bounds, axis));
    for (i64 cell = piece.box.begin[axis]; cell < end;) {
      const i64 columns = std::min(inner - cell % inner, end - cell);
      const i64 count = columns == inner ? (end - cell) / inner : 1;
      pieces.push_back({rows(piece.box, cell / inner, count, cell % inner, columns),
                        piece.address + (cell - piece.box.begin[axis]) * piece.strides[axis],
                        inserted(piece.strides, axis, inner * piece.strides[axis])});
      cell += count * columns;
    }
  });
}

Array swapped(Array array, std::size_t axis) {
  const auto swap = [&](auto&... lists) { (std::swap(lists[axis], lists[axis + 1]), ...); };
  swap(array.bounds.begin, array.bounds.shape);
  for (std::vector<Piece>& pieces : array.pieces) {
    for (Piece& piece : pieces) swap(piece.box.begin, piece.box.shape, piece.strides);
  }
  return array;
}

std::vector<Box> divide(const Box& box, Axes kept, int ranks, std::initializer_list<const Array*> arrays) {
  std::vector<Box> parts(ranks);
  const double most = max_imbalance * static_cast<double>(cells_of(box)) / ranks;
  for (const Array* const array : arrays) {
    if (array == nullptr || !array->is_disjoint) continue;
    i64 cells = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const std::vector<Piece>& pieces = array->pieces[rank];
      parts[rank] = whole(filled(box.shape.size(), 0));
      if (pieces.size() != 1 || !contains(pieces[0].box, spliced(pieces[0].box, kept, array->bounds)))
        continue;
      parts[rank] = overlap(spliced(pieces[0].box, kept, box), box);
      if (static_cast<double>(cells_of(parts[rank])) <= most) cells += cells_of(parts[rank]);
    }
    if (cells == cells_of(box)) return parts;
  }
  for (int rank = 0; rank < ranks; ++rank) parts[rank] = share_of(box, kept, rank, ranks);
  return parts;
}

Box Link::box_of(int worker) const {
  const Box chunk = chunks[worker][round];
  return need == nullptr || cells_of(chunk) == 0 ? chunk : (*need)(chunk);
}

bool Route::next(Message& message) {
  const auto ranks = static_cast<int>(link_.chunks.size());
  const bool holds = sends_ == (link_.need != nullptr);
  for (; distance_ < ranks; ++distance_, piece_ = 0) {
    const int peer = (rank_ + (sends_ ? distance_ : ranks - distance_)) % ranks;
    const int holder = holds ? rank_ : peer;
    const int worker = holds ? peer : rank_;
    const std::vector<Piece>& pieces = link_.array->pieces[holder];
    if (pieces.empty() || !link_.array->supplies(holder, worker)) continue;
    const Box box = link_.box_of(worker);
    for (; piece_ < pieces.size(); ++piece_, part_ = 0) {
      const Blocks parts = Blocks::within(overlap(pieces[piece_].box, box), max_cells_);
      if (part_ == parts.count()) continue;
      message = {peer, parts[part_++], &pieces[piece_]};
      return true;
    }
  }
  return false;
}

}  // namespace papilio::mpi
