// Fourier transforms on a GPU: data on the device, medians of back-to-back runs, by turns with
// cuFFT and VkFFT. Lines come in batches of 2^25 points.
#include <fmt/core.h>

#include <algorithm>

#include "fft/cuda_peers.hpp"

namespace papilio::bench {
namespace {

constexpr int batch_points = 1 << 25;

/// Whether the row is a batch of smooth lines so short that every library runs at the speed of a copy.
bool is_at_copy_speed(const FftProblem& problem) {
  return problem.points() <= 4096 && next_fast_len(problem.points()) == problem.points();
}

std::vector<FftProblem> problems_of(const Options& options, bool single) {
  std::vector<FftProblem> problems;
  const auto add_lines = [&](FftProblem problem) {
    problem.batch = batch_points / problem.lengths[0];
    problems.push_back(problem);
  };
  if (options.sweep) {
    for (const FftProblem& problem : fft_sweep(single, {64, 1024, 4096, 1 << 14, 1 << 17}))
      add_lines(problem);
  } else {
    for (const int n : {17, 48, 256, 1000, 1024, 4096, 1 << 14, 1 << 16, 1 << 20, 1009})
      add_lines({single, {n}});
    for (const int n : {1024, 1 << 20}) add_lines({single, {n}, true});
    problems.insert(problems.end(), {{single, {1 << 24}},
                                     {single, {1 << 24}, true},
                                     {single, {4096, 4096}},
                                     {single, {256, 256, 256}},
                                     {single, {4096, 4096}, true}});
  }
  std::erase_if(problems, [&](const FftProblem& problem) { return !options.wants(problem.name()); });
  return problems;
}

/// Gives the ratio of cuFFT's time to ours.
double race(const Options& options, Table& table, const FftProblem& problem, const Device& gpu,
            const GpuClock& clock, const Floors& floors) {
  FftData data(problem, gpu, clock.stream());
  const FftPlan plan = problem.plan(gpu);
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
      {.name = problem.name(),
       .seconds = times[0].median,
       .peer = peers[0].name,
       .peer_seconds = times[1].median,
       .floor_seconds = floors.of(problem),
       .note = peers.size() > 1 ? fmt::format("VkFFT {:.2f}x", times[2].median / times[0].median) : ""});
  return times[1].median / times[0].median;
}

void run(const Options& options, Table& table) {
  const std::optional<Device> gpu = open_gpu();
  if (!gpu) return;
  const GpuClock clock;
  const Floors floors = floors_of(*gpu, clock);
  for (const bool single : {true, false}) {
    const std::vector<FftProblem> problems = problems_of(options, single);
    on_all_cores(problems.size(), [&](std::size_t index) { static_cast<void>(problems[index].plan(*gpu)); });
    std::vector<double> ratios;
    for (const FftProblem& problem : problems) {
      const double ratio = race(options, table, problem, *gpu, clock, floors);
      if (!options.sweep && !is_at_copy_speed(problem)) ratios.push_back(ratio);
    }
    table.add_mean(fmt::format("{} 1009 and from 2^14 on, cuFFT", single ? "f32" : "f64"), ratios);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
