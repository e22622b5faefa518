// Runs direct sums by columns on a GPU.
#include "convolve/columns/recipe.hpp"
#include "convolve/gpu/walk_launch.hpp"

namespace papilio::launch {
namespace {

using Columns = gpu::ColumnSums<float, gpu::Variable<gpu::WalkShape>>;

class ColumnLaunch final : public MethodPlan {
 public:
  ColumnLaunch(const Driver& driver, const recipe::ColumnSums& convolution)
      : driver_(driver),
        walk_(convolution.walk),
        shape_(shape_of(walk_, convolution.job)),
        kernel_(walk_kernel<Columns>(shape_, 36 + (walk_.rows + Columns::depth) * (walk_.columns + 1))) {
    driver.load(std::array{&kernel_});
  }

  void run(const math::Convolution& job, const Run& run) const override {
    Columns sums{};
    set_arguments(sums, walk_, job);
    sums.form.shape = shape_;
    const i64 items = recipe::cells_of(job) / (sums.rows.length * sums.columns.length);
    sums.walks = static_cast<gpu::u32>(items * walk_.span * walk_.segments);
    sums.lift = static_cast<float>(recipe::weight_lift(job, Type::float32));
    sums.drop = 1 / sums.lift;
    driver_.launch(kernel_, divide_up(sums.walks, Columns::threads), &sums, run.stream);
  }

 private:
  const Driver& driver_;
  recipe::ColumnWalk walk_;
  gpu::WalkShape shape_;
  Kernel kernel_;
};

}  // namespace
}  // namespace papilio::launch

std::unique_ptr<papilio::MethodPlan> papilio::recipe::prepare_method(const detail::Backend& backend,
                                                                     const ColumnSums& convolution) {
  return std::make_unique<launch::ColumnLaunch>(*backend.driver(), convolution);
}
