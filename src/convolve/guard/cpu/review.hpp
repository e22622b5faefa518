// Reviews what a transform has written for one item of one tile, on a CPU. See convolve/guard/noise.hpp.
//
// The transform took the signal's NaNs as zeros, so the cells that they reach are set to NaN. Cells in doubt
// are then cleared by their strongest terms. Of those that stay pending, the ones whose terms are all zero
// are set to zero, and the rest take direct sums in boxes, unless that would cost more than a better
// transform.
#pragma once

#include "convolve/direct/cpu/tile_sums.hpp"
#include "convolve/guard/cpu/bit_plane.hpp"
#include "convolve/guard/cpu/routines.hpp"
#include "convolve/guard/noise.hpp"

namespace papilio::cpu {

/// What all reviews of one plan share.
struct ReviewTools {
  ReviewTools(const Processor& processor, RingId ring);

  const GuardRoutines& routines;
  TileSums sums;
  const CpuRates& rates;
};

/// The index of one of a filter's largest taps, which is kept while the filter stays the same.
struct StrongestTap {
  const char* filter = nullptr;
  math::Index at;
};

class Review {
 public:
  struct Means {
    const Threads& threads;
    /// The tile's memory, which is idle now.
    std::span<std::byte> memory;
    Progress progress;
  };

  /// The job has only convolved axes, and its result is the item's part of the tile.
  Review(const ReviewTools& tools, const math::Convolution& job, const Means& means);

  /// Returns false if the memory is too small for it.
  [[nodiscard]] bool settle_nans();
  /// Returns false if cells are left pending, since they would take more than `budget` nanoseconds.
  [[nodiscard]] bool settle_doubts(const math::Doubt& doubt, StrongestTap& strongest, double budget);
  /// After that has failed: whether a sample of the pending cells would be in doubt in float64 too.
  [[nodiscard]] bool needs_exact(const math::Doubt& doubt, const StrongestTap& strongest) const;

 private:
  struct Scratch;

  /// Calls `visit(index, cells, scratch)` for each run of a row of a plane, on all threads.
  template <class Visit>
  void for_each_run(const BitPlane& plane, const Visit& visit) const;
  /// Cells of an array as real numbers of the working type, with the same magnitudes or lower bounds on them.
  /// They lie in the array itself if they can, and else from `first` on in the buffer.
  const void* read(math::Role role, const char* cell, i64 count, std::byte* buffer, Scratch& scratch) const;
  void stage(math::Role role, const Row& row, std::byte* buffer, Scratch& scratch) const;

  /// Sets a bit for each cell of the signal whose magnitude is not at most `limit`. Returns whether any is
  /// not.
  bool mark_signal(const BitPlane& plane, double limit) const;
  /// Writes a value to the cells of a run whose bits are set.
  void write(const math::Index& at, const u64* bits, i64 cells, double value) const;
  void settle_zeros();

  /// Whether the density of the signal clears a run. One test serves the runs that follow it in its task.
  bool is_dense(const math::Index& at, double floor, const math::Index& strongest, Scratch& scratch) const;
  /// Clears pending cells by up to `runs` runs of their terms. The first sweep also finds them. Returns
  /// whether any are left.
  bool sweep(const math::Doubt& doubt, const math::Index& strongest, i64 runs) const;
  bool clear(const math::Index& at, i64 cells, u64* bits, double floor, const math::Index& strongest,
             i64 runs, Scratch& scratch) const;

  /// How many of a sample of the pending cells this many runs do not clear.
  [[nodiscard]] i64 count_failures(double floor, const math::Index& strongest, i64 runs) const;

  /// Covers the pending cells with boxes, and gives the nanoseconds of their direct sums. It stops once those
  /// pass the limit.
  double cover(double limit);
  double cover(Box box, double limit, i64 max_boxes);
  [[nodiscard]] Box box_at(i64 number) const;
  /// The cells of the signal's plane that a box of the result reads, without those outside the array if it
  /// `is_cut`, and without the zeros round them if those are known.
  [[nodiscard]] Box reach_of(Box box, bool is_cut) const;
  /// The taps on one axis that take some cell of a box to its reach.
  [[nodiscard]] std::pair<i64, i64> taps_between(const Box& box, const Box& reach, int axis) const;
  /// The job that gives a box of the result, without the taps that meet only zeros there.
  [[nodiscard]] math::Convolution part_for(const Box& box) const;

  const ReviewTools& tools_;
  const TileFormat& format_;
  const math::Convolution& job_;
  Means means_;
  int last_;
  /// The cells of the result that are pending; the cells of the signal that are not zero; and the cells of
  /// the result that some cells of the signal reach.
  BitPlane pending_;
  BitPlane nonzero_;
  BitPlane reached_;
  bool has_room_;
  bool knows_zeros_ = false;
  /// The rest of the memory holds the corners of boxes.
  std::span<i64> corners_;
  i64 boxes_ = 0;
};

}  // namespace papilio::cpu
