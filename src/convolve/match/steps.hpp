// The steps of template matching, on dense planes of doubles that hold a block of the image.
//
// The usual formula, from sums of values and of their squares, cancels wherever a window is nearly flat. Here
// only differences of cells are ever summed, so every error is small beside the window's own spread.
#pragma once

#include "convolve/exact/integers.hpp"
#include "convolve/job.hpp"

namespace papilio::math {

/// For the run of cells that starts at each place: its mean less its first cell, and the sum of its squared
/// deviations from that mean. Null planes stand for runs of one cell.
struct Moments {
  double* means;
  double* squares;
};

struct MatchStep {
  enum class Kind : int {
    /// Copies the job's signal to `values`, and what 64-bit integers have beyond those to `rests`.
    load,
    /// Sets `to.means` to the difference of each value from the one that lies `stride` further on.
    differ,
    /// Joins `copies` runs of `from`, which are `span` strides long, and `singles` runs of `base` after them.
    merge,
    /// Writes the job's result: the total of `count` planes of `sums` over the root of `from.squares`.
    score
  };
  Kind kind;
  /// Its signal is the block, its filter the template's deviations as doubles with a norm of 1, and its
  /// result the block's scores.
  Convolution job;
  double* values;
  double* rests;
  /// The places that `differ` and `merge` do; and the planes of `score`, which are dense like the result.
  i64 count;
  i64 stride;
  i64 span;
  int copies;
  int singles;
  /// The cells in a run of `base`.
  double base_cells;
  Moments from;
  Moments base;
  Moments to;
  const double* sums;
  i64 sum_cells;
};

/// Between these, a sum of squares has lost nothing to underflow, and no difference has been clamped.
inline constexpr double min_squares = 0x1p-900;
inline constexpr double max_squares = 0x1p700;

inline namespace PAPILIO_TARGET {

/// `load(address)` reads a lane of places, from `at` on.
template <class Load>
PAPILIO_KERNEL auto difference_of(const MatchStep& step, Load load, i64 at, i64 apart) {
  const auto heads = load(step.values + at + apart) - load(step.values + at);
  return step.rests == nullptr ? heads : heads + (load(step.rests + at + apart) - load(step.rests + at));
}

/// Chan's parallel variance, about the first run's mean. That run has a fifteenth of the cells or more, so
/// the last subtraction loses at most four bits. The squares are 0 only for a flat run, and NaN only for one
/// that holds a number that is not finite.
template <class Lane, class Load>
PAPILIO_KERNEL void merge_runs(const MatchStep& step, Load load, i64 at, Lane& mean, Lane& squares) {
  const Lane zero = splat<Lane>(0.0);
  const Lane most = splat<Lane>(0x1p400);
  const auto mean_of = [&](const Moments& runs, i64 apart) PAPILIO_INLINE {
    return runs.means == nullptr ? zero : load(runs.means + at + apart);
  };
  const auto squares_of = [&](const Moments& runs, i64 apart) PAPILIO_INLINE {
    return runs.squares == nullptr ? load(step.values + at + apart) * zero : load(runs.squares + at + apart);
  };
  mean = mean_of(step.from, 0);
  squares = squares_of(step.from, 0);
  Lane total = zero;
  Lane widest = zero;
  const auto add = [&](const Moments& runs, i64 apart, double cells) PAPILIO_INLINE {
    const Lane shift = kernel::min(most, kernel::max(-most, difference_of(step, load, at, apart))) +
                       (mean_of(runs, apart) - mean);
    const Lane weighted = shift * splat<Lane>(cells);
    total = total + weighted;
    squares = kernel::mul_add(weighted, shift, squares + squares_of(runs, apart));
    widest = kernel::max(widest, kernel::abs(shift));
  };
  const i64 length = step.copies * step.span;
  PAPILIO_DETAIL_ROLLED
  for (int copy = 1; copy < step.copies; ++copy)
    add(step.from, copy * step.span * step.stride, step.base_cells * double(step.span));
  PAPILIO_DETAIL_ROLLED
  for (int single = 0; single < step.singles; ++single)
    add(step.base, (length + single) * step.stride, step.base_cells);
  const Lane shift = total * splat<Lane>(1 / (step.base_cells * double(length + step.singles)));
  mean = mean + shift;
  squares =
      kernel::neg_mul_add(total, shift, squares) + kernel::blend(zero < widest, splat<Lane>(0x1p-1000), zero);
}

/// Where a row of the block or of its scores lies: in the caller's array, and in the planes.
struct MatchRow {
  i64 offset;
  i64 place;
};
PAPILIO_KERNEL MatchRow locate_match_row(const Convolution& job, i64 row, bool is_result) {
  MatchRow found{0, 0};
  i64 unit = job.axes[job.rank - 1].signal;
  PAPILIO_DETAIL_ROLLED
  for (int index = job.rank - 2; index >= 0; unit *= job.axes[index--].signal) {
    const Axis& axis = job.axes[index];
    const i64 extent = is_result ? axis.length : axis.signal;
    const i64 at = index == 0 ? row : row % extent;
    if (index > 0) row /= extent;
    found = {found.offset + at * (is_result ? axis.result_stride : axis.signal_stride),
             found.place + at * unit};
  }
  return found;
}

PAPILIO_KERNEL void load_match_cell(const MatchStep& step, Type type, const char* cell, i64 place) {
  step.values[place] = read_real<double>(cell, type);
  if (type == Type::int64 || type == Type::uint64)
    step.rests[place] = exact::rest_of(exact::read_integer(cell, type));
}

/// The score of one window by itself, with its differences scaled to a size of 1.
PAPILIO_DETAIL_CALLED double score_window(const MatchStep& step, i64 place) {
  const Convolution& job = step.job;
  i64 taps = 1;
  for (int axis = 0; axis < job.rank; ++axis) taps *= job.axes[axis].filter;
  const auto difference = [&](i64 tap, double factor) PAPILIO_INLINE {
    i64 at = place;
    i64 unit = 1;
    PAPILIO_DETAIL_ROLLED
    for (int axis = job.rank - 1; axis >= 0; unit *= job.axes[axis--].signal) {
      at += tap % job.axes[axis].filter * unit;
      tap /= job.axes[axis].filter;
    }
    return step.values[at] * factor - step.values[place] * factor;
  };
  double widest = 0;
  PAPILIO_DETAIL_ROLLED
  for (i64 tap = 1; tap < taps; ++tap) widest = max(widest, kernel::abs(difference(tap, 1)));
  const double factor = is_finite(widest) ? 1 : 0.5;
  widest = min(widest, double{greatest_double});
  double total = 0;
  double squares = 0;
  double sum = 0;
  PAPILIO_DETAIL_ROLLED
  for (i64 tap = 1; tap < taps; ++tap) {
    const double x = difference(tap, factor) / widest;
    total += x;
    squares += x * x;
    sum += x * reinterpret_cast<const double*>(job.filter.data)[tap];
  }
  return sum / kernel::sqrt(squares - total * total / double(taps));
}

/// A NaN stays one.
template <class Lane>
PAPILIO_KERNEL Lane bounded_score(Lane score) {
  return kernel::min(kernel::max(score, splat<Lane>(-1.0)), splat<Lane>(1.0));
}
template <class Lane>
PAPILIO_KERNEL Lane score_of(Lane sum, Lane squares) {
  const Lane zero = splat<Lane>(0.0);
  return kernel::blend(squares <= zero, zero, bounded_score(sum / kernel::sqrt(squares)));
}
/// Whether a window needs `score_window`.
template <class Lane>
PAPILIO_KERNEL auto is_extreme(Lane squares) {
  return either(both(splat<Lane>(0.0) < squares, squares < splat<Lane>(double{min_squares})),
                splat<Lane>(double{max_squares}) < squares);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
