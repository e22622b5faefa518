// Rounds and saturates a block of sums on a GPU.
#include <array>

#include "convolve/clip/recipe.hpp"
#include "device/gpu/time_slices.hpp"

namespace papilio::launch {
namespace {

using Counts = gpu::ClipCells::Counts;
static_assert(sizeof(Counts) <= recipe::flag_bytes);

/// The terms for each multiprocessor in one launch, which takes some tens of milliseconds if every cell is
/// summed again.
constexpr double terms_for_a_report = 2e7;

class SaturationPlan final : public Plan<math::ClipJob> {
 public:
  explicit SaturationPlan(const Driver& driver) : driver_(driver) { driver.load(std::array{&kernel_}); }

  void run(const math::ClipJob& clip, const Run& run) const override {
    const math::Convolution& job = clip.job;
    driver_.clear(reinterpret_cast<gpu::u32*>(run.workspace), sizeof(Counts) / sizeof(gpu::u32), run.stream);
    const i64 length = job.axes[job.rank - 1].length;
    const bool may_be_long = math::may_sum_again(job);
    const i64 row_tasks = may_be_long ? length : divide_up(length, gpu::ClipCells::task_cells);
    const double slice =
        std::max<double>(terms_for_a_report / (may_be_long ? recipe::terms_of(job) : 1), gpu::cell_threads);
    TimeSlices(driver_, run.stream)
        .run(recipe::cells_of(job) / length * row_tasks, slice * driver_.machine().processors, 1,
             run.progress, [&](i64 first, i64 count) {
               const gpu::ClipCells functor{clip, row_tasks, first, first + count,
                                            reinterpret_cast<Counts*>(run.workspace)};
               driver_.launch(kernel_, driver_.blocks_for(count), &functor, run.stream);
             });
    Counts counts{};
    driver_.transfer(run.workspace, &counts, sizeof counts, run.stream);
    if (counts.has_nan != 0) recipe::fail_clipped_nan(job.result.type);
    run.outcome->saturated += static_cast<i64>(counts.saturated);
  }

 private:
  const Driver& driver_;
  Kernel kernel_ = kernel_of<gpu::ClipCells>();
};

}  // namespace

std::unique_ptr<Plan<math::ClipJob>> make_plan(const Driver& driver, recipe::Saturation /*saturation*/) {
  return std::make_unique<SaturationPlan>(driver);
}

}  // namespace papilio::launch
