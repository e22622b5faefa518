// NTTs, products and convolutions on the CPU: one thread, best of several runs, by turns with any peer.
#include <fmt/core.h>

#include "convolution_problem.hpp"
#include "exact.hpp"
#include "fftw_peer.hpp"
#include "flint_peer.hpp"
#include "floor.hpp"
#include "methods.hpp"
#include "ntt_problem.hpp"
#include "product_problem.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

using enum Type;

const std::vector<NttProblem> ntts{
    {.log_length = 16},
    {.log_length = 20},
    {.log_length = 24},
    {.log_length = 20, .lines = 16, .columns = true},
    {.log_length = 20, .lines = 16, .columns = true, .lde = true},
    {.field = "babybear", .log_length = 20},
    {.field = "babybear", .log_length = 20, .lines = 16, .columns = true},
    {.field = "babybear", .log_length = 20, .lines = 16, .columns = true, .lde = true},
    {.field = "babybear", .log_length = 18, .lines = 100, .columns = true, .lde = true},
    {.field = "50-bit", .log_length = 16, .negacyclic = true},
    {.field = "60-bit", .log_length = 16, .negacyclic = true},
    {.field = "50-bit", .log_length = 16, .negacyclic = true, .inverse = true},
    {.field = "60-bit", .log_length = 16, .negacyclic = true, .inverse = true},
    {.field = "bn254", .log_length = 20},
};

const std::vector<ProductProblem> products{
    {.modulus = "babybear", .log_length = 20},
    {.modulus = "60-bit modulus", .log_length = 20},
    {.modulus = "60-bit modulus", .log_length = 20, .short_length = 1000},
    {.modulus = "50-bit", .log_length = 12, .lines = 256, .negacyclic = true},
    {.modulus = "ML-DSA", .log_length = 8, .lines = 10000, .negacyclic = true},
};

const std::vector<ConvolutionProblem> convolutions{
    squares(float64, 2048, 127),  squares(float32, 2048, 127),   squares(float64, 2048, 15),
    squares(float32, 2048, 15),   lines(float64, 1 << 22, 1024), lines(float32, 1 << 22, 1024),
    cubes(float64, 128, 15),      cubes(float32, 128, 15),       squares(float64, 2048, 2048),
    squares(float32, 2048, 2048),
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

Result race_ntt(const Options& options, const NttProblem& problem) {
  return race(options, [&](const Device& device) { return ReadyNtt(problem, device); }, {}, 20);
}

void add_ntt(const Options& options, Table& table, const Floors& floors, const NttProblem& problem) {
  if (!options.wants(problem.name())) return;
  const double floor = floors.of(problem);
  const Result result = race_ntt(options, problem);
  table.add({.name = problem.name(), .seconds = result.ours, .floor_seconds = floor, .note = result.note});
}

void add_product(const Options& options, Table& table, const ProductProblem& problem) {
  if (!options.wants(problem.name())) return;
  const ProductData data(problem);
  const Peer peer = flint_product(data);
  const Result result =
      race(options, [&](const Device& device) { return ReadyProduct(data, device); }, peer.run, 20);
  table.add({.name = problem.name(),
             .seconds = result.ours,
             .peer = peer.name,
             .peer_seconds = result.peer,
             .note = peer.run ? result.note : "FLINT 3 is not installed " + result.note});
}

enum class Against { nothing, fftw };

void add_convolution(const Options& options, Table& table, const Floors& floors,
                     const ConvolutionProblem& problem, Against against) {
  if (!options.wants(problem.name())) return;
  ConvolutionData data(problem, Device());
  const Peer peer = against == Against::fftw ? fastest(fftw_convolutions(data), wall_clock) : Peer();
  if (peer.run) data.check(peer.name, peer.run);
  const Result result =
      race(options, [&](const Device& device) { return ReadyConvolution(data, device); }, peer.run, 20);
  table.add({.name = problem.name(),
             .seconds = result.ours,
             .peer = peer.name,
             .peer_seconds = result.peer,
             .floor_seconds = floors.of(data),
             .note = result.note});
}

void sweep(const Options& options, Table& table, const Floors& floors) {
  for (const NttProblem& problem : ntt_sweep(24, 1)) {
    if (!options.wants(problem.name())) continue;
    table.add_step(problem.series(), problem.name(), race_ntt(options, problem).ours, problem.work());
  }
  for (const Type type : {float64, float32}) {
    std::vector<ConvolutionProblem> problems = convolution_sweep(type, 2048, 128);
    for (const int side : {500, 512, 513, 1021, 1024, 1025}) problems.push_back(squares(type, side, side));
    for (const ConvolutionProblem& problem : problems)
      add_convolution(options, table, floors, problem, Against::fftw);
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
  for (const NttProblem& problem : ntts) add_ntt(options, table, floors, problem);
  for (const NttProblem& problem : ntt_widths(22)) add_ntt(options, table, floors, problem);
  for (const ProductProblem& problem : products) add_product(options, table, problem);
  for (const ConvolutionProblem& problem : convolutions)
    add_convolution(options, table, floors, problem, Against::fftw);
  for (const ConvolutionProblem& problem : convolution_variants(2048))
    add_convolution(options, table, floors, problem, Against::nothing);
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
