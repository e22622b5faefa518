// Runs direct sums by dot products on a GPU.
#include "convolve/dots/recipe.hpp"
#include "convolve/gpu/walk_launch.hpp"

namespace papilio::launch {
namespace {

using Dots = gpu::DotSums<double, gpu::Variable<gpu::WalkShape>>;

class DotLaunches final : public MethodPlan {
 public:
  DotLaunches(const Driver& driver, const recipe::DotProducts& convolution)
      : driver_(driver),
        walk_(convolution.walk),
        shares_(convolution.shares),
        shape_(shape_of(walk_, convolution.job)),
        kernel_(walk_kernel<Dots>(shape_, 40 + (2 * walk_.rows + Dots::depth) * (walk_.columns + 1),
                                  Dots::shared_bytes)) {
    driver.load(std::array{&kernel_});
    reserve(convolution.workspace_bytes);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    Dots dots{};
    set_arguments(dots, walk_, job);
    dots.form.shape = shape_;
    dots.row_windows = static_cast<gpu::u32>(divide_up(dots.rows.length, walk_.rows));
    dots.column_windows = static_cast<gpu::u32>(divide_up(dots.columns.length, walk_.columns));
    dots.walks = dots.span * dots.segments;
    dots.shares = static_cast<gpu::u32>(shares_);
    dots.partial_sums = reinterpret_cast<double*>(run.workspace);
    i64 windows = i64{dots.row_windows} * dots.column_windows;
    for (const math::Axis& axis : std::span(job.axes).first(dots.outer_axes)) {
      dots.walks *= static_cast<gpu::u32>(axis.filter);
      windows *= axis.length;
    }
    driver_.launch(kernel_, windows * shares_, &dots, run.stream);
    dots.is_second = true;
    if (shares_ > 1) driver_.launch(kernel_, windows, &dots, run.stream);
  }

 private:
  const Driver& driver_;
  recipe::ColumnWalk walk_;
  i64 shares_;
  gpu::WalkShape shape_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::DotProducts& convolution) {
  return std::make_unique<DotLaunches>(driver, convolution);
}

}  // namespace papilio::launch
