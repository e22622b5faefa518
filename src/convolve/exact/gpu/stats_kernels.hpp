// The kernels that take the statistics of exact tiles, and choose their strategies.
#pragma once

#include "convolve/exact/box.hpp"
#include "convolve/exact/gpu/tiles.hpp"

namespace papilio::gpu {

struct BoxSearch {
  math::Convolution job;
  math::Role input;
  math::exact::Box* box;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 runs = math::exact::box_runs(job, input);
    for (i64 run = group.global_index(); run < runs; run += group.count() * exact_threads) {
      math::exact::widen_box(job, input, run, *box, [](u64& reach, u64 least) PAPILIO_INLINE {
        kernel::atomic_update<kernel::MemoryOrder::relaxed>(&reach, least, kernel::maximum);
      });
    }
  }
};

/// Each of a round's tiles, and then each of its filters, has `shares` blocks. Each block writes the
/// statistics of its share to `partial`.
struct FindStats {
  static constexpr int resident_threads = 3 * cell_threads;
  using InputStats = math::exact::InputStats<double>;
  static constexpr int shared_bytes = TileCells::shared_bytes + exact_threads * sizeof(InputStats);
  /// A thread reads this many cells of one row at a time, so that it finds the row's address only once for
  /// them.
  static constexpr int run_bits = 3;
  static constexpr int run = 1 << run_bits;

  Round round;
  int shares;
  InputStats* partial;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 index = group.index() / shares;
    const bool is_filter = index >= round.tiles;
    const TileCells cells(group, round, is_filter ? (index - round.tiles) * round.filter_tiles : index,
                          is_filter ? math::Role::filter : math::Role::signal);
    const i64 points = (i64{1} << round.point_bits) / shares;
    const i64 first = group.index() % shares * points;
    const bool is_integral = round.job.has_integers;
    InputStats stats = math::exact::empty_stats<double>();
    // Neighbouring threads read neighbouring cells, as far as a row has runs for them.
    const int spacing = 1 << math::min(cells.row_bits() - run_bits, warp_bits);
    const int lane = group.local_index() & (spacing - 1);
    bool is_finite = true;
    for (i64 point = (group.local_index() - lane) * run + lane; point < points;
         point += run * exact_threads) {
      math::Complex<double> x[run];
      is_finite = cells.read(first + point, spacing, x) && is_finite;
      if (is_integral) {
        math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take<false>(stats, x[i].re); });
        continue;
      }
      math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take(stats, x[i].re); });
      if (round.policy.parts == 2)
        math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take(stats, x[i].im); });
    }
    if (!is_finite) TileStates::raise(round.tile_states.flags->non_finite);
    stats = join_block(
        group, reinterpret_cast<InputStats*>(group.template shared<char>() + TileCells::shared_bytes), stats,
        [](const InputStats& a, const InputStats& b) PAPILIO_INLINE { return math::exact::join(a, b); });
    if (group.is_leader()) partial[group.index()] = stats;
  }
};

/// The strategy that has failed on a tile, or `done` if none has so far. Its undecided cells may still be in
/// work.
PAPILIO_KERNEL math::exact::Strategy verdict(const Round& round, const TileState& state) {
  using math::exact::Strategy;
  const math::exact::TilePlan& tile_plan = state.tile_plan;
  if (state.undecided > state.max_undecided) return tile_plan.strategy;
  const double time =
      state.undecided == 0 ? 0 : double(state.undecided) * round.policy.cell_times[tile_plan.next_precision];
  if (time + kernel::atomic_load<kernel::MemoryOrder::relaxed>(&state.spent) <= tile_plan.budget)
    return Strategy::done;
  return tile_plan.strategy < Strategy::sums ? tile_plan.strategy : Strategy::cells;
}

/// One thread for each tile chooses its first attempt from the statistics, or its next one if the last has
/// failed.
struct Choices {
  static constexpr int threads = 32;
  static constexpr int resident_threads = threads;

  Round round;
  int shares;
  const FindStats::InputStats* partial;
  /// The attempts with strategies up to this one have run.
  math::exact::Strategy made;
  Note* notes;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using math::exact::Strategy;
    const i64 index = group.global_index();
    if (index >= round.tiles) return;
    if (index == 0) round.tile_states.flags->queued = 0;
    TileState& state = round.tile_states.states[index];
    Strategy failed = Strategy::none;
    if (made == Strategy::none) {
      state.signal = exponent_range_of(index, math::Role::signal);
      state.filter = exponent_range_of(round.tiles + round.filter_of(index), math::Role::filter);
    } else {
      if (state.tile_plan.strategy > made) return;
      failed = verdict(round, state);
    }
    math::exact::TilePlan tile_plan{};
    tile_plan.strategy = Strategy::done;
    if (failed != Strategy::done) {
      tile_plan =
          math::exact::Chooser(round.policy, state.signal, state.filter, double(round.tile(index).cells()))
              .after(failed);
    }
    state.tile_plan = tile_plan;
    state.undecided = 0;
    const double affordable = tile_plan.budget / round.policy.cell_times[tile_plan.next_precision];
    state.max_undecided =
        affordable < double(round.tile_states.slot_count) ? u64(affordable) : round.tile_states.slot_count;
    state.spent = 0;
    notes[index] = {static_cast<unsigned char>(tile_plan.strategy),
                    static_cast<unsigned char>(tile_plan.primes), tile_plan.filter.is_cut,
                    float(tile_plan.time)};
    if (tile_plan.strategy == Strategy::fourier) TileStates::raise(round.tile_states.flags->transformed);
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL math::exact::ExponentRange exponent_range_of(i64 index,
                                                                            math::Role role) const {
    FindStats::InputStats stats = math::exact::empty_stats<double>();
    for (int share = 0; share < shares; ++share)
      stats = math::exact::join(stats, partial[index * shares + share]);
    return math::exact::exponent_range_of(stats, round.job, role);
  }
};

}  // namespace papilio::gpu
