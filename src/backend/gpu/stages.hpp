// The load and store stages of a pass: where the points of a block's tile lie in global memory.
#pragma once

#include "backend/gpu/shape.hpp"
#include "math/complex.hpp"
#include "math/goldilocks.hpp"

namespace papilio::gpu {

/// The flat index of point `index` of block 0.
PAPILIO_KERNEL i64 spread(const PassShape& shape, const PassArguments& arguments, int index) {
  if (shape.low_bits == shape.tile_bits) return index;
  return (index & ((1 << shape.low_bits) - 1)) | i64{index >> shape.low_bits} << arguments.high_position;
}

/// The flat index of point 0 of a block.
PAPILIO_KERNEL i64 corner(const PassShape& shape, const PassArguments& arguments, u32 block) {
  if (shape.low_bits == shape.tile_bits) return i64{block} << shape.tile_bits;
  const u32 middle = block & u32((u64{1} << (arguments.high_position - shape.low_bits)) - 1);
  return i64{middle} << shape.low_bits | i64{block - middle} << shape.tile_bits;
}

PAPILIO_KERNEL i64 offset_of(const Lines& lines, int point_bits, i64 flat, bool reversed) {
  const i64 item = flat >> point_bits;
  const i64 point =
      reversed ? kernel::detail::reverse_bits(u32(flat), point_bits) : flat - (item << point_bits);
  return item * lines.item_stride + point * lines.point_stride;
}

/// A thread's first point: the flat index of its block's corner, and what its index in the tile adds.
struct Place {
  i64 corner;
  i64 within;

  [[nodiscard]] PAPILIO_KERNEL i64 flat() const { return corner | within; }
};

/// From the top bit down, so that a thread's addresses share their partial sums.
PAPILIO_KERNEL char* moved(char* address, const i64 (&bit_offsets)[most_tile_bits], int offset) {
  PAPILIO_UNROLL
  for (int bit = most_tile_bits - 1; bit >= 0; --bit) {
    if ((offset >> bit & 1) != 0) address += bit_offsets[bit];
  }
  return address;
}

/// Points on lines, from the one at flat index `flat`.
class LinesCursor {
 public:
  PAPILIO_KERNEL LinesCursor(const PassShape& shape, const PassArguments& arguments, const Lines& lines,
                             i64 flat, bool reversed)
      : shape_(shape),
        lines_(lines),
        base_(lines.data + offset_of(lines, arguments.point_bits, flat, reversed)),
        left_(int(math::least<i64>(arguments.total_points - flat, 1 << most_tile_bits))) {}

  PAPILIO_KERNEL void read(int offset, u64& value) const {
    value = holds(offset) ? math::read_goldilocks(at(offset), Type(shape_.source.type), 0) : 0;
  }
  template <class Real>
  PAPILIO_KERNEL void read(int offset, math::Complex<Real>& value) const {
    value = *reinterpret_cast<const math::Complex<Real>*>(at(offset));
  }
  template <class Value>
  PAPILIO_KERNEL void write(int offset, Value value) const {
    if (holds(offset)) *reinterpret_cast<Value*>(at(offset)) = value;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL bool holds(int offset) const { return !shape_.partial || offset < left_; }
  [[nodiscard]] PAPILIO_KERNEL char* at(int offset) const { return moved(base_, lines_.bit_offsets, offset); }

  const PassShape& shape_;
  const Lines& lines_;
  char* base_;
  int left_;
};

/// Cells of an image, two to a point. Those outside it read as zero.
class ImageCursor {
 public:
  PAPILIO_KERNEL ImageCursor(const PassShape& shape, const PassArguments& arguments, const Image& image,
                             Place place)
      : shape_(shape), arguments_(arguments), image_(image), base_(image.data) {
    const Tiles& tiles = arguments.tiles;
    const u32 tile = tiles.first + u32(place.corner >> arguments.point_bits);
    const i64 point = place.flat() & ((i64{1} << arguments.point_bits) - 1);
    const u32 number[2] = {tile / tiles.across, tile % tiles.across};
    const int local[2] = {int(point >> tiles.column_bits), int(point) & (tiles.extent[1] - 1)};
    PAPILIO_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      // A tile starts less than its own extent before the image, or after it.
      const i64 start = image.origin[axis] + i64(u64{number[axis]} * tiles.step[axis]);
      const int begin = math::most(image.first[axis], start < 0 ? -int(start) : 0);
      const int end = int(math::least<i64>(tiles.extent[axis], image.extent[axis] - start));
      position_[axis] = local[axis] - begin;
      count_[axis] = u32(math::most(end, begin) - begin);
      base_ += (start + local[axis]) * image.stride[axis];
    }
  }

  template <class Real>
  PAPILIO_KERNEL void read(int offset, math::Complex<Real>& value) const {
    value = {0, 0};
    for_each_half(offset, [&](int half, const char* cell) PAPILIO_INLINE {
      (half == 0 ? value.re : value.im) = math::read_as<Real>(cell, Type(shape_.source.type), 0);
    });
  }

  /// The point is mirrored, so its first half is the imaginary part.
  template <class Real>
  PAPILIO_KERNEL void write(int offset, math::Complex<Real> value) const {
    const Real scale = Real(arguments_.scale);
    const Real cells[2] = {value.im * scale, value.re * scale};
    for_each_half(offset, [&](int half, char* cell) PAPILIO_INLINE {
      math::write_real(cell, Type(shape_.sink.type), 0, cells[half]);
    });
  }

 private:
  template <class Visit>
  PAPILIO_KERNEL void for_each_half(int offset, Visit visit) const {
    const int along = offset & ((1 << shape_.row_bits) - 1);
    const int x = int(spread(shape_, arguments_, along));
    const int y = shape_.low_bits == shape_.tile_bits
                      ? offset >> shape_.row_bits
                      : int(spread(shape_, arguments_, offset - along) >> arguments_.tiles.column_bits);
    const u32 rows = u32(position_[1] + x) < count_[1] ? count_[0] : 0;
    const int half = arguments_.tiles.extent[0] >> 1;
    if (u32(position_[0] + y) < rows) visit(0, moved(base_, image_.bit_offsets, offset));
    if (u32(position_[0] + half + y) < rows)
      visit(1, moved(base_ + image_.half_offset, image_.bit_offsets, offset));
  }

  const PassShape& shape_;
  const PassArguments& arguments_;
  const Image& image_;
  char* base_;
  /// On each axis, the cells that are present are those whose position is in [0, count).
  int position_[2];
  u32 count_[2];
};

}  // namespace papilio::gpu
