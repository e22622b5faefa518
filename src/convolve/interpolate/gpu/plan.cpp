// Splits and divides the blocks of an interpolation on a GPU, or runs it in one stencil.
#include "convolve/direct/gpu/stencil.hpp"
#include "convolve/interpolate/recipe.hpp"

namespace papilio::launch {
namespace {

template <class Real>
class Steps final : public recipe::NormalisationPlan {
 public:
  explicit Steps(const Driver& driver, Kernel* other = nullptr) : driver_(driver) {
    driver.load(other != nullptr ? std::vector{&kernel_, other} : std::vector{&kernel_});
  }

  void weigh(const math::Interpolation& block, i64 items, const Run& run) const {
    const Functor functor{block, Functor::weigh, 1, 0, items};
    driver_.launch(kernel_, driver_.blocks_for(items * gpu::cell_threads), &functor, run.stream);
  }

  bool split(const math::Interpolation& block, const Run& run) const override {
    weigh(block, math::items_of(block.job), run);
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
  Kernel kernel_ = kernel_of<Functor>();
};

template <class Real>
class FusedPlan final : public MethodPlan {
 public:
  FusedPlan(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling)
      : stencil_(driver, job, tiling, false), steps_(driver, &stencil_.kernel) {
    static_assert(sizeof(math::Division) <= recipe::flag_bytes);
    reserve(recipe::flag_bytes);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    math::Interpolation whole{};
    whole.job = job;
    whole.items = reinterpret_cast<math::Division*>(run.workspace);
    steps_.weigh(whole, 1, run);
    stencil_.run(job, run);
  }

 private:
  Stencil stencil_;
  Steps<Real> steps_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::Interpolated& convolution) {
  const recipe::Tiling& tiling = convolution.stencil.value();
  if (tiling.real_type() == Type::float32)
    return std::make_unique<FusedPlan<float>>(driver, convolution.job, tiling);
  return std::make_unique<FusedPlan<double>>(driver, convolution.job, tiling);
}

std::unique_ptr<recipe::NormalisationPlan> make_plan(const Driver& driver, recipe::Normalisation steps) {
  if (steps.working == Type::float32) return std::make_unique<Steps<float>>(driver);
  return std::make_unique<Steps<double>>(driver);
}

}  // namespace papilio::launch
