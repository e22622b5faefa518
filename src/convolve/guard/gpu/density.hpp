// A lower bound on the magnitudes of the terms of all cells of a chunk, which clears dense data without
// reading its result.
//
// Lay a lattice over the signal, with a run of 8 cells at each point, and let m be the least sum of the
// magnitudes in a run. A cell's taps meet the lattice in one of some phases. For each phase, add up the least
// tap on each run that it meets, and let w be the least of those sums. Then each cell's terms come to m w or
// more.
//
// A sparse lattice reads an eighth of the signal: its period is 8 by 8 on the last two axes, or 64 along a
// single one. The runs of a full one cover the signal, and so give eight times as much from the same taps.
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
      : terms_(terms), first_(first), cells_(cells), strongest_(strongest) {}

  /// All threads of a block call it. A few points of a sparse lattice show how many of a full one it takes.
  template <class Group>
  [[nodiscard]] PAPILIO_KERNEL bool exceeds(const Group& group, int thread, double floor) {
    u32 wanted = first_points;
    PAPILIO_DETAIL_ROLLED
    for (bool is_second = false;;) {
      lay(wanted);
      const u32 met = product(met_);
      if (is_second && 2 * met < wanted) return false;
      if (met == 0 && !is_full_) {
        is_full_ = true;
        continue;
      }
      const double least = met == 0 ? 0 : least_terms(group, thread);
      if (least > floor) return true;
      if (is_second || !(2 * met * floor < max_points * least)) return false;
      wanted = u32(2 * met * floor / least) + 1;
      is_second = is_full_ = true;
    }
  }

 private:
  static constexpr int run = 8;
  static constexpr u32 first_points = 16;
  static constexpr u32 max_points = 2048;

  [[nodiscard]] PAPILIO_KERNEL int last() const { return terms_.rank() - 1; }
  [[nodiscard]] PAPILIO_KERNEL int period_bits(int axis) const {
    return (axis == last() ? 3 : 0) + (!is_full_ && axis == math::max(last() - 1, 0) ? 3 : 0);
  }
  [[nodiscard]] PAPILIO_KERNEL u32 product(const u32 (&extents)[slots]) const {
    u32 all = 1;
    terms_.backwards([&](int axis) PAPILIO_INLINE { all *= extents[axis]; });
    return all;
  }

  /// Places a lattice of which each cell meets about this many points, or as many as it can.
  PAPILIO_KERNEL void lay(u32 wanted) {
    const auto taps_on = [&](int axis) PAPILIO_INLINE {
      math::Side taps = math::taps_at(terms_.axis(axis), math::Boundary::zero, first_[axis]);
      taps.begin =
          math::taps_at(terms_.axis(axis), math::Boundary::zero, first_[axis] + cells_[axis] - 1).begin;
      return taps;
    };
    const auto overhang = [&](int axis) PAPILIO_INLINE { return axis == last() ? run - 1 : 0; };
    const auto room_on = [&](int axis) PAPILIO_INLINE {
      const i64 taps = taps_on(axis).end - taps_on(axis).begin - overhang(axis);
      return u32(math::min<i64>(math::max<i64>(taps, 0) >> period_bits(axis), max_points));
    };
    signal_ = terms_.signal;
    filter_ = terms_.filter;
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      // The taps make a square, unless there are too few rows.
      const u32 side = axis == last() && axis > 0
                           ? math::max(is_full_ ? 8U : 4U, wanted / math::max(room_on(axis - 1), 1U))
                           : wanted;
      met_[axis] = math::min(room_on(axis), side);
      wanted = (wanted - 1) / math::max(met_[axis], 1U) + 1;
      const math::Side all = taps_on(axis);
      const i64 taps = (met_[axis] << period_bits(axis)) + overhang(axis);
      const i64 last_tap = math::min(math::max(strongest_[axis] - taps / 2, all.begin) + taps, all.end) - 1;
      points_[axis] = ((cells_[axis] + (1U << period_bits(axis)) - 2) >> period_bits(axis)) + met_[axis];
      signal_ += (terms_.axis(axis).start + first_[axis] - last_tap) * terms_.axis(axis).signal_stride;
      filter_ += last_tap * terms_.axis(axis).filter_stride;
    });
  }

  /// A run with a NaN is left out, since the cells that meet it are NaN.
  template <class Group>
  [[nodiscard]] PAPILIO_KERNEL double least_terms(const Group& group, int thread) const {
    auto least = Real(math::infinity());
    PAPILIO_DETAIL_ROLLED
    for (u32 point = thread, end = product(points_); point < end; point += review_threads) {
      const char* const cell = signal_ + offset_of(point, points_, 0, &math::Axis::signal_stride);
      Real sum = 0;
      Form::template repeat<run>([&](int i) PAPILIO_INLINE {
        sum += terms_.signal_size(cell + i * terms_.axis(last()).signal_stride);
      });
      least = sum < least ? sum : least;
    }
    // The threads that share a phase are neighbours.
    const int team = review_threads / (is_full_ ? run : run * run);
    Real weight = 0;
    PAPILIO_DETAIL_ROLLED
    for (u32 point = thread % team, end = product(met_); point < end; point += team) {
      const char* const tap = filter_ - offset_of(point, met_, thread / team, &math::Axis::filter_stride);
      auto smallest = Real(math::infinity());
      Form::template repeat<run>([&](int i) PAPILIO_INLINE {
        smallest = kernel::min(smallest, terms_.tap_size(tap - i * terms_.axis(last()).filter_stride));
      });
      weight += smallest;
    }
    PAPILIO_DETAIL_ROLLED
    for (int mask = 1; mask < team; mask *= 2) weight += kernel::shuffle_xor(group.sub_group(), weight, mask);
    return magnitude_of<Real>(kernel::reduce(group, key_of(least), kernel::minimum)) *
           magnitude_of<Real>(kernel::reduce(group, key_of(weight), kernel::minimum));
  }

  /// The bytes from the first point of a lattice to this one, in row-major order, and on by a phase.
  [[nodiscard]] PAPILIO_KERNEL i64 offset_of(u32 point, const u32 (&points)[slots], u32 phase,
                                             i64 math::Axis::* stride) const {
    i64 offset = 0;
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      const int bits = period_bits(axis);
      const u32 above = axis == 0 ? 0 : point / points[axis];
      offset += ((point - above * points[axis]) << bits | (phase & ((1U << bits) - 1))) *
                (terms_.axis(axis).*stride);
      point = above;
      phase >>= bits;
    });
    return offset;
  }

  const CellTerms<Real, Form>& terms_;
  const i64 (&first_)[slots];
  const u32 (&cells_)[slots];
  const i64 (&strongest_)[slots];
  bool is_full_ = false;
  /// The lattice's first cell, and the tap that takes the chunk's first cell to it.
  const char* signal_ = nullptr;
  const char* filter_ = nullptr;
  /// On each axis: the points of the lattice, and how many of them a cell meets.
  u32 points_[slots];
  u32 met_[slots];
};

}  // namespace papilio::gpu
