// The kernels that look at the values of exact tiles, and choose their ways.
#pragma once

#include "backend/gpu/exact/tiles.hpp"
#include "math/exact/box.hpp"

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

/// Each of a round's tiles, and then each of its filters, has `shares` blocks and partial surveys.
struct Surveys {
  using Survey = math::exact::Survey<double>;
  static constexpr int shared_bytes = TileCells::shared_bytes + exact_threads * sizeof(Survey);
  /// A thread reads a run of cells in one row, which share the work of finding it.
  static constexpr int run_bits = 3;
  static constexpr int run = 1 << run_bits;

  Round round;
  int shares;
  Survey* partial;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 index = group.index() / shares;
    const bool is_filter = index >= round.tiles;
    const TileCells cells(group, round, is_filter ? (index - round.tiles) * round.filter_tiles : index,
                          is_filter ? math::Role::filter : math::Role::signal);
    const i64 points = (i64{1} << round.point_bits) / shares;
    const i64 first = group.index() % shares * points;
    const bool is_whole = round.job.has_integers;
    Survey survey = math::exact::empty_survey<double>();
    // Neighbouring threads read neighbouring cells, as far as a row has runs for them.
    const int spacing = 1 << math::least(cells.row_bits() - run_bits, warp_bits);
    const int lane = group.local_index() & (spacing - 1);
    bool is_finite = true;
    for (i64 point = (group.local_index() - lane) * run + lane; point < points;
         point += run * exact_threads) {
      math::Complex<double> x[run];
      is_finite = cells.read(first + point, spacing, x) && is_finite;
      if (is_whole) {
        math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take<false>(survey, x[i].re); });
        continue;
      }
      math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take(survey, x[i].re); });
      if (round.policy.parts == 2)
        math::static_for<run>([&](int i) PAPILIO_INLINE { math::exact::take(survey, x[i].im); });
    }
    if (!is_finite) Ledger::raise(round.ledger.flags->non_finite);
    survey = join_block(
        group, reinterpret_cast<Survey*>(group.template shared<char>() + TileCells::shared_bytes), survey,
        [](const Survey& a, const Survey& b) PAPILIO_INLINE { return math::exact::join(a, b); });
    if (group.is_leader()) partial[group.index()] = survey;
  }
};

/// The way that has failed on a tile, or `done`. Its undecided cells may be under way.
PAPILIO_KERNEL math::exact::Way verdict(const Round& round, const TileState& state) {
  using math::exact::Way;
  const math::exact::Attempt& attempt = state.attempt;
  if (state.undecided > state.most_undecided) return attempt.way;
  const double time =
      state.undecided == 0 ? 0 : double(state.undecided) * round.policy.cell_times[attempt.next_precision];
  if (time + kernel::atomic_load<kernel::MemoryOrder::relaxed>(&state.spent) <= attempt.budget)
    return Way::done;
  return attempt.way < Way::sums ? attempt.way : Way::cells;
}

/// A thread gives a tile its first attempt, from the surveys; or its next, if the last has been made.
struct Choices {
  static constexpr int threads = 32;

  Round round;
  int shares;
  const Surveys::Survey* partial;
  /// The attempts up to this way have been made.
  math::exact::Way made;
  Note* notes;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using math::exact::Way;
    const i64 index = group.global_index();
    if (index >= round.tiles) return;
    if (index == 0) round.ledger.flags->queued = 0;
    TileState& state = round.ledger.states[index];
    Way failed = Way::none;
    if (made == Way::none) {
      state.signal = span_of(index, math::Role::signal);
      state.filter = span_of(round.tiles + round.filter_of(index), math::Role::filter);
    } else {
      if (state.attempt.way > made) return;
      failed = verdict(round, state);
    }
    math::exact::Attempt attempt{};
    attempt.way = Way::done;
    if (failed != Way::done) {
      attempt =
          math::exact::Chooser(round.policy, state.signal, state.filter, double(round.tile(index).cells()))
              .after(failed);
    }
    state.attempt = attempt;
    state.undecided = 0;
    const double affordable = attempt.budget / round.policy.cell_times[attempt.next_precision];
    state.most_undecided =
        affordable < double(round.ledger.slot_count) ? u64(affordable) : round.ledger.slot_count;
    state.spent = 0;
    notes[index] = {static_cast<unsigned char>(attempt.way), static_cast<unsigned char>(attempt.primes),
                    attempt.filter.is_cut, float(attempt.time)};
    if (attempt.way == Way::fourier) Ledger::raise(round.ledger.flags->transformed);
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL math::exact::Span span_of(i64 index, math::Role role) const {
    Surveys::Survey survey = math::exact::empty_survey<double>();
    for (int share = 0; share < shares; ++share)
      survey = math::exact::join(survey, partial[index * shares + share]);
    return math::exact::span_of(survey, round.job, role);
  }
};

}  // namespace papilio::gpu
