// The H100's speed bars: data on the device, plans made ahead, medians of back-to-back runs between events.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "convolution_problem.hpp"
#include "cufft_peer.hpp"
#include "exact.hpp"
#include "gpu_clock.hpp"
#include "methods.hpp"
#include "ntt_problem.hpp"
#include "peer.hpp"
#include "product_problem.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

using enum Type;

/// A bar, and the best figure of a peer that is not built here. All are microseconds on an H100 80GB.
template <class Problem>
struct Bar {
  Problem problem;
  double most = 0;
  /// Null if there is none, or for a convolution if it is a cuFFT pipeline, timed in this run.
  const char* peer = nullptr;
  double peer_figure = 0;
};

const std::vector<Bar<NttProblem>> ntt_bars{
    {{.log_length = 24}, 320, "boojum", 535},
    {{.log_length = 24, .out_order = Order::natural}, 380, "sppark", 750},
    {{.log_length = 27}, 3300, "sppark", 5650},
    {{.log_length = 12, .lines = 4096}, 130, "sppark", 294},
    {{.log_length = 20, .lines = 64}, 950, "boojum", 1715},
    {{.log_length = 22, .lines = 16, .lde = true}, 3900, "boojum", 6900},
    {{.log_length = 22, .lines = 16, .columns = true, .lde = true}, 4400},
    {{.field = "babybear", .log_length = 24}, 155, "sppark", 221},
    {{.field = "babybear", .log_length = 20, .lines = 64}, 430, "sppark", 722},
    {{.field = "babybear", .log_length = 22, .lines = 16, .lde = true}, 1900, "sppark", 2990},
    {{.field = "60-bit", .log_length = 16, .lines = 256, .negacyclic = true}, 290, "Phantom", 341},
    {{.field = "60-bit list", .log_length = 16, .lines = 256, .negacyclic = true}, 340, "Phantom", 378},
    {{.field = "bn254", .log_length = 24}, 4200, "sppark", 4390},
    {{.field = "60-bit", .log_length = 16, .lines = 256, .negacyclic = true, .inverse = true}},
    {{.field = "60-bit list", .log_length = 16, .lines = 256, .negacyclic = true, .inverse = true}},
};

const std::vector<ProductProblem> products{{"babybear", 20}, {"60-bit modulus", 20}};

const std::vector<Bar<ConvolutionProblem>> convolution_bars{
    {squares(float32, 4096, 5), 90},
    {squares(float32, 4096, 31), 170},
    {squares(float32, 4096, 255), 450},
    {squares(float32, 4096, 4096), 1500, "VkFFT", 2135},
    {lines(float32, 1 << 24, 4096), 160},
    {cubes(float32, 256, 31), 750},
    {squares(float64, 4096, 4096), 3200, "VkFFT", 4435},
    {exact_squares("16-bit integers", 4096, 31), 440},
    {exact_squares("f32 Gaussian sigma 4", 4096, 31), 850},
    {exact_squares("f32 Gaussian sigma 2", 4096, 31), 1250},
};

constexpr double microsecond = 1e-6;
constexpr double most_seconds_from_a_cold_cache = 2;
constexpr double most_seconds_from_the_disk_cache = 0.02;

/// For each unit of an NTT's work, from the microseconds that the butterflies of 2^24 points take in the
/// registers of an H100. Zero for a field whose rate was not recorded.
double pace_of(const std::string& field) {
  const double time = field == "goldilocks" ? 189 : field == "babybear" ? 64 : field == "bn254" ? 3500 : 0;
  return time * microsecond / NttProblem{.log_length = 24}.work();
}

using Planner = std::function<void(const Device&)>;

/// The time of the first plan of a new process, or nothing if that fails. CUDA must not be in use yet.
std::optional<double> first_plan_seconds(const Planner& plan, const std::string& cache) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return std::nullopt;
  double seconds = 0;
  const pid_t child = fork();
  if (child == 0) {
    setenv("PAPILIO_CACHE_DIR", cache.c_str(), 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVRTC keeps a cache of its own.
    try {
      const Device gpu = Device::open("cuda");
      const Buffer<float> starts_the_context(gpu, {1});
      const auto start = std::chrono::steady_clock::now();
      plan(gpu);
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(write(ends[1], &seconds, sizeof seconds) == sizeof seconds ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &seconds, sizeof seconds) == sizeof seconds;
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  return answered ? std::optional(seconds) : std::nullopt;
}

/// A row with no time stands for a process that failed.
std::vector<Row> first_plan_rows(const Options& options) {
  const std::vector<std::pair<std::string, Planner>> planners{
      {"first plan, 2^24 NTT", [](const Device& gpu) { const NttPlan plan(gpu, Layout(uint64, {1 << 24})); }},
      {"first plan, f32 image",
       [](const Device& gpu) { static_cast<void>(squares(float32, 4096, 31).plan(gpu)); }},
  };
  std::vector<Row> rows;
  for (const auto& [name, plan] : planners) {
    if (options.sweep || options.methods || options.exact || !options.wants(name)) continue;
    std::string cache = std::filesystem::temp_directory_path() / "papilio-bench-XXXXXX";
    if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot make " + cache);
    rows.push_back({.name = name + ", cold cache",
                    .seconds = first_plan_seconds(plan, cache).value_or(0),
                    .most_seconds = most_seconds_from_a_cold_cache});
    rows.push_back({.name = name + ", disk cache",
                    .seconds = first_plan_seconds(plan, cache).value_or(0),
                    .most_seconds = most_seconds_from_the_disk_cache});
    std::filesystem::remove_all(cache);
  }
  return rows;
}

class Bench {
 public:
  Bench(const Options& options, Table& table, Device gpu)
      : options_(&options), table_(&table), gpu_(std::move(gpu)) {}

  /// Makes the plans first, all at once.
  template <class... Problems>
  void run(std::vector<Bar<Problems>>... tables) {
    (std::erase_if(tables, [&](const auto& bar) { return !options_->wants(bar.problem.name()); }), ...);
    std::vector<Work> planners;
    const auto add_planner = [&](const auto& bar) {
      planners.emplace_back([&bar, this] { static_cast<void>(bar.problem.plan(gpu_)); });
    };
    (std::ranges::for_each(tables, add_planner), ...);
    on_all_cores(planners.size(), [&](std::size_t index) { planners[index](); });
    (std::ranges::for_each(tables, [this](const auto& bar) { this->add(bar); }), ...);
  }

 private:
  [[nodiscard]] std::vector<Timing> race(const std::vector<Work>& contenders) const {
    return by_turns(contenders, std::cref(clock_), 0.2, 21);
  }

  template <class Problem>
  static Row row_of(const Bar<Problem>& bar, double seconds, double floor = 0) {
    return {.name = bar.problem.name(),
            .seconds = seconds,
            .peer = bar.peer == nullptr ? "" : fmt::format("{}, recorded", bar.peer),
            .peer_seconds = bar.peer_figure * microsecond,
            .most_seconds = bar.most * microsecond,
            .floor_seconds = floor};
  }

  void add(const Bar<NttProblem>& bar) {
    ReadyNtt ours(bar.problem, gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    const double seconds = race({[&] { ours.run(); }})[0].median;
    if (options_->sweep) {
      table_->add_step(bar.problem.series(), bar.problem.name(), seconds, bar.problem.work());
    } else {
      table_->add(row_of(bar, seconds, floors_.of(bar.problem, pace_of(bar.problem.field))));
    }
  }

  void add(const Bar<ProductProblem>& bar) {
    ReadyProduct ours(ProductData(bar.problem), gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    table_->add(row_of(bar, race({[&] { ours.run(); }})[0].median));
  }

  void add(const Bar<ConvolutionProblem>& bar) {
    ConvolutionData data(bar.problem, gpu_);
    ReadyConvolution ours(data, gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    const Work work = [&] { ours.run(); };
    if (bar.peer != nullptr || (bar.most == 0 && !options_->sweep)) {
      table_->add(row_of(bar, race({work})[0].median, floors_.of(data)));
      return;
    }
    // cuFFT has no exact result to give, so it takes float32 arrays of the same shapes.
    std::optional<ConvolutionData> floats;
    if (bar.problem.options.exact)
      floats.emplace(ConvolutionProblem{float32, bar.problem.a, bar.problem.b}, gpu_);
    ConvolutionData& peer_data = floats ? *floats : data;
    const Peer peer = fastest(cufft_tunings(peer_data), std::cref(clock_));
    peer_data.check(peer.name, peer.run, stream_);
    const std::vector<Timing> times = race({work, peer.run});
    Row row = row_of(bar, times[0].median, floors_.of(data));
    row.peer = peer.name;
    row.peer_seconds = times[1].median;
    if (floats) row.note = "the peer is inexact; ours by " + way_of(ours.run());
    if (options_->sweep) row.least_ratio = least_ratio_in_a_sweep;
    table_->add(row);
  }

  std::vector<Tuning> cufft_tunings(ConvolutionData& data) const {
    const auto size_of = [](ConvolutionProblem::Shape shape) {
      return CufftConvolution::Size{static_cast<int>(shape.planes), static_cast<int>(shape.rows),
                                    static_cast<int>(shape.columns)};
    };
    const CufftConvolution convolution{.a = static_cast<const float*>(data.a.data()),
                                       .b = static_cast<const float*>(data.b.data()),
                                       .out = static_cast<float*>(data.out.data()),
                                       .a_size = size_of(data.problem.a),
                                       .b_size = size_of(data.problem.b)};
    const int rank = data.problem.rank();
    const std::int64_t kernel = data.problem.b.columns;
    const int least = std::array{1024, 32, 16}.at(rank - 1);
    const std::int64_t largest =
        std::array<std::int64_t, 3>{std::max<std::int64_t>(16 * kernel, 4096),
                                    std::clamp<std::int64_t>(32 * kernel, 256, 2048), 128}
            .at(rank - 1);
    std::vector<Tuning> tunings;
    for (int side = least; side <= largest; side *= 2) {
      if (side < 2 * (kernel - 1)) continue;
      const CufftConvolution::Size tile{rank > 2 ? side : 1, rank > 1 ? side : 1, side};
      for (const int parts : {1, 4, 8}) {
        const std::string name =
            fmt::format("cuFFT {}{} in {} parts", side, rank == 1 ? "" : fmt::format("^{}", rank), parts);
        tunings.emplace_back(
            [=, this] { return Peer{name, plan_cufft_tiles(convolution, tile, parts, stream_)}; });
      }
    }
    if (rank == 3 || (rank == 2 && kernel > 100)) {
      const ConvolutionProblem::Shape full = data.problem.full();
      const CufftConvolution::Size padded =
          size_of({fast_length(full.planes), fast_length(full.rows), fast_length(full.columns)});
      tunings.emplace_back(
          [=, this] { return Peer{"cuFFT whole", plan_cufft_whole(convolution, padded, stream_)}; });
    }
    return tunings;
  }

  const Options* options_;
  Table* table_;
  Device gpu_;
  GpuClock clock_;
  cudaStream_t stream_ = clock_.stream();
  Floors floors_ = floors_of(gpu_, clock_);
};

template <class Problem>
std::vector<Bar<Problem>> without_bars(const std::vector<Problem>& problems) {
  std::vector<Bar<Problem>> bars;
  bars.reserve(problems.size());
  for (const Problem& problem : problems) bars.push_back({problem});
  return bars;
}

void run(const Options& options, Table& table) {
  const std::vector<Row> first_plans = first_plan_rows(options);
  const std::optional<Device> gpu = open_gpu();
  if (!gpu) return;

  if (options.exact) {
    const GpuClock clock;
    return sweep_kinds(options, table,
                       {.device = *gpu,
                        .stream = clock.stream(),
                        .clock = std::cref(clock),
                        .figure = &Timing::median,
                        .side = 4096});
  }
  if (options.methods) {
    const GpuClock clock;
    return sweep_methods(options, table,
                         {.device = *gpu,
                          .stream = clock.stream(),
                          .clock = std::cref(clock),
                          .figure = &Timing::median,
                          .side = 4096,
                          .cube_side = 256,
                          .most_terms = 3e10});
  }
  Bench bench(options, table, *gpu);
  if (options.sweep) {
    bench.run(without_bars(ntt_sweep(26, 1 << 24)), without_bars(convolution_sweep(float32, 4096, 256)));
  } else {
    bench.run(ntt_bars, without_bars(ntt_widths(24)), without_bars(products), convolution_bars,
              without_bars(convolution_variants(4096)));
  }
  for (const Row& row : first_plans) {
    if (row.seconds == 0) throw std::runtime_error("the process failed that was to time the " + row.name);
    table.add(row);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
