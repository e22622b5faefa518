// Chooses the tiles of sliding sums for a GPU.
#include "convolve/sliding/block_tiles.hpp"

#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/sliding/block.hpp"
#include "convolve/tiling.hpp"

namespace papilio {

using math::SlidingBlock;

namespace {

Type real_of(const recipe::Lanes& lanes) { return lanes.scales_in_doubles ? Type::float64 : Type::float32; }

int threads_for(i64 thread_bytes) {
  return thread_bytes < SlidingBlock::thread_bytes ? SlidingBlock::short_threads : SlidingBlock::threads;
}

}  // namespace

recipe::BlockTile::BlockTile(const SlidingSums& convolution)
    : real(real_of(convolution.lanes)),
      run(static_cast<int>(convolution.steps[convolution.frame.rows()])),
      is_short(run * bytes_of(real) < SlidingBlock::thread_bytes),
      threads(threads_for(run * bytes_of(real))) {
  const Frame& frame = convolution.frame;
  const i64 height = frame.axis(convolution.job, frame.rows()).filter;
  const i64 width = frame.axis(convolution.job, frame.columns()).filter;
  const i64 step = convolution.steps[frame.columns()];
  const i64 pixel = convolution.steps[frame.channels()];
  // Windows of so few taps leave registers for a third block. On an H200, longer ones lose by it.
  constexpr i64 few_taps = 16;
  if (is_short) resident_blocks = (height <= few_taps ? 3 : 2) * SlidingBlock::threads / threads;
  i64 weights = height * width;
  pitch = threads;
  cells = (run + height - 1) * pitch;
  if (convolution.factors) {
    if (real == Type::float32 && std::max(height, width) <= few_taps) resident_blocks = 3;
    weights = 0;
    for (const int side : {0, 1}) {
      const i64 taps = side == 0 ? height : width;
      boxes[side] = taps >= run && convolution.factors->of[frame.order[frame.rows() + side]].weights.empty();
      weights += boxes[side] ? 0 : taps;
    }
    // The last run of a row is whole. A kernel is compiled for each pitch, so those are few.
    pitch = round_up((round_up(step, run) + width - 1) * pixel, 32) + 1;
    cells = run * pitch;
  }
  shared_bytes = (run + height) * i64{sizeof(i64)} + (cells + weights) * bytes_of(real);
}

namespace convolve_planner {
namespace {

double planes_of(const recipe::SlidingSums& convolution) {
  const recipe::Frame& frame = convolution.frame;
  return recipe::taps_of(convolution.job) /
         static_cast<double>(frame.axis(convolution.job, frame.rows()).filter *
                             frame.axis(convolution.job, frame.columns()).filter);
}

double time_of(const recipe::SlidingSums& convolution, const recipe::BlockTile& tile,
               const Machine& machine) {
  const GpuSlidingRates& rates = gpu_sliding_rates;
  const math::Convolution& job = convolution.job;
  const recipe::Frame& frame = convolution.frame;
  const math::Axis& rows = frame.axis(job, frame.rows());
  const math::Axis& columns = frame.axis(job, frame.columns());
  const i64 pixel = convolution.steps[frame.channels()];
  const i64 step = convolution.steps[frame.columns()];
  const auto run = static_cast<double>(tile.run);
  const auto height = static_cast<double>(rows.filter);
  const double planes = planes_of(convolution);
  const double blocks =
      static_cast<double>(recipe::cells_of(job)) / static_cast<double>(rows.length * columns.length * pixel) *
      static_cast<double>(divide_up(rows.length, tile.run) * divide_up(columns.length, step));
  const auto terms_on = [&](int side) {
    const auto taps = static_cast<double>((side == 0 ? rows : columns).filter);
    return tile.boxes[side] ? 8 * (2 + taps / run) : taps;
  };
  const auto turns = static_cast<double>(divide_up((step + columns.filter - 1) * pixel, tile.threads));
  // A load from shared memory takes as long as four products.
  const double column_terms = std::max(height, tile.is_short ? 4 * (run + 2 * height) / run : 4);
  const double terms = convolution.factors ? turns * terms_on(0) + terms_on(1)
                                           : planes * static_cast<double>(columns.filter) * column_terms;
  const double slowness = tile.real == Type::float64 && !machine.has_fast_doubles ? 16 : 1;
  const double reads = planes * (tile.is_short ? (run + height) / run : 1);
  const double sum_time = run * terms * rates.term * slowness * static_cast<double>(size_of(tile.real));
  const double read_time = run * reads * rates.cell;
  // Under a dense filter, only the threads that have cells take sums.
  const double summing = convolution.factors ? tile.threads
                                             : static_cast<double>(round_up(columns.length * pixel, 32)) /
                                                   static_cast<double>(divide_up(columns.length, step));
  const bool is_dense = frame.has_dense_lines(job, &math::Axis::signal_stride, job.signal.type);
  const double traffic =
      run * static_cast<double>(std::min(step, columns.length) * pixel) * rates.byte *
      static_cast<double>(bytes_of(job.signal.type) * (is_dense ? 1 : 2) + bytes_of(job.result.type));
  // A block takes no less time for having few threads, or a multiprocessor to itself.
  const double rounds = std::ceil(blocks / (machine.processors * tile.resident_blocks));
  const double latency = rounds * (planes * rates.wait + (sum_time + read_time) * SlidingBlock::threads);
  const double launches = convolution.workspace_bytes > 0 ? 3 : 1;
  return launches * machine.gpu_rates().launch +
         std::max(latency, blocks / machine.processors *
                               std::hypot(sum_time * summing + read_time * tile.threads, traffic));
}

/// Completes the recipe for threads that have these bytes of sums.
double cut_tiles(recipe::SlidingSums& convolution, i64 thread_bytes, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const recipe::Frame& frame = convolution.frame;
  const i64 pixel = convolution.steps[frame.channels()] = frame.axis(job, frame.channels()).length;
  const i64 run = convolution.steps[frame.rows()] = thread_bytes / bytes_of(real_of(convolution.lanes));
  // A tile and its halo fill the block's threads, once or under factors several times. Tiles start at whole
  // sectors.
  const i64 threads = threads_for(thread_bytes);
  const i64 halo = frame.axis(job, frame.columns()).filter - 1;
  const i64 most = convolution.factors && halo > 0 ? threads / run / pixel * run : threads / pixel;
  i64 step = std::min(most, threads / pixel - halo);
  if (convolution.factors && 2 * step < most) step = most;
  step -= step % 8;
  if (step < 8) return never;
  convolution.steps[frame.columns()] = step;
  const recipe::BlockTile tile(convolution);
  // The block's votes take some shared memory of their own.
  constexpr i64 vote_bytes = 1024;
  if (tile.shared_bytes + vote_bytes > machine.near_bytes) return never;
  const bool counts = convolution.lanes.may_saturate && !convolution.lanes.true_cells_fit &&
                      math::is_integer(job.result.type);
  convolution.workspace_bytes = counts ? recipe::flag_bytes : 0;
  return time_of(convolution, tile, machine);
}

}  // namespace

double slide_in_blocks(recipe::SlidingSums& convolution, const Machine& machine) {
  const double planes = planes_of(convolution);
  if (convolution.factors)
    return planes > 1 ? never : cut_tiles(convolution, SlidingBlock::thread_bytes, machine);
  const math::Convolution& job = convolution.job;
  if (job.exact) return never;
  recipe::SlidingSums tried = convolution;
  double least = never;
  const auto consider = [&](i64 thread_bytes, double roundings) {
    if (roundings > max_roundings(job, tried.lanes.type)) return;
    const double time = cut_tiles(tried, thread_bytes, machine);
    if (time >= least) return;
    least = time;
    convolution = tried;
  };
  const double taps = recipe::taps_of(job);
  if (taps <= planes * SlidingBlock::threads) consider(SlidingBlock::thread_bytes, taps);
  // Short runs add up each column by itself.
  const auto height = static_cast<double>(tried.frame.axis(job, tried.frame.rows()).filter);
  const double roundings = height + taps / height;
  if (roundings > max_roundings(job, tried.lanes.type)) {
    tried.lanes.type = Type::float64;
    tried.lanes.scales_in_doubles = true;
  }
  consider(SlidingBlock::short_bytes, roundings);
  return least;
}

}  // namespace convolve_planner
}  // namespace papilio
