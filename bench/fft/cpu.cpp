// Fourier transforms on the CPU: one thread, best of several runs, by turns with FFTW and MKL.
#include <fftw3.h>
#include <fmt/core.h>

#include <cmath>
#include <complex>
#include <random>

#include "fft/cpu_peers.hpp"
#include "floor.hpp"

namespace papilio::bench {
namespace {

/// Rows that share a geometric mean.
struct Group {
  const char* name;
  std::vector<FftProblem> problems;
};

/// As many as have about 2^15 points, and so stay in L2.
FftProblem batch_of(const std::vector<int>& lengths, bool real = false) {
  FftProblem problem{false, lengths, real};
  problem.batch = static_cast<int>((1 << 15) / problem.points());
  return problem;
}

const std::vector<Group> groups{
    {"short",
     {{false, {64}},
      {false, {256}},
      {false, {1000}},
      {false, {1024}},
      {false, {4096}},
      {false, {4096}, true}}},
    {"prime", {{false, {1009}}}},
    {"long",
     {{false, {1 << 16}},
      {false, {1 << 20}},
      {false, {1 << 24}},
      {false, {1024, 1024}},
      {false, {128, 128, 128}},
      {false, {1024, 1024}, true}}},
    {"batched",
     {batch_of({17}), batch_of({48}), batch_of({131}), batch_of({8, 8}), batch_of({12, 20}),
      batch_of({30}, true), batch_of({45}, true), batch_of({225}, true)}},
};

/// Adds a row, and the ratios of FFTW and MKL to their lists.
void race(const Options& options, Table& table, const Floors& floors, const FftProblem& problem,
          std::vector<double>& fftw_ratios, std::vector<double>& mkl_ratios) {
  if (!options.wants(problem.name())) return;
  FftData data(problem, Device());
  const FftPlan plan = problem.plan(Device::cpu({.threads = 1}));
  if (options.describe) fmt::print("{}", plan.describe());
  std::vector<Peer> peers{fftw_fft(data)};
  if (const std::optional<Peer> mkl = mkl_fft(data)) peers.push_back(*mkl);
  std::vector<Work> contenders{data.ours(plan)};
  for (const Peer& peer : peers) {
    data.check(contenders[0], peer);
    contenders.push_back(peer.run);
  }

  const std::vector<Timing> times = by_turns(contenders, wall_clock, options.sweep ? 0.1 : 0.5, 40);
  std::string note;
  fftw_ratios.push_back(times[1].best / times[0].best);
  if (peers.size() > 1)
    note = fmt::format("MKL {:.2f}x  ", mkl_ratios.emplace_back(times[2].best / times[0].best));
  if (options.threads > 1) {
    const Work together = data.ours(problem.plan(Device::cpu({.threads = options.threads})));
    note += speed_up(together, options.threads, times[0].best);
  }
  table.add({.name = problem.name(),
             .seconds = times[0].best,
             .peer = peers[0].name,
             .peer_seconds = times[1].best,
             .floor_seconds = floors.of(problem),
             .note = note});
}

/// Our relative L2 error and FFTW's, in units of epsilon, against FFTW in long double.
template <class T>
void print_errors(int n) {
  const FftProblem problem{sizeof(T) == 4, {n}};
  FftData data(problem, Device());
  const std::array works{data.ours(problem.plan(Device())), fftw_fft(data).run};
  std::mt19937 engine(1);
  std::uniform_real_distribution<T> uniform(-1, 1);
  std::vector<std::complex<long double>> input(n);
  for (auto& value : input) value = {uniform(engine), uniform(engine)};
  std::vector<std::complex<long double>> exact = input;
  auto* const cells = reinterpret_cast<fftwl_complex*>(exact.data());
  auto* const plan = fftwl_plan_dft_1d(n, cells, cells, FFTW_FORWARD, FFTW_ESTIMATE);
  fftwl_execute(plan);
  fftwl_destroy_plan(plan);

  fmt::print("error of {:<18}", problem.name());
  for (const Work& work : works) {
    std::ranges::copy(input, static_cast<std::complex<T>*>(data.in.data()));
    work();
    long double error = 0;
    long double norm = 0;
    for (int k = 0; k < n; ++k) {
      error +=
          std::norm(std::complex<long double>(static_cast<std::complex<T>*>(data.out.data())[k]) - exact[k]);
      norm += std::norm(exact[k]);
    }
    fmt::print("  {} {:.2f}", &work == works.data() ? "Papilio" : "FFTW",
               static_cast<double>(std::sqrt(error / norm) / std::numeric_limits<T>::epsilon()));
  }
  fmt::print("\n");
}

void run(const Options& options, Table& table) {
  fmt::print("cpu: {}\n", devices()[0].description);
  const Floors floors = Floors::of_one_core();
  for (const bool single : {false, true}) {
    const char* const type = single ? "f32" : "f64";
    std::vector<double> mkl;
    if (options.sweep) {
      std::vector<double> fftw;
      for (const FftProblem& problem : fft_sweep(single, {64, 256, 1024, 4096, 1 << 14, 1 << 16}))
        race(options, table, floors, problem, fftw, mkl);
      continue;
    }
    for (const Group& group : groups) {
      std::vector<double> fftw;
      for (FftProblem problem : group.problems) {
        problem.single = single;
        race(options, table, floors, problem, fftw, mkl);
      }
      if (group.problems.size() > 1) table.add_mean(fmt::format("{} {} rows, FFTW", type, group.name), fftw);
    }
    table.add_mean(fmt::format("{} rows, MKL", type), mkl);
  }
  if (options.sweep || !options.wants("error")) return;
  for (const int n : {64, 1000, 1009, 1024, 1 << 16, 1 << 20}) {
    print_errors<double>(n);
    print_errors<float>(n);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
