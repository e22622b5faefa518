// Finishes the undecided cells of exact tiles. A block sums one cell at a time straight from the inputs, in
// ever higher precision until Ziv's test decides it.
#pragma once

#include "convolve/exact/gpu/stats_kernels.hpp"
#include "convolve/exact/kulisch.hpp"

namespace papilio::gpu {

struct Finish {
  using Sum = math::exact::Sum<double>;
  using KulischAccumulator = math::exact::KulischAccumulator;
  static constexpr int threads = 32;
  static constexpr int resident_threads = 16 * threads;
  struct Shared {
    math::Index at;
    Sum sums[threads];
    KulischAccumulator accumulators[2];
  };
  static constexpr int shared_bytes = sizeof(Shared);

  Round round;
  /// The tiles of which all cells are to be summed; or null for the cells in the queue.
  const u32* list;
  /// Each listed tile, or the queue, has `shares` blocks, which take its cells in [first_cell, end_cell).
  int shares;
  i64 first_cell;
  i64 end_cell;
  /// A thread's task is one chain of terms along `axis`: every 2^width_bits-th tap, so that neighbouring
  /// threads read neighbouring cells. With a width of 4 and chains of 32, tasks 0 to 3 share taps 0 to 127,
  /// and task 5 has taps 129, 133, ..., 253. A line along that axis has `line_tasks` tasks, and a cell has
  /// `tasks`.
  int axis;
  int width_bits;
  u32 line_tasks;
  i64 tasks;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const bool takes_all = list != nullptr;
    const i64 own = takes_all ? list[group.index() / shares] : 0;
    const i64 end =
        math::min<i64>(end_cell, takes_all ? round.tile(own).cells() : round.tile_states.flags->queued);
    math::Index& at = group.template shared<Shared>()->at;
    for (i64 number = first_cell + group.index() % shares; number < end; number += shares) {
      const TileStates::Cell cell = takes_all
                                        ? TileStates::Cell{u32(own), u32(round.tile(own).point_of(number))}
                                        : round.tile_states.queue[number];
      TileState& state = round.tile_states.states[cell.tile];
      kernel::barrier(group);
      if (kernel::any(group, verdict(round, state) != math::exact::Strategy::done)) {
        if (takes_all) return;
        continue;
      }
      if (const int index = group.local_index(); index < round.job.rank) at.on[index] = place_of(cell, index);
      kernel::barrier(group);
      int precision = state.tile_plan.next_precision;
      PAPILIO_DETAIL_ROLLED
      while (precision < 2 && !by_dots(group, at, state.tile_plan.summing, precision == 1)) {
        ++precision;
        if (group.is_leader())
          kernel::atomic_add<kernel::MemoryOrder::relaxed>(&state.spent, round.policy.cell_times[precision]);
      }
      if (precision == 2) by_accumulator(group, at);
    }
  }

 private:
  /// The cell's index on one axis of the result.
  [[nodiscard]] PAPILIO_KERNEL i64 place_of(TileStates::Cell cell, int index) const {
    i64 point = cell.point;
    PAPILIO_DETAIL_ROLLED
    for (int inner = round.job.rank - 1; inner > index; --inner) point >>= bits_of(round.cuts[inner]);
    return round.side(cell.tile, math::Role::result, index).corner + (point & (round.cuts[index].tile - 1));
  }

  /// Goes through a task in runs of up to Count terms. For each it calls `terms(signal, filter, count)` with
  /// the addresses of the first term's cells. The signal's is null for the fill.
  template <int Count, class Terms>
  PAPILIO_KERNEL void for_each_run(const math::Index& at, i64 task, Terms terms) const {
    const math::Convolution& job = round.job;
    const char* signal = job.signal.data;
    const char* filter = job.filter.data;
    u32 rest = u32(task);
    u32 own = 0;
    PAPILIO_DETAIL_ROLLED
    for (int index = job.rank - 1; index >= 0; --index) {
      const math::Axis& other = job.axes[index];
      const u32 digits = index == axis ? line_tasks : u32(other.filter);
      const u32 tap = rest % digits;
      rest /= digits;
      if (index == axis) {
        own = tap;
        continue;
      }
      const i64 x = extend_rarely(job.boundary, other.start + at.on[index] - tap, other.signal);
      signal = x < 0 || signal == nullptr ? nullptr : signal + x * other.signal_stride;
      filter += (other.is_per_item() ? at.on[index] : tap) * other.filter_stride;
    }
    if (signal == nullptr && job.boundary == math::Boundary::zero) return;
    const math::Axis& along = job.axes[axis];
    const math::Side taps = math::taps_at(along, job.boundary, at.on[axis]);
    const i64 width = i64{1} << width_bits;
    i64 tap = (own & -width) * math::exact::chain_terms + (own & (width - 1));
    const i64 end = math::min(taps.end, tap + width * math::exact::chain_terms);
    if (tap < taps.begin) tap += (taps.begin - tap + width - 1) & -width;
    PAPILIO_DETAIL_ROLLED
    while (tap < end) {
      const i64 place = along.start + at.on[axis] - tap;
      const i64 x = extend_rarely(job.boundary, place, along.signal);
      const i64 more = u64(place) < u64(along.signal) ? math::min(end - 1 - tap, place) >> width_bits : 0;
      const int count = int(math::min<i64>(Count, more + 1));
      terms(x < 0 || signal == nullptr ? nullptr : signal + x * along.signal_stride,
            filter + tap * along.filter_stride, count);
      tap += count * width;
    }
  }

  /// Reads one part of a run of cells, or of the fill. Beyond `count`, it repeats the last cell.
  template <int Count>
  PAPILIO_KERNEL void read_run(const math::Operand& input, const char* first, i64 stride, int count, int part,
                               double (&numbers)[Count]) const {
    const math::Convolution& job = round.job;
    math::Complex<double> x[Count];
    if (first == nullptr) {
      math::static_for<Count>([&](int i) PAPILIO_INLINE { x[i] = job.fill; });
    } else {
      read_cells(
          job, input, [&](int i) PAPILIO_INLINE { return first + math::min(i, count - 1) * stride; }, x);
    }
    math::static_for<Count>([&](int i) PAPILIO_INLINE {
      numbers[i] = math::exact::finite_or_zero(part == 0 ? x[i].re : x[i].im);
    });
  }

  /// Sums a cell in chains or in double-doubles, and writes it if it is decided. Returns whether it is.
  template <class Group>
  PAPILIO_KERNEL bool by_dots(const Group& group, const math::Index& at, const math::exact::Summing& summing,
                              bool in_pairs) const {
    constexpr int run = 8;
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
        for_each_run<run>(
            at, task - own * tasks, [&](const char* signal, const char* filter, int count) PAPILIO_INLINE {
              double a[run];
              double b[run];
              read_run(job.signal, signal, -job.axes[axis].signal_stride * (1 << width_bits), count, own, a);
              read_run(job.filter, filter, job.axes[axis].filter_stride * (1 << width_bits), count,
                       own ^ part, b);
              math::static_for<run>([&](int i) PAPILIO_INLINE { b[i] = i < count ? b[i] * factor : 0; });
              if (in_pairs)
                return math::static_for<run>([&](int i) PAPILIO_INLINE { sum.add_product(a[i], b[i]); });
              math::static_for<run>([&](int i) PAPILIO_INLINE {
                chain = kernel::fma(a[i], b[i], chain);
                sum.size = kernel::fma(kernel::abs(a[i]), kernel::abs(b[i]), sum.size);
              });
            });
        sum.add(chain);
      }
      sum = join_block(group, group.template shared<Shared>()->sums, sum,
                       [](Sum a, const Sum& b) PAPILIO_INLINE {
                         a.join(b);
                         return a;
                       });
      if (round.policy.result_is_integer) {
        math::exact::IntegerSum integer;
        integer.add(sum.head);
        integer.add(sum.tail);
        if (group.is_leader() && !integer.write(job, cell))
          TileStates::raise(round.tile_states.flags->overflowed);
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

  /// Sums a cell in Kulisch accumulators. Products that are not finite are left to
  /// convolve/repair/rounds.hpp.
  template <class Group>
  PAPILIO_KERNEL void by_accumulator(const Group& group, const math::Index& at) const {
    using kernel::MemoryOrder;
    const math::Convolution& job = round.job;
    KulischAccumulator* const sums = group.template shared<Shared>()->accumulators;
    const int thread = group.local_index();
    for (int k = thread; k < KulischAccumulator::count; k += threads) sums[0].limbs[k] = sums[1].limbs[k] = 0;
    if (thread < 2) sums[thread].non_finite = 0;
    constexpr i64 carry_interval = KulischAccumulator::carry_interval / math::exact::chain_terms;
    PAPILIO_DETAIL_ROLLED
    for (i64 first = 0; first < tasks; first += carry_interval) {
      kernel::barrier(group);
      PAPILIO_DETAIL_ROLLED
      for (i64 task = first + thread; task < math::min(tasks, first + carry_interval); task += threads) {
        for_each_run<1>(at, task, [&](const char* signal, const char* filter, int /*count*/) PAPILIO_INLINE {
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
      KulischAccumulator& sum = sums[thread];
      int first = 0;
      int end = KulischAccumulator::count;
      while (first < end && sum.limbs[end - 1] == 0) --end;
      while (first < end && sum.limbs[first] == 0) ++first;
      if (!math::exact::write_sum(job, math::result_cell(job, at), thread, sum, first, end))
        TileStates::raise(round.tile_states.flags->overflowed);
    }
    kernel::barrier(group);
  }
};

}  // namespace papilio::gpu
