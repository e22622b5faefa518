// Rounds and saturates a block of sums, row by row.
#include <atomic>

#include "convolve/clip/cpu/routines.hpp"
#include "convolve/clip/recipe.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"

namespace papilio::cpu {
namespace {

/// The most cells of a row in one task.
constexpr i64 task_cells = 4096;

/// Does for 64-bit results what ClipRoutine does for the others. The cells start `at` this index.
i64 clip_cells(const math::ClipJob& clip, math::Index at, i64 count, const Progress& progress) {
  const bool may_be_long = math::may_sum_again(clip.job) && recipe::taps_of(clip.job) >= terms_for_a_report;
  i64 saturated = 0;
  for (; count > 0; --count, ++at.on[clip.job.rank - 1]) {
    const math::Fit fit = math::clip_cell(clip, at);
    if (fit == math::Fit::nan) return -1;
    saturated += fit == math::Fit::saturated ? 1 : 0;
    if (may_be_long) progress.report(0, 1);
  }
  return saturated;
}

class SaturationPlan final : public Plan<math::ClipJob> {
 public:
  explicit SaturationPlan(const Processor& processor)
      : threads_(processor.threads), clip_row_(PAPILIO_ROUTINES(processor.isa, clip_routine())) {}

  void run(const math::ClipJob& clip, const Run& run) const override {
    const math::Convolution& job = clip.job;
    const math::Axis& row = job.axes[job.rank - 1];
    const i64 row_tasks = divide_up(row.length, task_cells);
    const bool in_packets = math::is_narrow(job.result.type);
    const double time =
        task_time::clipped_row + static_cast<double>(std::min(row.length, task_cells)) *
                                     (in_packets ? task_time::clipped_packet_cell : task_time::clipped_cell);
    std::atomic<i64> saturated = 0;
    threads_.for_each({recipe::cells_of(job) / row.length * row_tasks, time}, run.progress,
                      [&](i64 task, int /*worker*/, const Progress& inner) {
                        const i64 first = task % row_tasks * task_cells;
                        const i64 count = std::min(task_cells, row.length - first);
                        math::Index at;
                        math::find_index(job, task / row_tasks * row.length + first, at);
                        const i64 found = in_packets
                                              ? clip_row_({math::sum_at(clip, at), clip.sum_type,
                                                           math::result_cell(job, at), row.result_stride,
                                                           count, job.result.type, job.rounding})
                                              : clip_cells(clip, at, count, inner);
                        if (found < 0) recipe::fail_clipped_nan(job.result.type);
                        if (found > 0) saturated += found;
                      });
    run.outcome->saturated += saturated;
  }

 private:
  const Threads& threads_;
  ClipRoutine clip_row_;
};

}  // namespace

std::unique_ptr<Plan<math::ClipJob>> make_plan(const Processor& processor,
                                               recipe::Saturation /*saturation*/) {
  return std::make_unique<SaturationPlan>(processor);
}

}  // namespace papilio::cpu
