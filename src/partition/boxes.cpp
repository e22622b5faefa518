// Boxes, blocks and pieces.
#include "partition/boxes.hpp"

#include <algorithm>
#include <utility>

namespace papilio::mpi {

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

Box hull_of(const Box& a, const Box& b) {
  if (cells_of(a) == 0 || cells_of(b) == 0) return cells_of(a) == 0 ? b : a;
  Box both = a;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    both.begin[axis] = std::min(a.begin[axis], b.begin[axis]);
    both.shape[axis] = std::max(end_of(a, axis), end_of(b, axis)) - both.begin[axis];
  }
  return both;
}

Box spliced(Box box, Axes axes, const Box& other) {
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (!axes[axis]) continue;
    box.begin[axis] = other.begin[axis];
    box.shape[axis] = other.shape[axis];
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
  if (number >= count()) return empty_box(block.size());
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

Piece Piece::dense(const Box& box, const void* data, i64 cell_bytes, Place place) {
  Piece piece{box, reinterpret_cast<std::intptr_t>(data), box.shape, place};
  for (std::size_t axis = box.shape.size(); axis-- > 0; cell_bytes *= box.shape[axis])
    piece.strides[axis] = cell_bytes;
  return piece;
}

Piece Piece::part(const Box& inner) const {
  Piece piece{inner, address, strides, place};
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

}  // namespace papilio::mpi
