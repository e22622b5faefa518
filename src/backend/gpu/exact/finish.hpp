// Finishes the undecided cells of exact tiles. A block takes one at a time, from the arrays.
#pragma once

#include "backend/gpu/exact/surveys.hpp"
#include "math/exact/long_sum.hpp"

namespace papilio::gpu {

struct Finish {
  using Sum = math::exact::Sum<double>;
  using LongSum = math::exact::LongSum;
  static constexpr int threads = 64;
  static constexpr int shared_bytes = threads * sizeof(Sum) + 2 * sizeof(LongSum);

  Round round;
  /// If not null, all cells of these tiles are finished, by this many blocks each; and else those in the
  /// queue.
  const u32* list;
  int shares;
  /// A task has up to a chain of terms in one row of the filter: every `width`th, so that neighbouring
  /// threads read neighbouring cells. These are the tasks of a row, and of all rows.
  int width;
  i64 row_tasks;
  i64 tasks;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const bool takes_all = list != nullptr;
    const i64 own = takes_all ? list[group.index() / shares] : 0;
    const i64 count = takes_all ? round.tile(own).cells() : round.ledger.flags->queued;
    int* const goes_on = group.template shared<int>();
    for (i64 number = takes_all ? group.index() % shares : group.index(); number < count;
         number += takes_all ? shares : group.count()) {
      const i64 index = takes_all ? own : round.ledger.queue[number].tile;
      TileState& state = round.ledger.states[index];
      if (state.undecided > state.most_undecided) continue;
      if (group.is_leader()) *goes_on = verdict(round, state) == math::exact::Way::done ? 1 : 0;
      kernel::barrier(group);
      const bool stops = *goes_on == 0;
      kernel::barrier(group);
      if (stops && takes_all) return;
      if (stops) continue;
      const math::Tile tile = round.tile(index);
      math::Index at;
      tile.find_index(takes_all ? tile.point_of(number) : round.ledger.queue[number].point, at);
      int precision = state.attempt.next_precision;
      PAPILIO_DETAIL_ROLLED
      while (precision < 2 && !by_dots(group, at, state.attempt.summing, precision == 1)) {
        ++precision;
        if (group.is_leader())
          kernel::atomic_add<kernel::MemoryOrder::relaxed>(&state.spent, round.policy.cell_times[precision]);
      }
      if (precision == 2) by_long_sum(group, at);
    }
  }

 private:
  /// Calls `terms(the signal's cells, the filter's)` for Count terms of a task at a time. The first is null
  /// for the fill, and both are where there is no term.
  template <int Count, class Terms>
  PAPILIO_KERNEL void for_each_term(const math::Index& at, i64 task, Terms terms) const {
    const math::Convolution& job = round.job;
    const int last = job.rank - 1;
    const char* signal = job.signal.data;
    const char* filter = job.filter.data;
    const bool has_fill = job.boundary != math::Boundary::zero;
    u32 row = u32(task / row_tasks);
    PAPILIO_DETAIL_ROLLED
    for (int axis = last - 1; axis >= 0; row /= u32(job.axes[axis--].filter)) {
      const math::Axis& along = job.axes[axis];
      const i64 tap = row % u32(along.filter);
      const i64 x = extend_rarely(job.boundary, along.start + at.on[axis] - tap, along.signal);
      signal = x < 0 || signal == nullptr ? nullptr : signal + x * along.signal_stride;
      filter += (along.varies ? at.on[axis] : tap) * along.filter_stride;
    }
    if (signal == nullptr && !has_fill) return;
    const math::Axis& along = job.axes[last];
    const i64 own = task % row_tasks;
    const i64 first = own / width * width * math::exact::chain_terms + own % width;
    const i64 end = math::least(along.filter, first + width * math::exact::chain_terms);
    const i64 full = along.start + at.on[last];
    PAPILIO_DETAIL_ROLLED
    for (i64 j = first; j < end; j += Count * width) {
      const char* signals[Count];
      const char* filters[Count];
      math::static_for<Count>([&](int i) PAPILIO_INLINE {
        const i64 tap = j + i * width;
        const i64 x = tap < end ? extend_rarely(job.boundary, full - tap, along.signal) : -1;
        signals[i] = x < 0 || signal == nullptr ? nullptr : signal + x * along.signal_stride;
        filters[i] = tap < end && (x >= 0 || has_fill) ? filter + tap * along.filter_stride : nullptr;
      });
      terms(signals, filters);
    }
  }

  /// Returns whether the cell is decided.
  template <class Group>
  PAPILIO_KERNEL bool by_dots(const Group& group, const math::Index& at, const math::exact::Summing& summing,
                              bool in_pairs) const {
    const math::Convolution& job = round.job;
    const int parts = round.policy.parts;
    char* const cell = math::result_cell(job, at);
    PAPILIO_DETAIL_ROLLED
    for (int part = 0; part < parts; ++part) {
      Sum sum;
      PAPILIO_DETAIL_ROLLED
      for (i64 task = group.local_index(); task < tasks * parts; task += threads) {
        const int own = task < tasks ? 0 : 1;
        const double factor = kernel::detail::power_of_two<double>(summing.lift) * (own > part ? -1 : 1);
        double chain = 0;
        for_each_term<4>(
            at, task - own * tasks, [&](const auto& signals, const auto& filters) PAPILIO_INLINE {
              math::Complex<double> a[4] = {job.fill, job.fill, job.fill, job.fill};
              math::Complex<double> b[4] = {};
              read_cells(job, job.signal, signals, a);
              read_cells(job, job.filter, filters, b);
              math::static_for<4>([&](int i) PAPILIO_INLINE {
                const double x = math::exact::finite_or_zero(own == 0 ? a[i].re : a[i].im);
                const double y = math::exact::finite_or_zero(own == part ? b[i].re : b[i].im) * factor;
                if (in_pairs) return sum.add_product(x, y);
                chain = kernel::fma(x, y, chain);
                sum.size += kernel::abs(x * y);
              });
            });
        sum.add(chain);
      }
      sum = join_block(group, group.template shared<Sum>(), sum, [](Sum a, const Sum& b) PAPILIO_INLINE {
        a.join(b);
        return a;
      });
      if (round.policy.result_is_whole) {
        math::exact::WholeSum whole;
        whole.add(sum.head);
        whole.add(sum.tail);
        if (group.is_leader() && !whole.write(job, cell)) Ledger::raise(round.ledger.flags->overflowed);
        return true;
      }
      const double value = sum.result(summing, in_pairs, round.policy.target);
      if (math::is_nan(value)) return false;
      if (group.is_leader())
        math::write_real(cell + part * math::part_bytes(job.result.type), math::part_of(job.result.type),
                         value);
    }
    return true;
  }

  /// Products that are not finite are left to the marks.
  template <class Group>
  PAPILIO_KERNEL void by_long_sum(const Group& group, const math::Index& at) const {
    using kernel::MemoryOrder;
    const math::Convolution& job = round.job;
    auto* const sums = reinterpret_cast<LongSum*>(group.template shared<Sum>() + threads);
    const int thread = group.local_index();
    for (int k = thread; k < LongSum::count; k += threads) sums[0].limbs[k] = sums[1].limbs[k] = 0;
    if (thread < 2) sums[thread].non_finite = 0;
    constexpr i64 patience = LongSum::patience / math::exact::chain_terms;
    PAPILIO_DETAIL_ROLLED
    for (i64 first = 0; first < tasks; first += patience) {
      kernel::barrier(group);
      PAPILIO_DETAIL_ROLLED
      for (i64 task = first + thread; task < math::least(tasks, first + patience); task += threads) {
        for_each_term<1>(at, task, [&](const auto& signals, const auto& filters) PAPILIO_INLINE {
          if (filters[0] == nullptr) return;
          math::exact::add_term(
              job, signals[0], filters[0],
              [&](int part, int k, i64 amount) PAPILIO_INLINE {
                if (amount != 0) kernel::atomic_add<MemoryOrder::relaxed>(&sums[part].limbs[k], amount);
              },
              [](int /*part*/, double /*product*/) {});
        });
      }
      kernel::barrier(group);
      if (thread < 2) math::exact::carry(sums[thread]);
    }
    if (thread < round.policy.parts) {
      LongSum& sum = sums[thread];
      int first = 0;
      int end = LongSum::count;
      while (first < end && sum.limbs[end - 1] == 0) --end;
      while (first < end && sum.limbs[first] == 0) ++first;
      if (!math::exact::write_sum(job, math::result_cell(job, at), thread, sum, first, end))
        Ledger::raise(round.ledger.flags->overflowed);
    }
    kernel::barrier(group);
  }
};

}  // namespace papilio::gpu
