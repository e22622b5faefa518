// The kernel of the steps of template matching.
#pragma once

#include "convolve/match/steps.hpp"
#include "device/gpu/threads.hpp"

namespace papilio::gpu {

/// A thread takes a cell at a time, of `cells` in rows of `width`.
struct MatchCells {
  static constexpr int resident_threads = 4 * cell_threads;
  math::MatchStep step;
  i64 cells;
  i64 width;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using Kind = math::MatchStep::Kind;
    const math::Convolution& job = step.job;
    const auto load = [](const double* cell) PAPILIO_INLINE { return *cell; };
    for (i64 cell = group.global_index(); cell < cells; cell += group.count() * cell_threads) {
      if (step.kind == Kind::differ) {
        step.to.means[cell] = math::difference_of(step, load, cell, step.stride);
      } else if (step.kind == Kind::merge) {
        double mean = 0;
        double squares = 0;
        math::merge_runs(step, load, cell, mean, squares);
        step.to.means[cell] = mean;
        step.to.squares[cell] = squares;
      } else {
        const i64 row = cell / width;
        const i64 x = cell - row * width;
        const math::Axis& along = job.axes[job.rank - 1];
        const auto [offset, place] = math::locate_match_row(job, row, step.kind == Kind::score);
        if (step.kind == Kind::load) {
          math::load_match_cell(step, job.signal.type, job.signal.data + offset + x * along.signal_stride,
                                place + x);
          continue;
        }
        double sum = 0;
        for (i64 plane = 0; plane < step.count; ++plane) sum += step.sums[plane * step.sum_cells + cell];
        const double squares = step.from.squares[place + x];
        math::write_real(job.result.data + offset + x * along.result_stride, job.result.type,
                         math::is_extreme(squares) ? math::bounded_score(math::score_window(step, place + x))
                                                   : math::score_of(sum, squares));
      }
    }
  }
};

}  // namespace papilio::gpu
