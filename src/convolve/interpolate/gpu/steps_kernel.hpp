// The steps of an interpolation before and after its two convolutions.
#pragma once

#include "convolve/interpolate/block.hpp"
#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

/// As a call, it takes no registers from a kernel's usual path.
__attribute__((noinline)) inline void redo_present_terms(const math::Convolution& job, const math::Index& at,
                                                         math::Complex<double> whole) {
  math::sum_present_terms(job, at, whole);
}

/// In `weigh`, a task is an item, which a block takes. Otherwise it is a thread's cells of one row, which lie
/// `row_tasks` apart, so that neighbouring threads have neighbouring cells.
template <class Real>
struct InterpolationSteps {
  static constexpr int resident_threads = 4 * cell_threads;
  enum Step : int { weigh, split, divide };
  /// A task has at most `task_cells`, of which it loads `batch_cells` together.
  static constexpr int task_cells = 32;
  static constexpr int batch_cells = 8;

  math::Interpolation block;
  Step step;
  i64 row_tasks;
  i64 begin;
  i64 end;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if (step == weigh) return weigh_items(group);
    for (i64 task = begin + group.global_index(); task < end; task += group.count() * cell_threads) {
      const i64 row = task / row_tasks;
      if (step == split) {
        split_cells(math::row_of(block, math::Role::signal, row), task - row * row_tasks);
      } else {
        divide_cells(row, task - row * row_tasks);
      }
    }
  }

 private:
  template <class Group>
  PAPILIO_KERNEL void weigh_items(const Group& group) const {
    const int thread = group.local_index();
    const int columns = block.job.axes[block.job.rank - 1].filter > 4 * 32 ? cell_threads : 32;
    for (i64 item = begin + group.index(); item < end; item += group.count()) {
      const math::KernelSums own =
          math::weigh(block.job, item, {thread / columns, cell_threads / columns, thread % columns, columns});
      const auto total = [&](double x) PAPILIO_INLINE { return kernel::reduce(group, x, kernel::add); };
      const math::KernelSums all{{total(own.whole.re), total(own.whole.im)}, total(own.magnitude)};
      if (group.is_leader()) block.items[item] = math::division_of(block.job, math::real_type<Real>, all);
    }
  }

  PAPILIO_KERNEL void split_cells(const math::BlockRow& row, i64 first) const {
    const math::Convolution& job = block.job;
    const i64 width = math::block_extent(job.axes[job.rank - 1], math::Role::signal);
    u32 seen = 0;
    if (job.signal.type == math::real_type<Real> && block.value_type == job.signal.type && !job.flushes) {
      const math::Axis& axis = job.axes[job.rank - 1];
      const i64 origin = axis.start - (axis.filter - 1);
      const i64 inside = row.given == nullptr ? 0 : axis.signal;
      PAPILIO_DETAIL_ROLLED
      for (; first < width; first += batch_cells * row_tasks) {
        Real values[batch_cells];
        u32 beyond = 0;
        const char* cell = row.given + (origin + first) * axis.signal_stride;
        PAPILIO_UNROLL
        for (int i = 0; i < batch_cells; ++i, cell += row_tasks * axis.signal_stride) {
          const bool is_inside = u64(origin + first + i * row_tasks) < u64(inside);
          values[i] = is_inside ? *reinterpret_cast<const Real*>(cell) : 0;
          beyond |= u32{!is_inside} << i;
        }
        Real* own = reinterpret_cast<Real*>(row.own) + first;
        PAPILIO_UNROLL
        for (int i = 0; i < batch_cells; ++i, own += row_tasks) {
          if (first + i * row_tasks >= width) break;
          const bool is_missing = math::is_nan(values[i]);
          *own = is_missing ? 0 : values[i];
          own[block.presence_offset / i64{sizeof(Real)}] = is_missing ? 0 : 1;
          const bool is_tiny =
              values[i] != 0 && kernel::abs(values[i]) < Real(math::tiny_of(math::real_type<Real>));
          seen |= is_missing ? math::Seen::missing : is_tiny ? math::Seen::tiny : 0U;
        }
        PAPILIO_DETAIL_ROLLED
        for (i64 x = first; beyond != 0 && x < width; x += row_tasks, beyond >>= 1)
          seen |= (beyond & 1) != 0 ? split_one(block, row, x) : 0;
      }
    } else {
      PAPILIO_DETAIL_ROLLED
      for (i64 x = first; x < width; x += row_tasks) seen |= split_one(block, row, x);
    }
    const auto raise = [](u32* flag) PAPILIO_INLINE {
      if (kernel::atomic_load<kernel::MemoryOrder::relaxed>(flag) == 0)
        kernel::atomic_store<kernel::MemoryOrder::relaxed>(flag, 1);
    };
    if ((seen & math::Seen::missing) != 0) raise(&block.items[row.item].has_missing);
    if ((seen & math::Seen::tiny) != 0) raise(&block.items[row.item].has_tiny);
  }

  PAPILIO_KERNEL void divide_cells(i64 number, i64 first) const {
    const math::Convolution& job = block.job;
    const math::Axis& axis = job.axes[job.rank - 1];
    const math::BlockRow row = math::row_of(block, math::Role::result, number);
    const math::Division division = block.items[row.item];
    u32 unsure = 0;
    if (job.result.type == math::real_type<Real> && !job.flushes) {
      const Real* own = reinterpret_cast<const Real*>(row.own) + first;
      char* cell = row.given + first * axis.result_stride;
      const int count = int((axis.length - first + row_tasks - 1) / row_tasks);
      PAPILIO_DETAIL_ROLLED
      for (int done = 0; done < count; done += batch_cells) {
        Real sums[batch_cells] = {};
        Real parts[batch_cells] = {};
        PAPILIO_UNROLL
        for (int i = 0; i < batch_cells; ++i, own += row_tasks) {
          if (done + i >= count) continue;
          sums[i] = *own;
          parts[i] = own[block.weight_offset / i64{sizeof(Real)}];
        }
        PAPILIO_UNROLL
        for (int i = 0; i < batch_cells; ++i, cell += row_tasks * axis.result_stride) {
          if (done + i >= count) break;
          const Real part = division.has_missing ? parts[i] : Real(division.whole.re);
          unsure |= u32(math::divide_real(division, sums[i], part)) << (done + i);
          *reinterpret_cast<Real*>(cell) = sums[i];
        }
      }
    } else {
      PAPILIO_DETAIL_ROLLED
      for (int i = 0; first + i * row_tasks < axis.length; ++i)
        unsure |= u32{!divide_one(block, row, first + i * row_tasks)} << i;
    }
    PAPILIO_DETAIL_ROLLED
    for (i64 x = first; unsure != 0; x += row_tasks, unsure >>= 1) {
      if ((unsure & 1) == 0) continue;
      math::Index at;
      math::find_index(job, number * axis.length + x, at);
      redo_present_terms(job, at, division.whole);
    }
  }

  // As calls, these take no registers from the usual path.

  __attribute__((noinline)) static u32 split_one(const math::Interpolation& block, math::BlockRow row,
                                                 i64 x) {
    return math::split_cell(block, row, x);
  }
  __attribute__((noinline)) static bool divide_one(const math::Interpolation& block, math::BlockRow row,
                                                   i64 x) {
    return math::divide_cell(block, block.items[row.item], row, x);
  }
};

}  // namespace papilio::gpu
