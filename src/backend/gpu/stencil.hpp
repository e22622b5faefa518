// Direct sums of real numbers: a block copies a tile of the signal to shared memory, and each thread slides
// the columns of the filter down its cells.
#pragma once

#include "backend/gpu/shape.hpp"
#include "math/direct.hpp"
#include "math/stencil.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// The tile spans the last axis or two. On the others, a block has one cell, and takes the taps one by one.
struct StencilArguments {
  math::Convolution job;
  int outer_axes;
  u32 outer_taps;
  /// Rows and columns. Without rows, the first has one cell.
  math::Axis axes[2];
  int pieces[2];
  u32 tiles[2];
  bool has_rows;
  /// Results along the last axis.
  int step;
  i64 first_block;
};

template <class Real>
struct StencilSums : StencilArguments {
  using S = math::Stencil;
  static constexpr int bands = S::rows / S::thread_rows;
  static constexpr int most_rows = S::rows + S::most_piece_rows - 1;
  static constexpr int shared_cells = most_rows * S::columns + S::threads;
  static_assert(S::most_piece_rows * S::most_piece_columns <= S::threads);

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const int thread = group.local_index() & (S::threads - 1);
    const int column = thread % S::columns;
    const int band = thread / S::columns;
    Real* const tile = group.template shared<Real>();
    Real* const weights = tile + most_rows * S::columns;
    const i64 block = first_block + group.index();
    const i64 line = block / tiles[1];
    const i64 item = line / tiles[0];
    const i64 at[2] = {(line - item * tiles[0]) * S::rows, (block - line * tiles[1]) * step};

    Real sums[S::thread_rows] = {};
    for (u32 outer_tap = 0; outer_tap < outer_taps; ++outer_tap) {
      const char* signal = job.signal.data;
      const char* filter = job.filter.data;
      find_plane(item, outer_tap, signal, filter);
      if (signal == nullptr && job.boundary == math::Boundary::zero) continue;
      for (i64 i = 0; i < axes[0].filter; i += pieces[0]) {
        for (i64 j = 0; j < axes[1].filter; j += pieces[1]) {
          const int rows = int(math::least<i64>(pieces[0], axes[0].filter - i));
          const int columns = int(math::least<i64>(pieces[1], axes[1].filter - j));
          if (outer_taps > 1 || i + j > 0) kernel::barrier(group);
          load(signal, axes[0].start + at[0] - i - (rows - 1),
               axes[1].start + at[1] - j - (columns - 1) + column,
               has_rows ? S::rows + rows - 1 : S::rows + 1, band, tile + column);
          if (thread < rows * columns) {  // Reversed, and column by column.
            const char* const tap = filter + (i + rows - 1 - thread % rows) * axes[0].filter_stride +
                                    (j + columns - 1 - thread / rows) * axes[1].filter_stride;
            weights[thread] = Real(math::read_cell(tap, job.filter.type, job.flushes).re);
          }
          kernel::barrier(group);
          if (column < step)
            add(tile + band * S::thread_rows * S::columns + column, weights, rows, columns, sums);
        }
      }
    }
    if (column < step) write(item, at[0], at[1] + column, band * S::thread_rows, sums);
  }

 private:
  /// Leaves the signal null where it holds the fill.
  PAPILIO_KERNEL void find_plane(i64 item, u32 tap, const char*& signal, const char*& filter) const {
    for (int index = outer_axes - 1; index >= 0; --index) {
      const math::Axis& axis = job.axes[index];
      const i64 k = item % axis.length;
      const i64 j = tap % u32(axis.filter);
      item /= axis.length;
      tap /= u32(axis.filter);
      const i64 x = math::extend(job.boundary, axis.start + k - j, axis.signal);
      signal = x < 0 || signal == nullptr ? nullptr : signal + x * axis.signal_stride;
      filter += (axis.varies ? k : j) * axis.filter_stride;
    }
  }

  /// The rows of a tile whose cells, in the column that starts at (y, x), lie within these extents.
  PAPILIO_KERNEL void find_rows(i64 y, i64 x, i64 height, i64 width, int& begin, int& end) const {
    const auto rows = [](i64 count) PAPILIO_INLINE {
      return int(math::least<i64>(math::most<i64>(count, 0), most_rows));
    };
    begin = rows(has_rows ? -y : (S::columns - 1 - x) / S::columns);
    end = rows(!has_rows ? (width - x + S::columns - 1) / S::columns : u64(x) < u64(width) ? height - y : 0);
  }

  PAPILIO_KERNEL void load(const char* signal, i64 y, i64 x, int rows, int band, Real* column) const {
    int begin = 0;
    int end = 0;
    if (signal != nullptr) find_rows(y, x, axes[0].signal, axes[1].signal, begin, end);
    end = math::most(begin, math::least(end, rows));
    const i64 stride = has_rows ? axes[0].signal_stride : S::columns * axes[1].signal_stride;
    const Real floor = job.flushes ? Real(math::range_of(job.signal.type).least_normal) : 0;
    constexpr int count = most_rows / bands;
    Real cells[count] = {};
    math::for_type<math::real_type<Real>>(job.signal.type, [&](auto type) PAPILIO_INLINE {
      const char* cell = signal + (y * axes[0].signal_stride + x * axes[1].signal_stride + band * stride);
      PAPILIO_UNROLL
      for (int i = 0; i < count; ++i, cell += bands * stride) {
        if (u32(band + bands * i - begin) < u32(end - begin))
          cells[i] = math::read_real<Real>(cell, Type(type.value));
      }
    });
    if (job.flushes) {
      PAPILIO_UNROLL
      for (int i = 0; i < count; ++i) cells[i] = math::flushed(cells[i], floor);
    }
    PAPILIO_UNROLL
    for (int i = 0; i < count; ++i) column[(band + bands * i) * S::columns] = cells[i];

    if (job.boundary == math::Boundary::zero || end - begin == rows) return;
    for (int row = band; row < rows; row += bands) {
      if (row >= begin && row < end) continue;
      const i64 down = math::extend(job.boundary, has_rows ? y + row : 0, axes[0].signal);
      const i64 across = math::extend(job.boundary, has_rows ? x : x + row * S::columns, axes[1].signal);
      const bool filled = signal == nullptr || down < 0 || across < 0;
      const char* const cell =
          filled ? nullptr : signal + (down * axes[0].signal_stride + across * axes[1].signal_stride);
      column[row * S::columns] = Real(math::read_input(job, job.signal, cell).re);
    }
  }

  PAPILIO_KERNEL static void add(const Real* cells, const Real* weights, int rows, int columns,
                                 Real (&sums)[S::thread_rows]) {
    for (int j = 0; j < columns; ++j, ++cells, weights += rows) {
      Real window[S::thread_rows + S::most_piece_rows - 1];
      PAPILIO_UNROLL
      for (int k = 0; k < S::thread_rows - 1; ++k) window[k] = cells[k * S::columns];
      PAPILIO_UNROLL
      for (int i = 0; i < S::most_piece_rows; ++i) {
        if (i == rows) break;
        window[S::thread_rows - 1 + i] = cells[(S::thread_rows - 1 + i) * S::columns];
        const Real weight = weights[i];
        PAPILIO_UNROLL
        for (int k = 0; k < S::thread_rows; ++k) sums[k] = kernel::mul_add(weight, window[i + k], sums[k]);
      }
    }
  }

  PAPILIO_KERNEL void write(i64 item, i64 y, i64 x, int first_row, const Real (&sums)[S::thread_rows]) const {
    y += has_rows ? first_row : 0;
    x += has_rows ? 0 : first_row * S::columns;
    int begin = 0;
    int rows = 0;
    find_rows(y, x, axes[0].length, axes[1].length, begin, rows);
    char* cell = job.result.data + y * axes[0].result_stride + x * axes[1].result_stride;
    math::Index at;
    for (int axis = outer_axes - 1; axis >= 0; item /= job.axes[axis--].length) {
      at.on[axis] = item % job.axes[axis].length;
      cell += at.on[axis] * job.axes[axis].result_stride;
    }
    const i64 stride = has_rows ? axes[0].result_stride : S::columns * axes[1].result_stride;
    u32 spoilt = 0;
    const auto write_as = [&](Type type) PAPILIO_INLINE {
      const math::Range range = math::range_of(type);
      const bool narrows = type != math::real_type<Real>;
      const Real floor = !job.flushes ? 0 : Real(narrows ? range.floor : range.least_normal);
      const Real ceiling = Real(narrows ? range.ceiling : math::infinity());
      PAPILIO_UNROLL
      for (int k = 0; k < S::thread_rows; ++k, cell += stride) {
        if (k >= rows) break;
        math::write_real(cell, type, math::flushed(sums[k], floor));
        spoilt |= kernel::abs(sums[k]) < ceiling ? 0 : 1U << k;
      }
    };
    if (job.result.type == Type::float32) {
      write_as(Type::float32);
    } else if (job.result.type == Type::float16) {
      write_as(Type::float16);
    } else {
      write_as(Type::float64);
    }
    // The zeros that stand for absent cells may have met an infinity, or a partial sum may have overflowed.
    for (int k = 0; spoilt != 0; ++k, spoilt >>= 1) {
      if ((spoilt & 1) == 0) continue;
      at.on[outer_axes] = y + k;
      at.on[job.rank - 1] = has_rows ? x : x + k * S::columns;
      math::write_float_cell(job, at);
    }
  }
};

}  // namespace papilio::gpu
