// A frame as a GPU's kernels see it, cut into tiles of rows and of pixels.
#pragma once

#include "convolve/job.hpp"
#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

/// The cells of an integer result that lay outside its range, and whether any was NaN.
struct Misfits {
  u64 saturated;
  u32 has_nan;

  /// Adds a thread's own. Its whole sub-group calls this.
  template <class Group>
  PAPILIO_KERNEL void add(const Group& group, u32 count, bool is_nan) {
    if (is_nan) kernel::atomic_store<kernel::MemoryOrder::relaxed>(&has_nan, 1);
    count = kernel::reduce(group.sub_group(), count, kernel::add);
    if (count > 0 && group.sub_group().is_leader())
      kernel::atomic_add<kernel::MemoryOrder::relaxed>(&saturated, count);
  }
};

struct FramedImages {
  /// The offset that stands for the fill.
  static constexpr i64 outside = i64(u64{1} << 63);

  /// Its axes are in the frame's order, without those of one cell that the frame adds.
  math::Convolution job;
  /// How many of them lie outside an image.
  int outer_axes;
  int has_rows;
  math::Axis rows;
  math::Axis columns;
  math::Axis channels;
  /// The pixels in a line of a tile, and the tiles of an image, down and across.
  int step;
  u32 tiles[2];
  i64 first_block;
  /// It is null if no cell needs to be counted.
  Misfits* misfits;

  struct Place {
    i64 item;
    i64 top;
    i64 left;
  };
  [[nodiscard]] PAPILIO_KERNEL Place place_of(i64 block, int tile_rows) const {
    block += first_block;
    const i64 line = block / tiles[1];
    const i64 item = outer_axes > 0 ? line / tiles[0] : 0;
    return {item, (line - item * tiles[0]) * tile_rows, (block - line * tiles[1]) * step};
  }

  /// The images of an item at one of the taps outside them. The signal is null where it holds the fill.
  struct Planes {
    const char* signal;
    const char* filter;
    char* result;
  };
  [[nodiscard]] PAPILIO_KERNEL Planes planes_of(i64 item, u32 tap) const {
    Planes planes{job.signal.data, job.filter.data, job.result.data};
    PAPILIO_DETAIL_ROLLED
    for (int index = outer_axes - 1; index >= 0; --index) {
      const math::Axis& axis = job.axes[index];
      const i64 k = item % axis.length;
      const i64 j = tap % u32(axis.filter);
      item /= axis.length;
      tap /= u32(axis.filter);
      const i64 x = math::extend(job.boundary, axis.start + k - j, axis.signal);
      planes.signal = x < 0 || planes.signal == nullptr ? nullptr : planes.signal + x * axis.signal_stride;
      planes.filter += (axis.is_per_item() ? k : j) * axis.filter_stride;
      planes.result += k * axis.result_stride;
    }
    return planes;
  }

  /// The offsets in the signal of a row, and of one channel of a column.
  [[nodiscard]] PAPILIO_KERNEL i64 row_offset(i64 y) const {
    const i64 row = math::extend(job.boundary, y, rows.signal);
    return row < 0 ? outside : row * rows.signal_stride;
  }
  [[nodiscard]] PAPILIO_KERNEL i64 column_offset(i64 x, int channel) const {
    const i64 column = math::extend(job.boundary, x, columns.signal);
    return column < 0 ? outside
                      : column * columns.signal_stride + (channels.start + channel) * channels.signal_stride;
  }
};

/// Writes the low bits of an integer to a cell of any integer type.
PAPILIO_KERNEL void write_integer(char* cell, Type type, i64 value) {
  const int bits = math::value_bits(type);
  if (bits <= 8) {
    *reinterpret_cast<unsigned char*>(cell) = static_cast<unsigned char>(value);
  } else if (bits <= 16) {
    *reinterpret_cast<unsigned short*>(cell) = static_cast<unsigned short>(value);
  } else if (bits <= 32) {
    *reinterpret_cast<u32*>(cell) = u32(value);
  } else {
    *reinterpret_cast<i64*>(cell) = value;
  }
}

}  // namespace papilio::gpu
