// Direct sums in which a thread keeps the filter in registers, and walks through the result.
#pragma once

#include "convolve/direct/gpu/cell_kernel.hpp"
#include "convolve/gpu/column_walk.hpp"

namespace papilio::gpu {

struct ColumnArguments : WalkArguments {
  /// The factor of the weights, and its reciprocal: see math::product_lift.
  float lift;
  float drop;
};

template <class Real, class Form>
struct ColumnSums : ColumnArguments {
  using W = math::WindowSize;
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    auto number = u32(group.global_index());
    if (number >= walks) return;
    const bool has_rows = form.shape.rows > 1;
    const int column = int(take_digit(number, span));
    const int top = has_rows ? int(take_digit(number, segments)) * steps : 0;
    const int across = has_rows ? 0 : int(span);
    const int results = has_rows ? math::min(steps, int(rows.length) - top)
                                 : math::min(steps, (int(columns.length) - column + across - 1) / across);
    if (results <= 0 || column >= columns.length) return;
    const char* signal = job.signal.data;
    const char* filter = job.filter.data;
    char* result = job.result.data + (top * rows.result_stride + column * columns.result_stride);
    for_each_outer_axis(number, [&](int axis, u32 index) PAPILIO_INLINE {
      signal += index * job.axes[axis].signal_stride;
      filter += job.axes[axis].is_per_item() ? index * job.axes[axis].filter_stride : 0;
      result += index * job.axes[axis].result_stride;
    });

    // The columns are reversed, so that the weights lie as the cells that they meet do.
    Real weights[W::max_rows][W::max_columns];
    Real gain = 0;
    repeat_up_to<W::max_rows>(form, form.shape.rows, [&](int i) PAPILIO_INLINE {
      repeat_up_to<W::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE {
        const char* const tap =
            filter + (i * rows.filter_stride + (form.shape.columns - 1 - j) * columns.filter_stride);
        weights[i][j] = math::read_real<Real>(tap, Type(form.shape.filter)) * lift;
        gain += kernel::abs(weights[i][j]);
      });
    });

    // At each step, sum i belongs to the cell that is complete i steps later.
    const int halo = form.shape.rows - 1;
    const SignalWalk<Form> walk{form,
                                *this,
                                signal,
                                int(rows.start) + top - halo,
                                int(columns.start) + column - (form.shape.columns - 1),
                                1,
                                results + halo};
    const i64 result_step = has_rows ? rows.result_stride : across * columns.result_stride;
    Real sums[W::max_rows + 1] = {};
    Real total = 0;  // It is not finite if any sum is not.
    PAPILIO_DETAIL_ROLLED
    for (int first = 0; first < results + halo; first += depth) {
      float cells[depth][W::max_columns];
      walk.read(first, cells);
      Form::template repeat<depth>([&](int ahead) PAPILIO_INLINE {
        // Each row has a sum of its own, so that no term goes through more than 15 roundings.
        repeat_up_to<W::max_rows>(form, form.shape.rows, [&](int i) PAPILIO_INLINE {
          Real row = 0;
          repeat_up_to<W::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE {
            row = kernel::mul_add(weights[i][j], cells[ahead][j], row);
          });
          sums[i] = i == halo ? row : sums[i + 1] + row;
        });
        if (u32(first + ahead - halo) >= u32(results)) return;
        math::write_real(result, Type(form.shape.result), sums[0] * drop);
        result += result_step;
        total += sums[0];
      });
    }
    if (!math::is_finite(total) && !is_tame(walk, gain)) redo(number, top, column, results);
  }

 private:
  /// Whether no sum of a walk can overflow or meet an infinity. Then each NaN comes from a NaN among its
  /// terms.
  [[nodiscard]] PAPILIO_KERNEL bool is_tame(const SignalWalk<Form>& walk, Real gain) const {
    Real peak = 0;  // `max` keeps its first operand beside a NaN.
    PAPILIO_DETAIL_ROLLED
    for (int first = 0; first < walk.steps; first += depth) {
      float cells[depth][W::max_columns];
      walk.read(first, cells);
      Form::template repeat<depth>([&](int ahead) PAPILIO_INLINE {
        repeat_up_to<W::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE {
          peak = kernel::max(peak, kernel::abs(cells[ahead][j]));
        });
      });
    }
    return gain * peak < Real(math::range_of(math::real_type<Real>).greatest / 2);
  }

  template <class Visit>
  PAPILIO_KERNEL void for_each_outer_axis(u32 item, Visit visit) const {
    PAPILIO_DETAIL_ROLLED
    for (int axis = outer_axes - 1; axis >= 0; --axis)
      visit(axis, axis == 0 ? item : take_digit(item, u32(job.axes[axis].length)));
  }

  /// Sums a walk's cells that are not finite one by one. As a call, it takes no registers from the usual
  /// path.
  __attribute__((noinline)) void redo(u32 item, int top, int column, int results) const {
    math::Index at;
    for_each_outer_axis(item, [&](int axis, u32 index) PAPILIO_INLINE { at.on[axis] = index; });
    PAPILIO_DETAIL_ROLLED
    for (int step = 0; step < results; ++step) {
      at.on[outer_axes] = top + step;
      at.on[job.rank - 1] = form.shape.rows > 1 ? column : column + step * i64{span};
      if (!math::is_finite_cell(math::result_cell(job, at), job.result.type)) redo_cell(job, at);
    }
  }
};

}  // namespace papilio::gpu
