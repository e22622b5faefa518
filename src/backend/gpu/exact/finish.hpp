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
  /// The blocks of each tile.
  int shares;
  /// The attempts up to this way have been made.
  math::exact::Way made;
  /// A task has up to a chain of terms in one row of the filter: every `width`th, so that neighbouring
  /// threads read neighbouring cells. These are the tasks of a row, and of all rows.
  int width;
  i64 row_tasks;
  i64 tasks;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using math::exact::Way;
    const i64 index = group.index() / shares;
    TileState& state = round.ledger.states[index];
    const bool takes_all = state.attempt.way == Way::cells;
    if (state.attempt.way > made || (!takes_all && i64(state.undecided) <= group.index() % shares)) return;
    const math::Tile tile = round.tile(index);
    const i64 count = takes_all ? tile.cells() : i64(state.undecided);
    int* const goes_on = group.template shared<int>();
    for (i64 cell = group.index() % shares; cell < count; cell += shares) {
      if (group.is_leader()) *goes_on = verdict(round, state) == Way::done ? 1 : 0;
      kernel::barrier(group);
      const bool stops = *goes_on == 0;
      kernel::barrier(group);
      if (stops) return;
      math::Index at;
      tile.find_index(
          takes_all ? tile.point_of(cell) : round.ledger.slots[index * round.ledger.slot_count + cell], at);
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
  /// Calls `term(signal's cell or null for the fill, filter's cell)` for each term of a task.
  template <class Term>
  PAPILIO_KERNEL void for_each_term(const math::Index& at, i64 task, Term term) const {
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
      const i64 x = math::extend(job.boundary, along.start + at.on[axis] - tap, along.signal);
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
    for (i64 j = first; j < end; j += width) {
      const i64 x = math::extend(job.boundary, full - j, along.signal);
      if (x >= 0 || has_fill)
        term(x < 0 || signal == nullptr ? nullptr : signal + x * along.signal_stride,
             filter + j * along.filter_stride);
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
        for_each_term(at, task - own * tasks, [&](const char* signal, const char* filter) PAPILIO_INLINE {
          const math::Complex<double> a = math::read_input(job, job.signal, signal);
          const math::Complex<double> b = math::read_input(job, job.filter, filter);
          const double x = math::exact::finite_or_zero(own == 0 ? a.re : a.im);
          const double y = math::exact::finite_or_zero(own == part ? b.re : b.im) * factor;
          if (in_pairs) return sum.add_product(x, y);
          chain = kernel::fma(x, y, chain);
          sum.size += kernel::abs(x * y);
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
        for_each_term(at, task, [&](const char* signal, const char* filter) PAPILIO_INLINE {
          math::exact::add_term(
              job, signal, filter,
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
