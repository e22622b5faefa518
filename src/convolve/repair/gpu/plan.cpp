// Runs the rounds of convolve/repair/tile.hpp on a GPU, in one launch.
#include "convolve/repair/gpu/plan.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace papilio::launch {
namespace {

static_assert(gpu::flag_words * sizeof(gpu::u32) <= recipe::flag_bytes);

constexpr i64 max_blocks = recipe::Repair::stats_bytes / sizeof(math::InputStats<double>);
/// A block that has fewer points than this would mostly wait for the others.
constexpr i64 min_block_points = 4096;
/// A repair can be cancelled from this many taps on. Its digits or its direct sums may last for seconds under
/// a far larger filter.
constexpr double min_cancellable_taps = 1024;
constexpr std::chrono::microseconds poll_interval{200};
/// Most work ends this soon, and is waited for without sleeping.
constexpr std::chrono::milliseconds busy_time{5};

void wait_or_cancel(const Driver& driver, gpu::u32* flags, const Run& run) {
  const auto wait = [&](const auto& meanwhile) {
    for (; !driver.poll(run.stream); std::this_thread::sleep_for(poll_interval)) meanwhile();
  };
  for (const auto end = std::chrono::steady_clock::now() + busy_time;
       std::chrono::steady_clock::now() < end;) {
    if (driver.poll(run.stream)) return;
  }
  try {
    wait([&] { run.progress.report(1, 1); });
  } catch (...) {
    // The flag is set again and again, since the launch that clears it may not have run yet.
    const gpu::u32 set = 1;
    wait([&] { driver.transfer(&set, flags + gpu::cancel_flag, sizeof set, driver.planning_stream()); });
    throw;
  }
}

}  // namespace

// The tables are made as for two columns, since tables for one would interleave their blocks.
RepairPlan::RepairPlan(const Driver& driver, const recipe::Repair& repair)
    : kernel{.kind = gpu::kind_of<gpu::Repair>,
             .threads = std::min(gpu::Repair::resident_threads, driver.machine().block_threads),
             .shared_bytes = gpu::Repair::shared_bytes},
      driver_(driver),
      recipe_(repair),
      tables_(driver, repair.tiling.network, 2),
      cuts_(driver, std::as_bytes(std::span(repair.tiling.cuts))) {
  std::vector<gpu::Repair::Step> steps;
  steps.reserve(repair.tiling.network.steps.size());
  for (const recipe::Step& step : repair.tiling.network.steps)
    steps.push_back({tables_[steps.size()], log2_down(step.radix)});
  steps_ = Uploaded(driver, std::as_bytes(std::span(steps)));

  const Machine machine = driver.machine();
  if (machine.blocks_progress && repair.concurrent_tiles < gpu::cancel_flag) {
    const i64 blocks = std::min<i64>(machine.processors, max_blocks) / repair.concurrent_tiles;
    tile_blocks_ =
        static_cast<int>(std::max<i64>(1, std::min(blocks, repair.tiling.network.points / min_block_points)));
  }
  kernel.cooperative = tile_blocks_ > 1;
}

void RepairPlan::run(const math::Convolution& job, const Run& run) const {
  const recipe::Network& network = recipe_.tiling.network;
  const recipe::Tiling::Count count = recipe_.tiling.count(job);
  auto* const flags = reinterpret_cast<gpu::u32*>(run.at(flags_));
  if (job.exact) driver_.clear(flags, gpu::flag_words, run.stream);
  const gpu::Repair repair{.job = job,
                           .cuts = reinterpret_cast<const math::Cut*>(cuts_.data()),
                           .steps = reinterpret_cast<const gpu::Repair::Step*>(steps_.data()),
                           .step_count = static_cast<int>(network.steps.size()),
                           .point_bits = log2_down(network.points),
                           .filters = count.filters,
                           .filter_tiles = count.tiles,
                           .tile_blocks = tile_blocks_,
                           .tile_bytes = recipe_.tile_bytes,
                           .round_terms = repair_rates.round_terms,
                           .flags = flags,
                           .block_stats = reinterpret_cast<math::InputStats<double>*>(run.at(stats_)),
                           .planes = reinterpret_cast<char*>(run.at(planes_))};
  driver_.launch(kernel, recipe_.concurrent_tiles * tile_blocks_, &repair, run.stream);
  const bool may_be_long = job.guards && recipe::taps_of(job) >= min_cancellable_taps;
  if (may_be_long && run.is_awaited && run.progress.wanted()) wait_or_cancel(driver_, flags, run);
}

std::unique_ptr<Plan<math::Convolution>> make_plan(const Driver& driver, const recipe::Repair& repair) {
  auto plan = std::make_unique<RepairPlan>(driver, repair);
  driver.load(std::array{&plan->kernel});
  return plan;
}

}  // namespace papilio::launch
