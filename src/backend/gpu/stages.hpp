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
PAPILIO_KERNEL i64 corner(const PassShape& shape, const PassArguments& arguments, i64 block) {
  if (shape.low_bits == shape.tile_bits) return block << shape.tile_bits;
  const i64 middle = block & ((i64{1} << (arguments.high_position - shape.low_bits)) - 1);
  return middle << shape.low_bits | (block - middle) << shape.tile_bits;
}

PAPILIO_KERNEL i64 offset_of(const Lines& lines, int point_bits, i64 flat) {
  const i64 item = flat >> point_bits;
  const i64 point =
      lines.reversed ? kernel::detail::reverse_bits(u32(flat), point_bits) : flat - (item << point_bits);
  return item * lines.item_stride + point * lines.point_stride;
}

/// Points on lines, from the one at flat index `flat`.
class LinesCursor {
 public:
  PAPILIO_KERNEL LinesCursor(const PassShape& shape, const PassArguments& arguments, const Lines& lines,
                             i64 flat)
      : shape_(shape),
        lines_(lines),
        base_(offset_of(lines, arguments.point_bits, flat)),
        left_(int(math::least<i64>(arguments.total_points - flat, 1 << most_tile_bits))) {}

  PAPILIO_KERNEL void read(int offset, u64& value) const {
    const Type type = Type(shape_.source.type);
    value = 0;
    if (!holds(offset)) return;
    value = type == Type::uint64 ? *at<u64>(offset)
                                 : math::read_goldilocks(lines_.data, type, moved(base_, offset));
  }
  template <class Real>
  PAPILIO_KERNEL void read(int offset, math::Complex<Real>& value) const {
    value = *at<math::Complex<Real>>(offset);
  }
  template <class Value>
  PAPILIO_KERNEL void write(int offset, Value value) const {
    if (holds(offset)) *at<Value>(offset) = value;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL bool holds(int offset) const { return !shape_.partial || offset < left_; }

  /// From the top bit down, so that a thread's addresses share their partial sums.
  template <class Position>
  PAPILIO_KERNEL Position moved(Position position, int offset) const {
    PAPILIO_UNROLL
    for (int bit = most_tile_bits - 1; bit >= 0; --bit) {
      if ((offset >> bit & 1) != 0) position += lines_.bit_offsets[bit];
    }
    return position;
  }
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value* at(int offset) const {
    return moved(static_cast<Value*>(lines_.data) + base_, offset);
  }

  const PassShape& shape_;
  const Lines& lines_;
  i64 base_;
  int left_;
};

/// Cells of an image, two to a point, from the point at flat index `flat`. Those outside it read as zero.
class ImageCursor {
 public:
  PAPILIO_KERNEL ImageCursor(const PassShape& shape, const PassArguments& arguments, const Image& image,
                             i64 flat)
      : shape_(shape), arguments_(arguments), grid_(image.grid) {
    const Tiles& tiles = arguments.tiles;
    const u32 tile = u32(tiles.first + (flat >> arguments.point_bits));
    const i64 point = flat & ((i64{1} << arguments.point_bits) - 1);
    const u32 number[2] = {tile / tiles.across, tile % tiles.across};
    const int local[2] = {int(point >> tiles.column_bits), int(point) & (tiles.extent[1] - 1)};
    PAPILIO_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const i64 start = image.origin[axis] + number[axis] * tiles.step[axis];
      const i64 begin = math::least<i64>(math::most<i64>(image.first[axis], -start), tiles.extent[axis]);
      const i64 end = math::least<i64>(tiles.extent[axis], grid_.extent[axis] - start);
      position_[axis] = local[axis] - int(begin);
      count_[axis] = u32(math::most<i64>(end - begin, 0));
      base_ += (start + local[axis]) * grid_.stride[axis];
    }
  }

  template <class Real>
  PAPILIO_KERNEL void read(int offset, math::Complex<Real>& value) const {
    value = {0, 0};
    for_each_half(offset, [&](int half, i64 index) PAPILIO_INLINE {
      (half == 0 ? value.re : value.im) = math::read_as<Real>(grid_.data, Type(shape_.source.type), index);
    });
  }

  /// The point is mirrored, so its first half is the imaginary part.
  template <class Real>
  PAPILIO_KERNEL void write(int offset, math::Complex<Real> value) const {
    const Real scale = Real(arguments_.scale);
    const Real cells[2] = {value.im * scale, value.re * scale};
    for_each_half(offset, [&](int half, i64 index) PAPILIO_INLINE {
      math::write_real(grid_.data, Type(shape_.sink.type), index, cells[half]);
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
    const bool in_row = u32(position_[1] + x) < count_[1];
    const int half = arguments_.tiles.extent[0] / 2;
    const i64 moved = y * grid_.stride[0] + x * grid_.stride[1];
    if (in_row && u32(position_[0] + y) < count_[0]) visit(0, base_ + moved);
    if (in_row && u32(position_[0] + half + y) < count_[0]) visit(1, base_ + half * grid_.stride[0] + moved);
  }

  const PassShape& shape_;
  const PassArguments& arguments_;
  const math::Grid& grid_;
  i64 base_ = 0;
  /// On each axis, the cells that are present are those whose position is in [0, count).
  int position_[2];
  u32 count_[2];
};

}  // namespace papilio::gpu
