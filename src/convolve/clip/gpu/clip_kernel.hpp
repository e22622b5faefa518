// The kernel that rounds and saturates a block of sums.
#pragma once

#include "convolve/clip/saturate.hpp"
#include "convolve/direct/gpu/cell_kernel.hpp"

namespace papilio::gpu {

/// A row is shared by `row_tasks` tasks, and task t takes its cells t, t + row_tasks, and so on. Tasks are
/// numbered over all rows, and a launch takes [begin, end).
struct ClipCells {
  static constexpr int resident_threads = 4 * cell_threads;
  /// The most cells of one task. It loads them all before it uses any.
  static constexpr int task_cells = 8;
  struct Counts {
    u64 saturated;
    u32 has_nan;
  };

  math::ClipJob clip;
  i64 row_tasks;
  i64 begin;
  i64 end;
  Counts* counts;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const int last = clip.job.rank - 1;
    const i64 length = clip.job.axes[last].length;
    Counts own{};
    for (i64 task = begin + group.global_index(); task < end; task += group.count() * cell_threads) {
      math::Index at;
      const i64 row = task / row_tasks;
      const i64 first = task - row * row_tasks;
      math::find_index(clip.job, row * length + first, at);
      if (clip.sum_type == Type::float32) {
        clip_narrow<float>(at, length - first, own);
      } else if (math::is_narrow(clip.job.result.type)) {
        clip_narrow<double>(at, length - first, own);
      } else {
        PAPILIO_DETAIL_ROLLED
        for (; at.on[last] < length; at.on[last] += row_tasks) {
          const math::Fit fit = math::clip_cell(clip, at);
          own.saturated += fit == math::Fit::saturated ? 1 : 0;
          own.has_nan |= fit == math::Fit::nan ? 1 : 0;
        }
      }
    }
    if (own.has_nan != 0) kernel::atomic_store<kernel::MemoryOrder::relaxed>(&counts->has_nan, 1);
    if (own.saturated > 0)
      kernel::atomic_add<kernel::MemoryOrder::relaxed>(&counts->saturated, own.saturated);
  }

 private:
  /// Does the task that starts `at` this index, with `left` cells of its row to come.
  template <class Real>
  PAPILIO_KERNEL void clip_narrow(const math::Index& at, i64 left, Counts& own) const {
    const Type type = clip.job.result.type;
    const auto* const from = reinterpret_cast<const Real*>(math::sum_at(clip, at));
    char* cell = math::result_cell(clip.job, at);
    const i64 stride = row_tasks * clip.job.axes[clip.job.rank - 1].result_stride;
    Real sums[task_cells];
    PAPILIO_UNROLL
    for (int i = 0; i < task_cells; ++i) sums[i] = i * row_tasks < left ? from[i * row_tasks] : 0;
    PAPILIO_UNROLL
    for (int i = 0; i < task_cells; ++i) {
      if (i * row_tasks >= left) break;
      const Real near = math::round_to_integer<Real>(sums[i], clip.job.rounding);
      const Real inside = math::saturated(near, type);
      own.has_nan |= math::is_nan(near) ? 1 : 0;
      own.saturated += inside != near ? 1 : 0;
      math::with_cell_of(type, [&](auto kind) PAPILIO_INLINE {
        math::write_low_bits<decltype(kind)>(cell + i * stride, inside);
      });
    }
  }
};

}  // namespace papilio::gpu
