// The repair of convolve/repair/tile.hpp on a GPU, all in one launch. Unless the job is exact, that ends at
// once if no tile has flagged a pending cell.
//
// The workers of a tile are one block, or several that wait for each other. The tile lies in global memory,
// and they take the steps of a network one at a time, with their lengths as data. This is the rare path, so
// one kernel serves all shapes.
#pragma once

#include "convolve/direct/gpu/cell_kernel.hpp"
#include "convolve/gpu/tile_side.hpp"
#include "convolve/overlap_save/gpu/images.hpp"
#include "convolve/repair/tile.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/reduce.hpp"
#include "papilio/kernel/ring/butterfly.hpp"

namespace papilio::gpu {

struct Repair {
  static constexpr int resident_threads = 1024;
  /// Shared memory has the sides of a tile, then a square of InputStats with this many to a row, and then one
  /// for each of its rows.
  static constexpr int row_slots = 16;
  static constexpr int shared_bytes = math::max_block_axes * sizeof(TileSide) +
                                      (row_slots + 1) * row_slots * sizeof(math::InputStats<double>);

  struct Step {
    Twiddles twiddles;
    int bits;
  };

  math::Convolution job;
  const math::Cut* cuts;
  const Step* steps;
  int step_count;
  int point_bits;
  i64 filters;
  i64 filter_tiles;
  int tile_blocks;
  i64 tile_bytes;
  double round_terms;
  /// Flag 0 is set if any cell is pending. A counter follows for the barrier of each tile's workers.
  u32* flags;
  /// The statistics that each block has found.
  math::InputStats<double>* block_stats;
  /// `tile_bytes` for each tile in work: a plane for the signal, one for the filter, and those of the sums.
  char* planes;

  template <class Group>
  class TileWorkers;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if (flags[0] == 0 && !job.exact) return;
    TileWorkers<Group> workers(*this, group);
    for (i64 number = group.index() / tile_blocks; number < filters * filter_tiles;
         number += group.count() / tile_blocks) {
      math::Tile tile(job, cuts, number / filter_tiles, number % filter_tiles);
      math::repair(workers, tile, round_terms);
    }
  }
};

template <class Group>
class Repair::TileWorkers {
 public:
  using Point = math::Complex<double>;

  PAPILIO_KERNEL TileWorkers(const Repair& repair, const Group& group)
      : repair_(repair),
        job_(repair.job),
        group_(group),
        number_(int(group.index()) / repair.tile_blocks),
        member_(int(group.index()) % repair.tile_blocks * group.size() + group.local_index()),
        planes_(reinterpret_cast<double*>(repair.planes + number_ * repair.tile_bytes)) {}

  /// A thread sums a cell by itself, so a few take as long as one for each thread.
  PAPILIO_KERNEL double count_pending(const math::Tile& tile) {
    u32 count = 0;
    for_each_cell(tile, math::Role::result,
                  [&](i64 /*cell*/, bool present, const char* address)
                      PAPILIO_INLINE { count += present && math::is_pending(job_, address) ? 1 : 0; });
    math::InputStats<double> found{};
    found.nans = kernel::reduce(group_, count, kernel::add);
    const double pending = of_all_blocks(found).nans;
    return pending > 0 ? math::max<double>(pending, repair_.tile_blocks * group_.size()) : 0;
  }

  PAPILIO_KERNEL math::InputStats<double> stats(const math::Tile& tile, math::Role role, int part) {
    using InputStats = math::InputStats<double>;
    InputStats found{};
    for_each_cell(tile, role, [&](i64 /*cell*/, bool present, const char* address) PAPILIO_INLINE {
      if (present) found = math::join(found, math::stats_of(read(job_, role, address, part)));
    });
    // The threads add to the slots in waves, one thread to a slot. Then a few threads reduce a row of slots
    // each.
    auto* const slots = reinterpret_cast<InputStats*>(sides() + math::max_block_axes);
    const int thread = group_.local_index();
    const int count = math::min(group_.size(), row_slots * row_slots);
    PAPILIO_DETAIL_ROLLED
    for (int wave = 0; wave * count < group_.size(); ++wave) {
      if (thread / count == wave)
        slots[thread % count] = wave == 0 ? found : math::join(slots[thread % count], found);
      kernel::barrier(group_);
    }
    if (thread < count / row_slots) slots[count + thread] = join_all(slots + thread * row_slots, row_slots);
    kernel::barrier(group_);
    return of_all_blocks(join_all(slots + count, count / row_slots));
  }

  // A cell of the sums always belongs to the same thread, so those planes need no barrier.

  PAPILIO_KERNEL void clear(const math::Tile& /*tile*/) const {
    for_each(cells(), [&](i64 cell) PAPILIO_INLINE {
      for (int plane = 0; plane < math::parts_of(job_); ++plane) sums(plane)[cell] = 0;
    });
  }

  PAPILIO_KERNEL void add(const math::Tile& tile, const math::Round& round) {
    if (round.whole_factor != 0 && is_cancelled()) return;
    PAPILIO_DETAIL_ROLLED
    for (int input = 0; input < 2; ++input) {
      const math::Role role = input == 0 ? math::Role::signal : math::Role::filter;
      const math::Reading reading = input == 0 ? round.signal : round.filter;
      for_each_cell(tile, role, [&](i64 cell, bool present, const char* address) PAPILIO_INLINE {
        const double value = present ? read(job_, role, address, reading.part) * math::factor_for(reading)
                                     : math::absent_for(reading);
        planes_[input * cells() + place(cell)] = math::take(reading, value);
      });
    }
    auto* const points = reinterpret_cast<Point*>(planes_);
    const i64 count = cells() / 2;
    const math::ComplexRing<double> ring;
    for (int index = 0; index < repair_.step_count; ++index)
      step<false>(repair_.steps[index], points, 2 * count);
    barrier();
    for_each(count, [&](i64 i) PAPILIO_INLINE {
      points[i] = ring.mirror(ring.product(points[i], points[count + i]));
    });
    for (int index = repair_.step_count - 1; index >= 0; --index)
      step<true>(repair_.steps[index], points, count);
    barrier();
    for_each(cells(), [&](i64 cell) PAPILIO_INLINE {
      double& sum = sums(round.plane)[cell];
      sum = math::add_round(round, sum, planes_[place(cell) ^ 1] * math::power_of_two(-repair_.point_bits));
    });
    barrier();
  }

  PAPILIO_KERNEL void finish(const math::Tile& tile, const math::RepairState& state) const {
    for_each_cell(tile, math::Role::result, [&](i64 cell, bool present, char* address) PAPILIO_INLINE {
      if (!present || math::repair_cell(job_, state, address,
                                        {sums(0)[cell], math::parts_of(job_) == 2 ? sums(1)[cell] : 0}))
        return;
      if (kernel::atomic_load<kernel::MemoryOrder::relaxed>(repair_.flags + cancel_flag) != 0) return;
      math::Index at;
      for (int axis = job_.rank - 1; axis >= 0; cell >>= sides()[axis--].bits)
        at.on[axis] = sides()[axis].corner + (cell & ((i64{1} << sides()[axis].bits) - 1));
      redo_cell(job_, at);
    });
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL i64 cells() const { return i64{2} << repair_.point_bits; }
  [[nodiscard]] PAPILIO_KERNEL double* sums(int plane) const { return planes_ + (2 + plane) * cells(); }
  /// Where a real cell lies in a plane of complex points. For the right-angle convolution, the first half of
  /// the cells are the real parts and the second half the imaginary ones: of 8 cells, cell 1 is at 2 and cell
  /// 5 at 3.
  [[nodiscard]] PAPILIO_KERNEL i64 place(i64 cell) const {
    return (2 * cell & (cells() - 1)) | cell >> repair_.point_bits;
  }

  template <class Body>
  PAPILIO_KERNEL void for_each(i64 count, Body body) const {
    PAPILIO_DETAIL_ROLLED
    for (i64 i = member_; i < count; i += repair_.tile_blocks * group_.size()) body(i);
  }

  /// All threads of the tile get the same answer.
  PAPILIO_KERNEL bool is_cancelled() {
    math::InputStats<double> found{};
    found.nans = kernel::any(group_, kernel::atomic_load<kernel::MemoryOrder::relaxed>(repair_.flags +
                                                                                       cancel_flag) != 0)
                     ? 1
                     : 0;
    return of_all_blocks(found).nans > 0;
  }

  /// Waits for all threads of all blocks of the tile.
  PAPILIO_KERNEL void barrier() {
    kernel::barrier(group_);
    if (repair_.tile_blocks == 1) return;
    arrivals_ += repair_.tile_blocks;
    if (group_.is_leader()) {
      u32* const counter = repair_.flags + 1 + number_;
      kernel::atomic_add<kernel::MemoryOrder::release>(counter, 1);
      while (int(kernel::atomic_load<kernel::MemoryOrder::acquire>(counter) - arrivals_) < 0) {
      }
    }
    kernel::barrier(group_);
  }

  [[nodiscard]] PAPILIO_KERNEL TileSide* sides() const { return group_.template shared<TileSide>(); }

  /// Calls `visit(cell, whether it is present, its address or null for the fill)` for each cell of the tile.
  template <class Visit>
  PAPILIO_KERNEL void for_each_cell(const math::Tile& tile, math::Role role, Visit visit) const {
    kernel::barrier(group_);
    if (const int axis = group_.local_index(); axis < job_.rank)
      sides()[axis] = {tile.side(role, axis), bits_of(tile.cuts[axis])};
    kernel::barrier(group_);
    for_each(cells(), [&](i64 cell) PAPILIO_INLINE {
      char* address = math::operand_of(job_, role).data;
      bool present = true;
      i64 rest = cell;
      PAPILIO_DETAIL_ROLLED
      for (int axis = job_.rank - 1; axis >= 0 && present; --axis) {
        const TileSide side = sides()[axis];
        const i64 x = rest & ((i64{1} << side.bits) - 1);
        rest >>= side.bits;
        present = x >= side.begin && x < side.end;
        const i64 found = role == math::Role::signal
                              ? math::extend(job_.boundary, side.corner + x, side.extent)
                              : side.corner + x;
        address = found < 0 || address == nullptr ? nullptr : address + found * side.stride;
      }
      visit(cell, present, address);
    });
  }

  __attribute__((noinline)) static double read(const math::Convolution& job, math::Role role,
                                               const char* address, int part) {
    const Point x = math::read_input(job, math::operand_of(job, role), address);
    return part == 0 ? x.re : x.im;
  }

  __attribute__((noinline)) static math::InputStats<double> join_all(const math::InputStats<double>* stats,
                                                                     int count) {
    math::InputStats<double> all{};
    PAPILIO_DETAIL_ROLLED
    for (int i = 0; i < count; ++i) all = math::join(all, stats[i]);
    return all;
  }

  PAPILIO_KERNEL math::InputStats<double> of_all_blocks(math::InputStats<double> found) {
    if (repair_.tile_blocks == 1) return found;
    if (group_.is_leader()) repair_.block_stats[group_.index()] = found;
    barrier();
    found = join_all(repair_.block_stats + number_ * repair_.tile_blocks, repair_.tile_blocks);
    barrier();
    return found;
  }

  template <bool Merges>
  PAPILIO_KERNEL void step(const Step step, Point* points, i64 count) {
    barrier();
    butterflies<Merges>(step, points, count);
  }

  template <bool Merges>
  PAPILIO_DETAIL_ONCE void butterflies(const Step step, Point* points, i64 count) const {
    math::static_for<4, 1>([&](auto bits) PAPILIO_INLINE {
      if (step.bits != bits) return;
      constexpr int radix = 1 << bits;
      const Twiddles& tables = step.twiddles;
      const int position = tables.shift - bits;
      const math::ComplexRing<double> ring;
      for_each(count >> bits, [&](i64 butterfly) PAPILIO_INLINE {
        Point* const x =
            points + (butterfly >> position << tables.shift | (butterfly & ((i64{1} << position) - 1)));
        const u32 block = u32(butterfly >> position) & tables.mask;
        const auto twiddle = [&](int i) PAPILIO_INLINE {
          const Point low =
              static_cast<const Point*>(tables.low)[(block & ((1U << tables.low_bits) - 1)) * radix + i];
          if (tables.high == nullptr) return low;
          return ring.product(low,
                              static_cast<const Point*>(tables.high)[(block >> tables.low_bits) * radix + i]);
        };
        const auto at = [&](int i, bool spectral) PAPILIO_INLINE {
          return i64{spectral ? math::place(radix, i, 1) : i} << position;
        };
        const auto load = [&](int i) PAPILIO_INLINE { return x[at(i, Merges)]; };
        const auto store = [&](int i, Point value) PAPILIO_INLINE { x[at(i, !Merges)] = value; };
        if constexpr (Merges) {
          math::merge<radix>(ring, math::Twiddled::rest, twiddle, load, store);
        } else {
          math::split<radix>(ring, math::Twiddled::rest, twiddle, load, store);
        }
      });
    });
  }

  const Repair& repair_;
  const math::Convolution& job_;
  const Group& group_;
  int number_;
  int member_;
  double* planes_;
  u32 arrivals_ = 0;
};

}  // namespace papilio::gpu
