// A lower bound on the magnitudes of the terms of all cells of a chunk. It clears dense data at the cost of
// reading an eighth of its signal, and none of its result.
//
// Lay a lattice over the signal, with a run of 8 cells at each point, and let m be the least sum of the
// magnitudes in a run. A cell's taps meet the lattice in one of 64 phases. For each phase, add up the least
// tap on each run that it meets, and let w be the least of those sums. Then each cell's terms come to m w or
// more. The lattice's period is 8 by 8 on the last two axes, or 64 along a single one.
#pragma once

#include "convolve/guard/gpu/cell_terms.hpp"
#include "convolve/guard/gpu/peaks.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

inline constexpr int review_threads = 128;

template <class Real, class Form>
class DensityBound {
 public:
  static constexpr int slots = axis_slots<Form>;

  /// The chunk has `cells` from `first` on. The bound uses taps round the strongest that meet the signal for
  /// all of them.
  PAPILIO_KERNEL DensityBound(const CellTerms<Real, Form>& terms, const i64 (&first)[slots],
                              const u32 (&cells)[slots], const i64 (&strongest)[slots])
      : terms_(terms), signal_(terms.signal), filter_(terms.filter) {
    terms.backwards([&](int axis) PAPILIO_INLINE {
      const math::Axis& along = terms.axis(axis);
      const i64 begin = math::taps_at(along, math::Boundary::zero, first[axis] + cells[axis] - 1).begin;
      const i64 end = math::taps_at(along, math::Boundary::zero, first[axis]).end;
      const int overhang = axis == last() ? run - 1 : 0;
      const int wanted = last() == 0 ? 16 : axis + 1 >= last() ? 4 : 1;
      met_[axis] = u32(math::min<i64>(math::max<i64>(end - begin - overhang, 0) / period(axis), wanted));
      const i64 taps = met_[axis] * period(axis) + overhang;
      const i64 last_tap = math::min(math::max(strongest[axis] - taps / 2, begin) + taps, end) - 1;
      points_[axis] = (cells[axis] + period(axis) - 2) / period(axis) + met_[axis];
      signal_ += (along.start + first[axis] - last_tap) * along.signal_stride;
      filter_ += last_tap * along.filter_stride;
    });
  }

  /// All threads of a block call it. A run with a NaN is left out, since the cells that meet it are NaN.
  template <class Group>
  [[nodiscard]] PAPILIO_KERNEL double least_terms(const Group& group, int thread) const {
    const u32 met = product(met_);
    auto least = Real(met == 0 ? 0 : math::infinity());
    PAPILIO_DETAIL_ROLLED
    for (u32 point = thread, end = met == 0 ? 0 : product(points_); point < end; point += review_threads) {
      const char* const cell = signal_ + offset_of(point, points_, 0, &math::Axis::signal_stride);
      Real sum = 0;
      Form::template repeat<run>([&](int i) PAPILIO_INLINE {
        sum += terms_.signal_size(cell + i * terms_.axis(last()).signal_stride);
      });
      least = sum < least ? sum : least;
    }
    Real weight = 0;
    PAPILIO_DETAIL_ROLLED
    for (u32 point = thread % team; point < met; point += team) {
      const char* const tap = filter_ - offset_of(point, met_, thread / team, &math::Axis::filter_stride);
      auto smallest = Real(math::infinity());
      Form::template repeat<run>([&](int i) PAPILIO_INLINE {
        smallest = kernel::min(smallest, terms_.tap_size(tap - i * terms_.axis(last()).filter_stride));
      });
      weight += smallest;
    }
    for (int mask = 1; mask < team; mask *= 2) weight += kernel::shuffle_xor(group.sub_group(), weight, mask);
    return magnitude_of<Real>(kernel::reduce(group, key_of(least), kernel::minimum)) *
           magnitude_of<Real>(kernel::reduce(group, key_of(weight), kernel::minimum));
  }

 private:
  static constexpr int run = 8;
  /// The threads that share a phase.
  static constexpr int team = review_threads / (run * run);

  [[nodiscard]] PAPILIO_KERNEL int last() const { return terms_.rank() - 1; }
  [[nodiscard]] PAPILIO_KERNEL u32 period(int axis) const {
    return last() == 0 ? run * run : axis + 1 >= last() ? run : 1;
  }
  [[nodiscard]] PAPILIO_KERNEL u32 product(const u32 (&extents)[slots]) const {
    u32 all = 1;
    terms_.backwards([&](int axis) PAPILIO_INLINE { all *= extents[axis]; });
    return all;
  }

  /// The bytes from the first point of a lattice to this one, in row-major order, and on by a phase.
  [[nodiscard]] PAPILIO_KERNEL i64 offset_of(u32 point, const u32 (&points)[slots], u32 phase,
                                             i64 math::Axis::* stride) const {
    i64 offset = 0;
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      const u32 above = axis == 0 ? 0 : point / points[axis];
      offset += ((point - above * points[axis]) * period(axis) + phase % period(axis)) *
                (terms_.axis(axis).*stride);
      point = above;
      phase /= period(axis);
    });
    return offset;
  }

  const CellTerms<Real, Form>& terms_;
  /// The lattice's first cell, and the tap that takes the chunk's first cell to it.
  const char* signal_;
  const char* filter_;
  /// On each axis: the points of the lattice, and how many of them a cell meets.
  u32 points_[slots];
  u32 met_[slots];
};

}  // namespace papilio::gpu
