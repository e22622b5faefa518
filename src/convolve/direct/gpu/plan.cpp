// Runs convolution on a GPU by direct sums.
#include <algorithm>
#include <array>

#include "convolve/methods.hpp"
#include "device/gpu/time_slices.hpp"

namespace papilio::launch {
namespace {

/// Terms for each multiprocessor in one launch: some tens of milliseconds.
constexpr double cell_terms_for_a_report = 1e8;
constexpr double stencil_terms_for_a_report = 2e9;

class SumProgram : public recipe::ConvolutionProgram {
 public:
 protected:
  SumProgram(const Driver& driver, Kernel kernel) : driver_(driver), kernel_(std::move(kernel)) {
    driver.load(std::array{&kernel_});
  }

  /// Calls `launch(first, count)` for some of the tasks at a time.
  template <class Launch>
  void in_slices(i64 tasks, double each_processor, const Run& run, const Launch& launch) const {
    TimeSlices(driver_, run.stream)
        .run(tasks, each_processor * driver_.machine().processors, 1, run.progress, launch);
  }

  const Driver& driver_;
  Kernel kernel_;
};

template <bool Exact>
class CellProgram final : public SumProgram {
 public:
  explicit CellProgram(const Driver& driver)
      : SumProgram(driver, {.kind = gpu::kind_of<gpu::CellSums<Exact>>, .resident = 2}) {}

  void run(const math::Convolution& job, const Run& run) const override {
    std::optional<detail::Borrowed> memory;
    auto* const flag = reinterpret_cast<gpu::u32*>(
        Exact ? memory.emplace(driver_, sizeof(gpu::u32), run.stream).data() : nullptr);
    if (Exact) driver_.clear(flag, 1, run.stream);
    const double cells = std::max<double>(cell_terms_for_a_report / recipe::terms_of(job), gpu::cell_threads);
    in_slices(recipe::cells_of(job), cells, run, [&](i64 first, i64 count) {
      const gpu::CellSums<Exact> sums{job, first, first + count, flag};
      driver_.launch(kernel_, driver_.blocks_for(count), &sums, run.stream);
    });
    gpu::u32 overflowed = 0;
    if (Exact) driver_.transfer(flag, &overflowed, sizeof(overflowed), run.stream);
    if (overflowed != 0) recipe::fail_overflow(job);
  }
};

gpu::PassShape stencil_shape(const recipe::Convolution& convolution) {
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
class StencilProgram final : public SumProgram {
 public:
  using Sums = gpu::StencilSums<Real, gpu::Variable<gpu::PassShape>>;

  StencilProgram(const Driver& driver, const recipe::Convolution& convolution)
      : SumProgram(driver, {.kind = gpu::kind_of<Sums>,
                            .threads = math::Stencil::threads,
                            .resident = sizeof(Real) == 4 ? 4 : 2,
                            .shared_bytes = Sums::shared_cells * int{sizeof(Real)},
                            .constants = constants_of(stencil_shape(convolution))}),
        tiling_(convolution.tiling),
        shape_(stencil_shape(convolution)),
        lift_(recipe::weight_lift(convolution)) {}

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
    in_slices(tiling_.count(job).all(), std::max(blocks, 8.0), run, [&](i64 first, i64 count) {
      sums.first_block = first;
      driver_.launch(kernel_, count, &sums, run.stream);
    });
  }

 private:
  recipe::Tiling tiling_;
  gpu::PassShape shape_;
  double lift_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> sum_program(const Driver& driver,
                                                        const recipe::Convolution& convolution) {
  if (convolution.job.exact) return std::make_unique<CellProgram<true>>(driver);
  if (convolution.method == recipe::Convolution::Method::cell_sums)
    return std::make_unique<CellProgram<false>>(driver);
  if (convolution.tiling.real_type() == Type::float32)
    return std::make_unique<StencilProgram<float>>(driver, convolution);
  return std::make_unique<StencilProgram<double>>(driver, convolution);
}

}  // namespace papilio::launch
