// The H100's bars for Fourier transforms: data on the device, medians of back-to-back runs, by turns with
// cuFFT and VkFFT. Lines come in batches of 2^25 points.
#include <fmt/core.h>

#include <algorithm>

#include "fft/cuda_peers.hpp"

namespace papilio::bench {
namespace {

constexpr int batch_points = 1 << 25;
// Of cuFFT's time to ours: where it runs at the speed of a copy; for each other row; and for their mean.
constexpr double least_at_copy_speed = 0.95;
constexpr double least_each = 0.9;
constexpr double least_mean = 1.15;

struct Bar {
  FftProblem problem;
  double least;
};

std::vector<Bar> bars_of(const Options& options, bool single) {
  std::vector<Bar> bars;
  const auto add_lines = [&](FftProblem problem, double least) {
    problem.batch = batch_points / problem.lengths[0];
    bars.push_back({problem, least});
  };
  if (options.sweep) {
    for (const FftProblem& problem : fft_sweep(single, {64, 1024, 4096, 1 << 14, 1 << 17}))
      add_lines(problem, least_ratio_in_a_sweep);
  } else {
    for (const int n : {256, 1000, 1024, 4096}) add_lines({single, {n}}, least_at_copy_speed);
    for (const int n : {1 << 14, 1 << 16, 1 << 20, 1009}) add_lines({single, {n}}, least_each);
    bars.insert(bars.end(), {{{single, {1 << 24}}, least_each},
                             {{single, {4096, 4096}}, least_each},
                             {{single, {256, 256, 256}}, least_each},
                             {{single, {4096, 4096}, true}, least_each}});
  }
  std::erase_if(bars, [&](const Bar& bar) { return !options.wants(bar.problem.name()); });
  return bars;
}

/// Gives the ratio of cuFFT's time to ours.
double race(const Options& options, Table& table, const Bar& bar, const Device& gpu, const GpuClock& clock,
            const Floors& floors) {
  FftData data(bar.problem, gpu, clock.stream());
  const FftPlan plan = bar.problem.plan(gpu);
  if (options.describe) fmt::print("{}", plan.describe());
  std::vector<Peer> peers{cufft_fft(data, clock.stream())};
  if (const std::optional<Peer> other = options.sweep ? std::nullopt : vkfft_fft(data, clock.stream()))
    peers.push_back(*other);
  std::vector<Work> contenders{data.ours(plan)};
  for (const Peer& peer : peers) {
    data.check(contenders[0], peer);
    contenders.push_back(peer.run);
  }
  const std::vector<Timing> times = by_turns(contenders, std::cref(clock), 0.1, 21);
  table.add(
      {.name = bar.problem.name(),
       .seconds = times[0].median,
       .peer = peers[0].name,
       .peer_seconds = times[1].median,
       .least_ratio = bar.least,
       .floor_seconds = floors.of(bar.problem),
       .note = peers.size() > 1 ? fmt::format("VkFFT {:.2f}x", times[2].median / times[0].median) : ""});
  return times[1].median / times[0].median;
}

void run(const Options& options, Table& table) {
  const std::optional<Device> gpu = open_gpu();
  if (!gpu) return;
  const GpuClock clock;
  const Floors floors = floors_of(*gpu, clock);
  for (const bool single : {true, false}) {
    const std::vector<Bar> bars = bars_of(options, single);
    on_all_cores(bars.size(), [&](std::size_t index) { static_cast<void>(bars[index].problem.plan(*gpu)); });
    std::vector<double> ratios;
    for (const Bar& bar : bars) {
      const double ratio = race(options, table, bar, *gpu, clock, floors);
      if (bar.least == least_each) ratios.push_back(ratio);
    }
    table.add_mean(fmt::format("{} rows from 2^14 on, cuFFT", single ? "f32" : "f64"), ratios, least_mean);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
