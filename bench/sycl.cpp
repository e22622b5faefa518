// The same work through SYCL and through CUDA, by turns, with the data on the device and the plans made
// ahead.
#include <fmt/core.h>

#include <chrono>

#include "convolution_problem.hpp"
#include "fft/problem.hpp"
#include "ntt_problem.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

using enum Type;

const std::vector<NttProblem> ntts{
    {.log_length = 24},
    {.log_length = 12, .lines = 4096},
    {.field = "babybear", .log_length = 24},
    {.field = "babybear", .log_length = 20, .lines = 64, .columns = true, .lde = true},
    {.field = "60-bit list", .log_length = 16, .lines = 256, .negacyclic = true},
    {.field = "bn254", .log_length = 22},
};

const std::vector<FftProblem> ffts{
    {.single = true, .lengths = {4096, 4096}},
    {.single = true, .lengths = {1080, 1920}, .real = true, .batch = 8},
    {.single = false, .lengths = {1 << 22}},
    {.single = true, .lengths = {1009}, .batch = 8192},
};

const std::vector<ConvolutionProblem> convolutions{
    squares(float32, 4096, 3),
    squares(float32, 4096, 31),
    squares(float64, 4096, 31),
    lines(float32, 1 << 24, 4096),
    cubes(float32, 256, 15),
    exact_squares("16-bit integers", 2048, 31),
    exact_squares("f32 Gaussian sigma 4", 2048, 31),
};

/// Our work on one device. It keeps its arrays and its plan alive.
using MakeWork = std::function<Work(const Device&)>;

class Race {
 public:
  Race(const Options& options, Table& table) : options_(options), table_(table) {}

  void add(const std::string& name, const MakeWork& make) {
    if (!options_.wants(name)) return;
    const Clock clock = [&](const Work& work, int calls) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < calls; ++call) work();
      sycl_.synchronize();
      cuda_.synchronize();
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const std::vector<Timing> times = by_turns({make(sycl_), make(cuda_)}, clock, 0.3, 15);
    table_.add({.name = name, .seconds = times[0].median, .peer = "CUDA", .peer_seconds = times[1].median});
    ratios_.push_back(times[1].median / times[0].median);
  }
  void finish() { table_.add_mean("all rows", ratios_); }

 private:
  const Options& options_;
  Table& table_;
  Device sycl_ = Device::open("sycl");
  Device cuda_ = Device::open("cuda");
  std::vector<double> ratios_;
};

bool has_both_devices() {
  int found = 0;
  for (const DeviceStatus& status : devices()) {
    if (status.name == "cpu") continue;
    fmt::print("{}: {}\n", status.name, status.description);
    found += status.name == "cuda:0" || status.name == "sycl:0" ? 1 : 0;
  }
  return found == 2;
}

void run_all(const Options& options, Table& table) {
  if (!has_both_devices()) return;
  Race race(options, table);
  for (const NttProblem& problem : ntts) {
    race.add(problem.name(), [&](const Device& device) -> Work {
      return [ready = std::make_shared<ReadyNtt>(problem, device)] { ready->run(); };
    });
  }
  for (const FftProblem& problem : ffts) {
    race.add(problem.name(), [&](const Device& device) -> Work {
      const auto data = std::make_shared<FftData>(problem, device);
      const Work work = data->ours(problem.plan(device));
      FftData host(problem, Device());
      data->check(work, {"the CPU", [&] {
                           copy(data->in, host.in);
                           problem.plan(Device()).forward(host.in, host.out);
                           copy(host.out, data->out);
                         }});
      return [data, work] { work(); };
    });
  }
  for (const ConvolutionProblem& problem : convolutions) {
    race.add(problem.name(), [&](const Device& device) -> Work {
      const auto data = std::make_shared<ConvolutionData>(problem, device);
      return [data, ready = std::make_shared<ReadyConvolution>(*data, device)] { ready->run(); };
    });
  }
  race.finish();
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run_all); }
