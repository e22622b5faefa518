// The launch that redoes the cells that a transform has left non-finite.
#include "backend/launch/mender.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace papilio::launch {
namespace {

static_assert(gpu::flag_words * sizeof(gpu::u32) <= recipe::flag_bytes);

constexpr int block_threads = 1024;
constexpr i64 most_blocks = recipe::survey_bytes / sizeof(math::Survey<double>);
/// A block that has fewer points than this would mostly wait for the others.
constexpr i64 least_block_points = 4096;
/// Interpolation takes direct sums on the rim of a hole, which last for seconds under a kernel far larger
/// than this.
constexpr double min_cancellable_taps = 1024;
constexpr std::chrono::microseconds poll_interval{200};

void wait_or_cancel(const Driver& driver, gpu::u32* flags, const recipe::Run& run) {
  const auto wait = [&](const auto& meanwhile) {
    for (; !driver.poll(run.stream); std::this_thread::sleep_for(poll_interval)) meanwhile();
  };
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

// Tables for several columns do not interleave their blocks.
MendLaunch::MendLaunch(const Driver& driver, const recipe::Convolution::Mending& mending)
    : kernel{.kind = gpu::Kind::mender,
             .threads = std::min(block_threads, driver.machine().block_threads),
             .shared_bytes = gpu::Mender::shared_bytes},
      recipe_(mending),
      tables_(driver, mending.tiling.network, 2),
      cuts_(driver, std::as_bytes(std::span(mending.tiling.cuts))) {
  std::vector<gpu::Mender::Step> steps;
  steps.reserve(mending.tiling.network.steps.size());
  for (const recipe::Step& step : mending.tiling.network.steps)
    steps.push_back({tables_[steps.size()], log2_down(step.radix)});
  steps_ = Uploaded(driver, std::as_bytes(std::span(steps)));

  const recipe::Machine machine = driver.machine();
  if (machine.blocks_progress && mending.crews < gpu::cancel_flag) {
    const i64 blocks = std::min<i64>(machine.processors, most_blocks) / mending.crews;
    crew_blocks_ = static_cast<int>(
        std::max<i64>(1, std::min(blocks, mending.tiling.network.points / least_block_points)));
  }
  kernel.cooperative = crew_blocks_ > 1;
}

void MendLaunch::run(const Driver& driver, const math::Convolution& job, const recipe::Run& run) const {
  const recipe::Network& network = recipe_.tiling.network;
  const recipe::Tiling::Count count = recipe_.tiling.count(job);
  std::byte* const surveys = run.workspace + recipe::flag_bytes;
  const gpu::Mender mender{.job = job,
                           .cuts = reinterpret_cast<const math::Cut*>(cuts_.data()),
                           .steps = reinterpret_cast<const gpu::Mender::Step*>(steps_.data()),
                           .step_count = static_cast<int>(network.steps.size()),
                           .point_bits = log2_down(network.points),
                           .filters = count.filters,
                           .filter_tiles = count.tiles,
                           .crew_blocks = crew_blocks_,
                           .crew_bytes = recipe_.crew_bytes,
                           .flags = reinterpret_cast<gpu::u32*>(run.workspace),
                           .surveys = reinterpret_cast<math::Survey<double>*>(surveys),
                           .planes = reinterpret_cast<char*>(surveys + recipe::survey_bytes)};
  driver.launch(kernel, recipe_.crews * crew_blocks_, &mender, run.stream);
  const bool may_be_long = job.interpolates && recipe::taps_of(job) >= min_cancellable_taps;
  if (may_be_long && run.is_awaited && run.progress.wanted()) wait_or_cancel(driver, mender.flags, run);
}

std::unique_ptr<recipe::ConvolutionProgram> mark_program(const Driver& driver,
                                                         const recipe::Convolution& convolution) {
  class Program final : public recipe::ConvolutionProgram {
   public:
    Program(const Driver& driver, recipe::Convolution convolution)
        : driver_(driver), recipe_(std::move(convolution)), mender_(driver, recipe_.mending) {
      driver.load(std::array{&mender_.kernel});
    }
    [[nodiscard]] i64 workspace_bytes() const override { return recipe_.workspace_bytes; }
    [[nodiscard]] i64 table_bytes() const override { return mender_.table_bytes(); }
    void run(const math::Convolution& job, const recipe::Run& run) const override {
      driver_.clear(reinterpret_cast<gpu::u32*>(run.workspace), gpu::flag_words, run.stream);
      mender_.run(driver_, job, run);
      driver_.synchronize(run.stream);  // Its tables may be given back next.
    }

   private:
    const Driver& driver_;
    recipe::Convolution recipe_;
    MendLaunch mender_;
  };
  return std::make_unique<Program>(driver, convolution);
}

}  // namespace papilio::launch
