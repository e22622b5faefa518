// Runs the steps of template matching on a CPU.
#include "convolve/match/cpu/routines.hpp"
#include "convolve/match/recipe.hpp"
#include "device/cpu/processor.hpp"

namespace papilio::cpu {
namespace {

/// The most cells of a row in one task.
constexpr i64 task_cells = 4096;

class Steps final : public Plan<math::MatchStep> {
 public:
  explicit Steps(const Processor& processor)
      : threads_(processor.threads), routine_(PAPILIO_ROUTINES(processor.isa, match_routine())) {}

  void run(const math::MatchStep& step, const Run& run) const override {
    const std::pair<i64, i64> extent = recipe::extent_of(step);
    const i64 width = extent.second;
    const i64 row_tasks = divide_up(width, task_cells);
    threads_.for_each({extent.first * row_tasks,
                       task_time::matched_cell * static_cast<double>(std::min(width, task_cells))},
                      run.progress, [&](i64 task, int /*worker*/) {
                        const i64 first = task % row_tasks * task_cells;
                        routine_(step, task / row_tasks, first, std::min(width, first + task_cells));
                      });
  }

 private:
  const Threads& threads_;
  MatchRoutine routine_;
};

}  // namespace

std::unique_ptr<Plan<math::MatchStep>> make_plan(const Processor& processor, recipe::MatchSteps /*steps*/) {
  return std::make_unique<Steps>(processor);
}

}  // namespace papilio::cpu
