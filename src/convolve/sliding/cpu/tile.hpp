// Slides the rows of one tile through its buffers, and writes its cells.
#pragma once

#include "convolve/sliding/cpu/taps.hpp"

namespace papilio::cpu {

/// What the tiles of one run share.
struct Sliding {
  const recipe::SlidingSums& recipe;
  const math::Convolution& job;
  const recipe::Lanes& lanes;
  const recipe::SlidingBuffers& buffers;
  LaneRoutines routines;
  SlidingRoutines::Read read;
  SlidingRoutines::Write write;
  i64 vector_bytes;
  /// Whether the arrays outgrow the cache.
  bool prefetches;
};

class SlidingTile {
 public:
  /// In each of the frame's places, the taps that are summed there, or null.
  using TapLists = std::array<const Taps*, math::max_axes + 2>;

  /// Tiles are numbered in the row-major order of the frame. `memory` has the bytes of the buffers.
  SlidingTile(const Sliding& sliding, i64 number, std::byte* memory);

  /// The address of the filter that this tile's item has.
  [[nodiscard]] const char* filter() const { return filter_; }

  /// Gives nothing if the job is exact, and its values are too large for that.
  [[nodiscard]] std::optional<Misfits> sum(const TapLists& taps);
  /// Sums each cell by itself, for a filter with a weight that is not finite, which no zero may stand in for
  /// an absent cell under.
  [[nodiscard]] Misfits sum_cells(const Progress& progress) const;

 private:
  [[nodiscard]] const math::Axis& axis(int place) const { return frame_.axis(job_, place); }
  /// Moves to the signal's cell that lies this far into the tile's halo and cells. It is null for the fill.
  [[nodiscard]] const char* moved(const char* source, int place, i64 index) const;
  void find_places();
  void find_planes(int place, const char* source, const char**& next) const;

  [[nodiscard]] std::optional<Misfits> sum_in_buffers();
  /// The tile's cells [begin, end) in one place.
  [[nodiscard]] SlidingTile part(int place, i64 begin, i64 end) const;
  /// Those whose terms all lie inside the signal.
  [[nodiscard]] std::pair<i64, i64> interior(int place) const;
  /// Sums an interior part straight from the signal, to the result. Returns false if a sum may have
  /// overflowed.
  [[nodiscard]] bool sum_in_signal();
  /// Whether sums of the result's own type may go there from their registers.
  [[nodiscard]] bool stores_sums() const;
  [[nodiscard]] Band::Across across(const TapGroups& taps, std::byte* between) const;

  /// Sums the level in this place, to `slabs`. The outermost level's go to the result.
  void sweep(int place, const char* source, std::byte* slabs);
  void read_rows(const char* source, i64 first, i64 count, std::byte* to);
  /// `count` slabs in a level's buffer, which are those from `first` on in the tile. `source` has the next
  /// ones.
  struct Batch {
    const char* source;
    std::byte* cells;
    i64 first;
    i64 count;
  };
  void sum_slabs(int place, const Batch& batch, std::byte* slabs, char* result);
  void write_slabs(int place, std::byte* cells, char* to, i64 count);
  [[nodiscard]] RowsAhead signal_ahead(const char* source, i64 first) const;

  const Sliding& sliding_;
  const math::Convolution& job_;
  const recipe::Frame& frame_;
  const recipe::SlidingBuffers& buffers_;
  std::byte* memory_;
  /// In each place: the tile's first cell of the result, and how many it has.
  std::array<i64, math::max_axes + 3> at_;
  std::array<i64, math::max_axes + 3> counts_;
  const char* signal_;
  const char* filter_;
  /// The cells of a line of results.
  i64 width_;
  Reading reading_;
  Writing writing_;
  const TapLists* taps_ = nullptr;
  /// The factor along the lines, if it follows that of the rows in each band.
  const Taps* second_ = nullptr;
  Seen seen_;
  Misfits misfits_;
};

}  // namespace papilio::cpu
