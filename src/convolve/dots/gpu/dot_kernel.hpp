// Direct sums for few cells under a long filter, on a GPU. A block has a window of the result, and its
// threads walk through a share of the filter, each with sums of its own.
//
// The products of floats are exact in doubles, where no sum of them can overflow or underflow. So a cell
// needs no second look, as long as its absent terms are left out and not multiplied by zero.
#pragma once

#include "convolve/gpu/column_walk.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

struct DotArguments : WalkArguments {
  static constexpr int max_cells = math::WindowSize::max_rows * math::WindowSize::max_columns;
  static constexpr int shared_bytes = (threads >> warp_bits) * max_cells * sizeof(double);

  /// How many windows cover the rows and the columns of the result.
  u32 row_windows;
  u32 column_windows;
  /// The blocks that share the walks through one filter.
  u32 shares;
  /// With several shares: the sums of each block. A second launch, with one block for each window, adds them
  /// up.
  double* partial_sums;
  bool is_second;
};

template <class Real, class Form>
struct DotSums : DotArguments {
  using W = math::WindowSize;
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    // Neighbouring blocks have the windows of one share, which then comes from DRAM once.
    const u32 windows = row_windows * column_windows;
    const u32 block_shares = is_second ? 1 : shares;
    const u32 window = u32(group.index()) % windows;
    const u32 share = u32(group.index()) / windows % block_shares;
    const u32 item = u32(group.index()) / windows / block_shares;
    const int top = int(window / column_windows) * form.shape.rows;
    const int left = int(window % column_windows) * form.shape.columns;
    const int thread = group.local_index() & (threads - 1);
    const int cells = form.shape.rows * form.shape.columns;
    double* const partial = partial_sums + (i64{item} * windows + window) * shares * cells;

    Real sums[W::max_rows][W::max_columns] = {};
    PAPILIO_DETAIL_ROLLED
    for (u32 number = share * threads + thread; number < (is_second ? shares : walks);
         number += block_shares * threads) {
      if (is_second) {
        for_each_cell([&](int i, int j)
                          PAPILIO_INLINE { sums[i][j] += partial[number * cells + cell_of(i, j)]; });
      } else {
        add_walk(item, top, left, number, sums);
      }
    }

    Real* const of_warps = group.template shared<Real>();
    for_each_cell([&](int i, int j) PAPILIO_INLINE {
      const Real sum = kernel::reduce(group.sub_group(), sums[i][j], kernel::add);
      if ((thread & 31) == 0) of_warps[(thread >> warp_bits) * cells + cell_of(i, j)] = sum;
    });
    kernel::barrier(group);
    if (thread >= cells) return;
    Real total = 0;
    for (int warp = 0; warp < threads >> warp_bits; ++warp) total += of_warps[warp * cells + thread];
    if (block_shares > 1) {
      partial[share * cells + thread] = total;
    } else {
      write(item, top + thread / form.shape.columns, left + thread % form.shape.columns, total);
    }
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL int cell_of(int i, int j) const { return i * form.shape.columns + j; }

  template <class Visit>
  PAPILIO_KERNEL void for_each_cell(Visit visit) const {
    repeat_up_to<W::max_rows>(form, form.shape.rows, [&](int i) PAPILIO_INLINE {
      repeat_up_to<W::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE { visit(i, j); });
    });
  }

  /// Moves both inputs to their planes for this item and tap of the outer axes. Returns false if the signal
  /// has none.
  PAPILIO_KERNEL bool find_planes(u32 item, u32 tap, const char*& signal, const char*& filter) const {
    bool has_plane = true;
    PAPILIO_DETAIL_ROLLED
    for (int index = outer_axes - 1; index >= 0; --index) {
      const math::Axis& axis = job.axes[index];
      const u32 k = axis.length > 1 ? take_digit(item, u32(axis.length)) : 0;
      const u32 j = axis.filter > 1 ? take_digit(tap, u32(axis.filter)) : 0;
      const i64 x = axis.start + k - j;
      has_plane = has_plane && u64(x) < u64(axis.signal);
      signal += x * axis.signal_stride;
      filter += (axis.is_per_item() ? k : j) * axis.filter_stride;
    }
    return has_plane;
  }

  /// Each step takes a tap, and the row of the signal that it brings to the window's last row. The taps of
  /// earlier steps bring that row to the earlier ones.
  PAPILIO_KERNEL void add_walk(u32 item, int top, int left, u32 number,
                               Real (&sums)[W::max_rows][W::max_columns]) const {
    const bool has_rows = form.shape.rows > 1;
    const int column = int(take_digit(number, span));
    const int first_row = has_rows ? int(take_digit(number, segments)) * steps : 0;
    const char* signal = job.signal.data;
    const char* filter = job.filter.data;
    if (!find_planes(item, number, signal, filter)) return;
    const int across = has_rows ? 0 : int(span);
    const int taps = has_rows ? math::min(steps, int(rows.filter) - first_row)
                              : steps - (column + (steps - 1) * across < int(columns.filter) ? 0 : 1);
    const int last = form.shape.rows - 1;
    const SignalWalk<Form> walk{form,
                                *this,
                                signal,
                                int(rows.start) + top + last - first_row,
                                int(columns.start) + left - column,
                                -1,
                                taps + last};
    const i64 tap_step = has_rows ? rows.filter_stride : across * columns.filter_stride;
    filter += first_row * rows.filter_stride + column * columns.filter_stride;

    Real weights[W::max_rows] = {};
    bool are_finite = true;
    PAPILIO_DETAIL_ROLLED
    for (int first = 0; first < walk.steps; first += depth) {
      float cells[depth][W::max_columns];
      float fresh[depth];
      walk.read(first, cells);
      Form::template repeat<depth>([&](int ahead) PAPILIO_INLINE {
        fresh[ahead] = first + ahead < taps ? math::read_real<float>(filter, Type(form.shape.filter)) : 0;
        filter += tap_step;
      });
      Form::template repeat<depth>(
          [&](int ahead) PAPILIO_INLINE { are_finite = are_finite && math::is_finite(fresh[ahead]); });
      // Finite taps may meet the zeros that stand for absent columns.
      Form::branch(are_finite, [&](bool takes_zeros) PAPILIO_INLINE {
        Form::template repeat<depth>([&](int ahead) PAPILIO_INLINE {
          const int step = first + ahead;
          repeat_up_to<W::max_rows - 1>(form, last,
                                        [&](int i) PAPILIO_INLINE { weights[i] = weights[i + 1]; });
          weights[last] = fresh[ahead];
          if (last > 0 && !walk.has_row(step)) return;
          repeat_up_to<W::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE {
            if (!takes_zeros && (!walk.has_row(step) || u32(walk.column_at(step) + j) >= u32(columns.signal)))
              return;
            const Real cell = cells[ahead][j];
            repeat_up_to<W::max_rows>(form, form.shape.rows, [&](int i) PAPILIO_INLINE {
              if (last == 0 || u32(step - last + i) < u32(taps))
                sums[i][j] = kernel::mul_add(weights[i], cell, sums[i][j]);
            });
          });
        });
      });
    }
  }

  PAPILIO_KERNEL void write(u32 item, int y, int x, Real total) const {
    if (y >= rows.length || x >= columns.length) return;
    char* cell = job.result.data + y * rows.result_stride + x * columns.result_stride;
    PAPILIO_DETAIL_ROLLED
    for (int index = outer_axes - 1; index >= 0; --index)
      cell += take_digit(item, u32(job.axes[index].length)) * job.axes[index].result_stride;
    math::write_real(cell, Type(form.shape.result), total);
  }
};

}  // namespace papilio::gpu
