// Launches the direct sums of real numbers in tiles on a GPU.
#include "convolve/direct/gpu/stencil.hpp"

#include <algorithm>

#include "device/gpu/time_slices.hpp"

namespace papilio::launch {
namespace {

template <class Real>
using Sums = gpu::StencilSums<Real, gpu::Variable<gpu::PassShape>>;

}  // namespace

Stencil::Stencil(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling,
                 bool is_guard)
    : driver_(driver), tiling_(tiling) {
  shape_.source.type = static_cast<int>(job.signal.type);
  shape_.sink.type = static_cast<int>(job.result.type);
  shape_.image.rank = job.rank - tiling.first_axis();
  shape_.image.extends = job.boundary != math::Boundary::zero || job.interpolates ? 1 : 0;
  shape_.image.interpolates = job.interpolates ? 1 : 0;
  shape_.image.flushes = job.flushes ? 1 : 0;
  shape_.image.guard = is_guard ? 1 : 0;
  shape_.grouped = tiling.first_axis() > 0 ? 1 : 0;
  shape_.partial = is_guard || !tiling.has_one_piece(job) ? 1 : 0;
  const bool is_single = tiling.real_type() == Type::float32;
  kernel = {.kind = is_single ? gpu::kind_of<Sums<float>> : gpu::kind_of<Sums<double>>,
            .threads = math::Stencil::threads,
            .resident = !is_single                     ? 2
                        : is_guard || job.interpolates ? 3
                                                       : 4,
            .shared_bytes = Sums<float>::shared_cells * (is_single ? 4 : 8),
            .constants = constants_of(shape_)};
}

void Stencil::run(const math::Convolution& job, const Run& run, const gpu::StencilQueue& queue) const {
  // Both precisions read their arguments from the same bytes.
  Sums<float> sums{};
  sums.form.shape = shape_;
  sums.job = job;
  sums.division = reinterpret_cast<const math::Division*>(run.workspace);
  sums.lift = recipe::weight_lift(job, tiling_.real_type());
  sums.drop = 1 / sums.lift;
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
  const i64 tiles = tiling_.count(job).all();
  const int processors = driver_.machine().processors;
  if (shape_.image.guard != 0) {
    sums.queue = queue;
    sums.all_tiles = static_cast<gpu::u32>(tiles);
    return driver_.launch(kernel, std::min(tiles, 2 * i64{processors} * kernel.resident), &sums, run.stream);
  }
  const double blocks =
      TimeSlices::usual_terms / (recipe::taps_of(job) * math::Stencil::rows * math::Stencil::columns);
  TimeSlices(driver_, run.stream)
      .run(tiles, std::max(blocks, 8.0) * processors, 1, run.progress, [&](i64 first, i64 count) {
        sums.first_block = first;
        driver_.launch(kernel, count, &sums, run.stream);
      });
}

}  // namespace papilio::launch
