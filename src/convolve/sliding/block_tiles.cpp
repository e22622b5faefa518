// Chooses the tiles of sliding sums for a GPU.
#include "convolve/sliding/block_tiles.hpp"

#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/sliding/block.hpp"
#include "convolve/tiling.hpp"

namespace papilio {

using math::SlidingBlock;

recipe::BlockTile::BlockTile(const SlidingSums& convolution)
    : real(convolution.lanes.scales_in_doubles ? Type::float64 : Type::float32),
      run(SlidingBlock::thread_bytes / static_cast<int>(size_of(real))) {
  const Frame& frame = convolution.frame;
  const i64 height = frame.axis(convolution.job, frame.rows()).filter;
  const i64 width = frame.axis(convolution.job, frame.columns()).filter;
  i64 weights = height * width;
  pitch = SlidingBlock::threads;
  cells = (run + height - 1) * pitch;
  if (convolution.factors) {
    weights = 0;
    for (const int side : {0, 1}) {
      const i64 taps = side == 0 ? height : width;
      boxes[side] = taps >= run && convolution.factors->of[frame.order[frame.rows() + side]].weights.empty();
      weights += boxes[side] ? 0 : taps;
    }
    // The last run of a row is whole. A kernel is compiled for each pitch, so those are few.
    const i64 pixels = round_up(convolution.steps[frame.columns()], run) + width - 1;
    pitch = round_up(pixels * convolution.steps[frame.channels()], 32) + 1;
    cells = run * pitch;
  }
  shared_bytes = (run + height) * i64{sizeof(i64)} + (cells + weights) * bytes_of(real);
}

double convolve_planner::slide_in_blocks(recipe::SlidingSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const recipe::Frame& frame = convolution.frame;
  const math::Axis& rows = frame.axis(job, frame.rows());
  const math::Axis& columns = frame.axis(job, frame.columns());
  const i64 pixel = convolution.steps[frame.channels()] = frame.axis(job, frame.channels()).length;
  const double planes = recipe::taps_of(job) / static_cast<double>(rows.filter * columns.filter);
  constexpr i64 threads = SlidingBlock::threads;
  if (convolution.factors ? planes > 1
                          : job.exact || rows.filter * columns.filter > threads ||
                                recipe::taps_of(job) > max_roundings(job, convolution.lanes.type))
    return never;

  // A tile and its halo fill the block's threads, once or under factors several times. Tiles start at whole
  // sectors.
  const i64 run = recipe::BlockTile(convolution).run;
  const i64 halo = columns.filter - 1;
  const i64 most = convolution.factors && halo > 0 ? threads / run / pixel * run : threads / pixel;
  i64 step = std::min(most, threads / pixel - halo);
  if (convolution.factors && 2 * step < most) step = most;
  step -= step % 8;
  if (step < 8) return never;
  convolution.steps[frame.rows()] = run;
  convolution.steps[frame.columns()] = step;
  const recipe::BlockTile tile(convolution);
  // The block's votes take some shared memory of their own.
  constexpr i64 vote_bytes = 1024;
  if (tile.shared_bytes + vote_bytes > machine.near_bytes) return never;
  const bool counts = convolution.lanes.may_saturate && !convolution.lanes.true_cells_fit &&
                      math::is_integer(job.result.type);
  convolution.workspace_bytes = counts ? recipe::flag_bytes : 0;

  const GpuSlidingRates& rates = gpu_sliding_rates;
  const auto down = static_cast<double>(divide_up(rows.length, run));
  const double blocks = static_cast<double>(recipe::cells_of(job)) /
                        static_cast<double>(rows.length * columns.length * pixel) * down *
                        static_cast<double>(divide_up(columns.length, step));
  const auto terms_on = [&](int side) {
    const auto taps = static_cast<double>((side == 0 ? rows : columns).filter);
    return tile.boxes[side] ? 8 * (2 + taps / static_cast<double>(run)) : taps;
  };
  const auto turns = static_cast<double>(divide_up((step + halo) * pixel, threads));
  const double terms = convolution.factors
                           ? turns * terms_on(0) + terms_on(1)
                           : planes * static_cast<double>(columns.filter * std::max<i64>(4, rows.filter));
  const auto cells = static_cast<double>(run * threads);
  const double slowness = tile.real == Type::float64 && !machine.has_fast_doubles ? 16 : 1;
  const double compute =
      cells * (terms * rates.term * slowness * static_cast<double>(size_of(tile.real)) + planes * rates.cell);
  const bool is_dense = frame.has_dense_lines(job, &math::Axis::signal_stride, job.signal.type);
  const double traffic =
      static_cast<double>(run * std::min(step, columns.length) * pixel) * rates.byte *
      static_cast<double>(bytes_of(job.signal.type) * (is_dense ? 1 : 2) + bytes_of(job.result.type));
  const double launches = convolution.workspace_bytes > 0 ? 3 : 1;
  return launches * machine.gpu_rates().launch +
         std::max(1.0, blocks / machine.processors) * std::hypot(compute, traffic);
}

}  // namespace papilio
