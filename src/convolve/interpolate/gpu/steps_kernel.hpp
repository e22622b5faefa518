// The steps of an interpolation before and after its two convolutions.
#pragma once

#include "convolve/interpolate/block.hpp"
#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

/// In `weigh`, a task is an item, which a block takes. Otherwise it is a thread's cells of one row, which lie
/// `row_tasks` apart, so that neighbouring threads have neighbouring cells.
template <class Real>
struct InterpolationSteps {
  enum Step : int { weigh, split, divide };
  static constexpr int task_cells = 8;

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
    bool has_missing = false;
    if (job.signal.type == math::real_type<Real> && block.value_type == job.signal.type && !job.flushes) {
      Real values[task_cells];
      PAPILIO_UNROLL
      for (int i = 0; i < task_cells; ++i) {
        const i64 x = first + i * row_tasks;
        const char* const cell = x < width ? math::signal_at(job, row, x) : nullptr;
        values[i] = cell != nullptr ? *reinterpret_cast<const Real*>(cell) : Real(job.fill.re);
      }
      PAPILIO_UNROLL
      for (int i = 0; i < task_cells; ++i) {
        const i64 x = first + i * row_tasks;
        if (x >= width) break;
        const bool is_missing = math::is_nan(values[i]);
        reinterpret_cast<Real*>(row.own)[x] = is_missing ? 0 : values[i];
        reinterpret_cast<Real*>(row.own + block.presence_offset)[x] = is_missing ? 0 : 1;
        has_missing = has_missing || is_missing;
      }
    } else {
      PAPILIO_DETAIL_ROLLED
      for (i64 x = first; x < width; x += row_tasks)
        has_missing = math::split_cell(block, row, x) || has_missing;
    }
    u32* const flag = &block.items[row.item].has_missing;
    if (has_missing && kernel::atomic_load<kernel::MemoryOrder::relaxed>(flag) == 0)
      kernel::atomic_store<kernel::MemoryOrder::relaxed>(flag, 1);
  }

  PAPILIO_KERNEL void divide_cells(i64 number, i64 first) const {
    const math::Convolution& job = block.job;
    const math::Axis& axis = job.axes[job.rank - 1];
    const math::BlockRow row = math::row_of(block, math::Role::result, number);
    const math::Division division = block.items[row.item];
    u32 unsure = 0;
    if (!math::is_complex(block.sum_type)) {
      Real sums[task_cells];
      Real parts[task_cells];
      PAPILIO_UNROLL
      for (int i = 0; i < task_cells; ++i) {
        const i64 x = math::min(first + i * row_tasks, axis.length - 1);
        sums[i] = reinterpret_cast<const Real*>(row.own)[x];
        parts[i] = reinterpret_cast<const Real*>(row.own + block.weight_offset)[x];
      }
      const Real floor = job.flushes
                             ? Real(job.result.type == block.sum_type ? division.min_normal
                                                                      : math::range_of(job.result.type).floor)
                             : 0;
      PAPILIO_UNROLL
      for (int i = 0; i < task_cells; ++i) {
        const i64 x = first + i * row_tasks;
        if (x >= axis.length) break;
        unsure |= u32(math::divide_real(division, sums[i],
                                        division.has_missing ? parts[i] : Real(division.whole.re)))
                  << i;
        math::write_real(row.given + x * axis.result_stride, job.result.type, math::flushed(sums[i], floor));
      }
    } else {
      PAPILIO_DETAIL_ROLLED
      for (int i = 0; first + i * row_tasks < axis.length; ++i)
        unsure |= u32{!math::divide_cell(block, division, row, first + i * row_tasks)} << i;
    }
    PAPILIO_DETAIL_ROLLED
    for (i64 x = first; unsure != 0; x += row_tasks, unsure >>= 1) {
      if ((unsure & 1) != 0) redo(job, number * axis.length + x, division.whole);
    }
  }

  /// As a call, it takes no registers from the usual path.
  __attribute__((noinline)) static void redo(const math::Convolution& job, i64 cell,
                                             math::Complex<double> whole) {
    math::Index at;
    math::find_index(job, cell, at);
    math::sum_present_terms(job, at, whole);
  }
};

}  // namespace papilio::gpu
