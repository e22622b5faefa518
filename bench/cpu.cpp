// The CPU's speed bars: one thread, best of several runs, by turns with the peer.
#include <fmt/core.h>

#include <algorithm>

#include "convolution_problem.hpp"
#include "exact.hpp"
#include "fftw_peer.hpp"
#include "floor.hpp"
#include "methods.hpp"
#include "ntl_peer.hpp"
#include "ntt_problem.hpp"
#include "product_problem.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

using enum Type;

struct NttBar {
  NttProblem problem;
  /// Null for a row with no bar.
  const char* peer = nullptr;
  /// On the reference machine, an AMD Zen 5 with AVX-512.
  double peer_seconds = 0;
  double least_ratio = 0;
};

const std::vector<NttBar> ntt_bars{
    {{.log_length = 16}, "Plonky3", 0.69e-3, 2},
    {{.log_length = 20}, "Plonky3", 15.2e-3, 2.5},
    {{.log_length = 24}, "Plonky3", 470e-3, 2.5},
    {{.log_length = 20, .lines = 16, .columns = true}, "Plonky3", 150e-3, 1.4},
    {{.log_length = 20, .lines = 16, .columns = true, .lde = true}, "Plonky3", 354e-3, 1.4},
    {{.field = "babybear", .log_length = 20}, "Plonky3", 5.1e-3, 2},
    {{.field = "babybear", .log_length = 20, .lines = 16, .columns = true}, "Plonky3", 87e-3, 2},
    {{.field = "50-bit", .log_length = 16, .negacyclic = true}, "HEXL", 82e-6, 0.9},
    {{.field = "60-bit", .log_length = 16, .negacyclic = true}, "HEXL", 134e-6, 0.9},
    {{.field = "50-bit", .log_length = 16, .negacyclic = true, .inverse = true}},
    {{.field = "60-bit", .log_length = 16, .negacyclic = true, .inverse = true}},
    {{.field = "bn254", .log_length = 20}},
};

const std::vector<ProductProblem> products{{"babybear", 20}, {"60-bit modulus", 20}};
constexpr double least_ratio_to_ntl = 4;

/// The yardstick's time on the reference machine, and the most that a slower one may add to a peer's figure.
constexpr double reference_yardstick_seconds = 1.17e-6;
constexpr double greatest_scale = 1.2;

struct ConvolutionBar {
  ConvolutionProblem problem;
  /// Zero for a row with no peer.
  double least_ratio = 0;
};

const std::vector<ConvolutionBar> convolution_bars{
    {squares(float64, 2048, 127), 1.5},   {squares(float32, 2048, 127), 1.5},
    {squares(float64, 2048, 15), 1.5},    {squares(float32, 2048, 15), 1.5},
    {lines(float64, 1 << 22, 1024), 1.5}, {lines(float32, 1 << 22, 1024), 1.5},
    {cubes(float64, 128, 15), 1.5},       {cubes(float32, 128, 15), 1.5},
    {squares(float64, 2048, 2048), 1.5},  {squares(float32, 2048, 2048), 1.5},
};

struct Result {
  double ours;
  double peer;
  std::string note;
};

/// `make(device)` gives our side, checked and ready to run. `peer` may be empty.
template <class Make>
Result race(const Options& options, Make make, const Work& peer, int most_rounds) {
  auto alone = make(Device::cpu({.threads = 1}));
  if (options.describe) fmt::print("{}\n", alone.describe());
  std::vector<Work> contenders{[&] { alone.run(); }};
  if (peer) contenders.push_back(peer);
  const std::vector<Timing> times = by_turns(contenders, wall_clock, options.sweep ? 0.1 : 1, most_rounds);
  Result result{.ours = times[0].best, .peer = peer ? times[1].best : 0, .note = ""};
  if (options.threads > 1) {
    auto together = make(Device::cpu({.threads = options.threads}));
    result.note = speed_up([&] { together.run(); }, options.threads, result.ours);
  }
  return result;
}

Result race_ntt(const Options& options, const NttProblem& problem, const Work& yardstick) {
  return race(options, [&](const Device& device) { return ReadyNtt(problem, device); }, yardstick, 20);
}

void add_ntt(const Options& options, Table& table, const Floors& floors, const NttBar& bar) {
  if (!options.wants(bar.problem.name())) return;
  const double floor = floors.of(bar.problem);
  if (bar.peer == nullptr) {
    const Result result = race_ntt(options, bar.problem, {});
    return table.add(
        {.name = bar.problem.name(), .seconds = result.ours, .floor_seconds = floor, .note = result.note});
  }
  const Work yardstick = fftw_yardstick();
  const Result result = race_ntt(options, bar.problem, yardstick);
  // A long transform has fewer than 20 turns.
  const double best = std::min(result.peer, by_turns({yardstick}, wall_clock, 1, 20)[0].best);
  const double scale = std::min(best / reference_yardstick_seconds, greatest_scale);
  table.add({.name = bar.problem.name(),
             .seconds = result.ours,
             .peer = fmt::format("{}, scaled by {:.2f}", bar.peer, scale),
             .peer_seconds = scale * bar.peer_seconds,
             .least_ratio = bar.least_ratio,
             .floor_seconds = floor,
             .note = result.note});
}

void add_product(const Options& options, Table& table, const ProductProblem& problem) {
  if (!options.wants(problem.name())) return;
  const ProductData data(problem);
  const Peer peer = ntl_product(data);
  const Result result =
      race(options, [&](const Device& device) { return ReadyProduct(data, device); }, peer.run, 20);
  table.add({.name = problem.name(),
             .seconds = result.ours,
             .peer = peer.name,
             .peer_seconds = result.peer,
             .least_ratio = peer.run ? least_ratio_to_ntl : 0,
             .note = peer.run ? result.note : "no bar without NTL " + result.note});
}

void add_convolution(const Options& options, Table& table, const Floors& floors, const ConvolutionBar& bar) {
  if (!options.wants(bar.problem.name())) return;
  ConvolutionData data(bar.problem, Device());
  const Peer peer = bar.least_ratio > 0 ? fastest(fftw_convolutions(data), wall_clock) : Peer();
  if (peer.run) data.check(peer.name, peer.run);
  const Result result =
      race(options, [&](const Device& device) { return ReadyConvolution(data, device); }, peer.run, 20);
  table.add({.name = bar.problem.name(),
             .seconds = result.ours,
             .peer = peer.name,
             .peer_seconds = result.peer,
             .least_ratio = bar.least_ratio,
             .floor_seconds = floors.of(data),
             .note = result.note});
}

void sweep(const Options& options, Table& table, const Floors& floors) {
  for (const NttProblem& problem : ntt_sweep(24, 1)) {
    if (!options.wants(problem.name())) continue;
    table.add_step(problem.series(), problem.name(), race_ntt(options, problem, {}).ours, problem.work());
  }
  for (const Type type : {float64, float32}) {
    std::vector<ConvolutionProblem> problems = convolution_sweep(type, 2048, 128);
    for (const int side : {500, 512, 513, 1021, 1024, 1025}) problems.push_back(squares(type, side, side));
    for (const ConvolutionProblem& problem : problems)
      add_convolution(options, table, floors, {problem, least_ratio_in_a_sweep});
  }
}

void run(const Options& options, Table& table) {
  for (const DeviceStatus& status : devices()) {
    if (status.name == "cpu") fmt::print("cpu: {}\n", status.description);
  }
  if (options.exact) {
    return sweep_kinds(options, table,
                       {.device = Device::cpu({.threads = options.threads}),
                        .clock = wall_clock,
                        .figure = &Timing::best,
                        .side = 1024});
  }
  if (options.methods) {
    return sweep_methods(options, table,
                         {.device = Device::cpu({.threads = options.threads}),
                          .clock = wall_clock,
                          .figure = &Timing::best,
                          .side = 2048,
                          .cube_side = 128,
                          .most_terms = 2e9});
  }
  const Floors floors = Floors::of_one_core();
  if (options.sweep) return sweep(options, table, floors);
  for (const NttBar& bar : ntt_bars) add_ntt(options, table, floors, bar);
  for (const NttProblem& problem : ntt_widths(22)) add_ntt(options, table, floors, {problem});
  for (const ProductProblem& problem : products) add_product(options, table, problem);
  for (const ConvolutionBar& bar : convolution_bars) add_convolution(options, table, floors, bar);
  for (const ConvolutionProblem& problem : convolution_variants(2048))
    add_convolution(options, table, floors, {problem});
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
