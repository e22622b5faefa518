// Splits and divides the blocks of an interpolation on a GPU.
#include <array>

#include "convolve/interpolate/recipe.hpp"
#include "device/gpu/driver.hpp"

namespace papilio::launch {
namespace {

template <class Real>
class Steps final : public recipe::NormalisationPlan {
 public:
  explicit Steps(const Driver& driver) : driver_(driver) { driver.load(std::array{&kernel_}); }

  bool split(const math::Interpolation& block, const Run& run) const override {
    const i64 items = math::items_of(block.job);
    const Functor weigh{block, Functor::weigh, 1, 0, items};
    driver_.launch(kernel_, driver_.blocks_for(items * gpu::cell_threads), &weigh, run.stream);
    launch_rows(block, Functor::split, math::Role::signal, run);
    return true;
  }

  void divide(const math::Interpolation& block, const Run& run) const override {
    launch_rows(block, Functor::divide, math::Role::result, run);
  }

 private:
  using Functor = gpu::InterpolationSteps<Real>;

  void launch_rows(const math::Interpolation& block, typename Functor::Step step, math::Role role,
                   const Run& run) const {
    const i64 width = math::block_extent(block.job.axes[block.job.rank - 1], role);
    // Neighbouring threads take at least a line of the cache, where rows are that long.
    const i64 row_tasks = std::min(round_up(divide_up(width, Functor::task_cells), 32), width);
    const Functor rows{block, step, row_tasks, 0, math::rows_of(block.job, role) * row_tasks};
    driver_.launch(kernel_, driver_.blocks_for(rows.end), &rows, run.stream);
  }

  const Driver& driver_;
  Kernel kernel_{.kind = gpu::kind_of<Functor>, .resident = 4};
};

}  // namespace

std::unique_ptr<recipe::NormalisationPlan> make_plan(const Driver& driver, recipe::Normalisation steps) {
  if (steps.working == Type::float32) return std::make_unique<Steps<float>>(driver);
  return std::make_unique<Steps<double>>(driver);
}

}  // namespace papilio::launch
