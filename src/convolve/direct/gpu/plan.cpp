// Runs convolution on a GPU by direct sums.
#include <algorithm>
#include <array>

#include "convolve/direct/gpu/cell_sums.hpp"
#include "convolve/direct/recipe.hpp"

namespace papilio::launch {
namespace {

/// The terms that each multiprocessor sums in one launch, which then takes some tens of milliseconds.
constexpr double stencil_terms_for_a_report = 2e9;

gpu::PassShape stencil_shape(const recipe::DirectSums& convolution) {
  const math::Convolution& job = convolution.job;
  gpu::PassShape shape{};
  shape.source.type = static_cast<int>(job.signal.type);
  shape.sink.type = static_cast<int>(job.result.type);
  shape.image.rank = job.rank - convolution.tiling.first_axis();
  shape.image.extends = job.boundary != math::Boundary::zero ? 1 : 0;
  shape.image.flushes = job.flushes ? 1 : 0;
  shape.grouped = convolution.tiling.first_axis() > 0 ? 1 : 0;
  shape.partial = convolution.tiling.has_one_piece(job) ? 0 : 1;
  return shape;
}

template <class Real>
class StencilPlan final : public MethodPlan {
 public:
  using Sums = gpu::StencilSums<Real, gpu::Variable<gpu::PassShape>>;

  StencilPlan(const Driver& driver, const recipe::DirectSums& convolution)
      : driver_(driver),
        kernel_{.kind = gpu::kind_of<Sums>,
                .threads = math::Stencil::threads,
                .resident = sizeof(Real) == 4 ? 4 : 2,
                .shared_bytes = Sums::shared_cells * int{sizeof(Real)},
                .constants = constants_of(stencil_shape(convolution))},
        tiling_(convolution.tiling),
        shape_(stencil_shape(convolution)),
        lift_(recipe::weight_lift(convolution.job, convolution.tiling.real_type())) {
    driver.load(std::array{&kernel_});
  }

  void run(const math::Convolution& job, const Run& run) const override {
    Sums sums{};
    sums.form.shape = shape_;
    sums.job = job;
    sums.lift = lift_;
    sums.drop = 1 / lift_;
    sums.outer_axes = tiling_.first_axis();
    sums.step = static_cast<int>(tiling_.cuts.back().step);
    sums.outer_taps = sums.tiles[0] = sums.pieces[0] = 1;
    for (int axis = 0; axis < job.rank; ++axis) {
      const math::Axis& along = job.axes[axis];
      if (axis < sums.outer_axes) {
        sums.outer_taps *= static_cast<gpu::u32>(along.filter);
        continue;
      }
      const int side = axis + 2 - job.rank;
      sums.axes[side] = along;
      sums.pieces[side] = static_cast<int>(tiling_.cuts[axis].piece);
      sums.tiles[side] = static_cast<gpu::u32>(divide_up(along.length, tiling_.cuts[axis].step));
    }
    const double blocks =
        stencil_terms_for_a_report / (recipe::taps_of(job) * math::Stencil::rows * math::Stencil::columns);
    TimeSlices(driver_, run.stream)
        .run(tiling_.count(job).all(), std::max(blocks, 8.0) * driver_.machine().processors, 1, run.progress,
             [&](i64 first, i64 count) {
               sums.first_block = first;
               driver_.launch(kernel_, count, &sums, run.stream);
             });
  }

 private:
  const Driver& driver_;
  Kernel kernel_;
  recipe::Tiling tiling_;
  gpu::PassShape shape_;
  double lift_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::DirectSums& convolution) {
  if (convolution.tiling.cuts.empty()) return std::make_unique<CellSumPlan<false>>(driver);
  if (convolution.tiling.real_type() == Type::float32)
    return std::make_unique<StencilPlan<float>>(driver, convolution);
  return std::make_unique<StencilPlan<double>>(driver, convolution);
}

}  // namespace papilio::launch
