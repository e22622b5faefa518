// NTTs, products and convolutions on a GPU: data on the device, plans made ahead, medians of back-to-back
// runs between events.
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

const std::vector<NttProblem> ntts{
    {.log_length = 24},
    {.log_length = 24, .out_order = Order::natural},
    {.log_length = 27},
    {.log_length = 12, .lines = 4096},
    {.log_length = 20, .lines = 64},
    {.log_length = 22, .lines = 16, .lde = true},
    {.log_length = 22, .lines = 16, .columns = true, .lde = true},
    {.field = "babybear", .log_length = 24},
    {.field = "babybear", .log_length = 20, .lines = 64},
    {.field = "babybear", .log_length = 22, .lines = 16, .lde = true},
    {.field = "babybear", .log_length = 20, .lines = 128, .columns = true, .lde = true},
    {.field = "babybear", .log_length = 20, .lines = 100, .columns = true, .lde = true},
    {.field = "60-bit", .log_length = 16, .lines = 256, .negacyclic = true},
    {.field = "60-bit list", .log_length = 16, .lines = 256, .negacyclic = true},
    {.field = "bn254", .log_length = 24},
    {.field = "60-bit", .log_length = 16, .lines = 256, .negacyclic = true, .inverse = true},
    {.field = "60-bit list", .log_length = 16, .lines = 256, .negacyclic = true, .inverse = true},
};

const std::vector<ProductProblem> products{
    {.modulus = "babybear", .log_length = 20},
    {.modulus = "60-bit modulus", .log_length = 20},
    {.modulus = "60-bit modulus", .log_length = 24, .short_length = 1000},
    {.modulus = "50-bit", .log_length = 12, .lines = 4096, .negacyclic = true},
    {.modulus = "ML-DSA", .log_length = 8, .lines = 100000, .negacyclic = true},
};

/// A convolution that is timed by turns with the best cuFFT pipeline, which works in float32.
struct AgainstCufft : ConvolutionProblem {};

const std::vector<AgainstCufft> compared_convolutions{
    {squares(float32, 4096, 5)},
    {squares(float32, 4096, 31)},
    {squares(float32, 4096, 255)},
    {lines(float32, 1 << 24, 4096)},
    {cubes(float32, 256, 31)},
    {exact_squares("16-bit integers", 4096, 31)},
    {exact_squares("f32 Gaussian sigma 4", 4096, 31)},
    {exact_squares("f32 Gaussian sigma 2", 4096, 31)},
};

const std::vector<ConvolutionProblem> large_convolutions{squares(float32, 4096, 4096),
                                                         squares(float64, 4096, 4096)};

constexpr double microsecond = 1e-6;

/// For each unit of an NTT's work, from the microseconds that the butterflies of 2^24 points take in the
/// registers of an H100. Zero for a field whose rate is not known.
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
    rows.push_back({.name = name + ", cold cache", .seconds = first_plan_seconds(plan, cache).value_or(0)});
    rows.push_back({.name = name + ", disk cache", .seconds = first_plan_seconds(plan, cache).value_or(0)});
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
  void run(std::vector<Problems>... tables) {
    (std::erase_if(tables, [&](const auto& problem) { return !options_->wants(problem.name()); }), ...);
    std::vector<Work> planners;
    const auto add_planner = [&](const auto& problem) {
      planners.emplace_back([&problem, this] { static_cast<void>(problem.plan(gpu_)); });
    };
    (std::ranges::for_each(tables, add_planner), ...);
    on_all_cores(planners.size(), [&](std::size_t index) { planners[index](); });
    (std::ranges::for_each(tables, [this](const auto& problem) { this->add(problem); }), ...);
  }

 private:
  [[nodiscard]] std::vector<Timing> race(const std::vector<Work>& contenders) const {
    return by_turns(contenders, std::cref(clock_), 0.2, 21);
  }

  void add(const NttProblem& problem) {
    ReadyNtt ours(problem, gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    const double seconds = race({[&] { ours.run(); }})[0].median;
    if (options_->sweep) {
      table_->add_step(problem.series(), problem.name(), seconds, problem.work());
    } else {
      table_->add({.name = problem.name(),
                   .seconds = seconds,
                   .floor_seconds = floors_.of(problem, pace_of(problem.field))});
    }
  }

  void add(const ProductProblem& problem) {
    ReadyProduct ours(ProductData(problem), gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    table_->add({.name = problem.name(), .seconds = race({[&] { ours.run(); }})[0].median});
  }

  void add(const ConvolutionProblem& problem) {
    ConvolutionData data(problem, gpu_);
    ReadyConvolution ours(data, gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    table_->add({.name = problem.name(),
                 .seconds = race({[&] { ours.run(); }})[0].median,
                 .floor_seconds = floors_.of(data)});
  }

  void add(const AgainstCufft& problem) {
    ConvolutionData data(problem, gpu_);
    ReadyConvolution ours(data, gpu_, stream_);
    if (options_->describe) fmt::print("{}\n", ours.describe());
    // cuFFT has no exact result to give, so it takes float32 arrays of the same shapes.
    std::optional<ConvolutionData> floats;
    if (problem.options.exact) floats.emplace(ConvolutionProblem{float32, problem.a, problem.b}, gpu_);
    ConvolutionData& peer_data = floats ? *floats : data;
    const Peer peer = fastest(cufft_tunings(peer_data), std::cref(clock_));
    peer_data.check(peer.name, peer.run, stream_);
    const std::vector<Timing> times = race({[&] { ours.run(); }, peer.run});
    table_->add({.name = problem.name(),
                 .seconds = times[0].median,
                 .peer = peer.name,
                 .peer_seconds = times[1].median,
                 .floor_seconds = floors_.of(data),
                 .note = floats ? "the peer is inexact; ours by " + way_of(ours.run()) : ""});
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
    std::vector<AgainstCufft> convolutions;
    for (const ConvolutionProblem& problem : convolution_sweep(float32, 4096, 256))
      convolutions.push_back({problem});
    bench.run(ntt_sweep(26, 1 << 24), convolutions);
  } else {
    bench.run(ntts, ntt_widths(24), products, compared_convolutions, large_convolutions,
              convolution_variants(4096));
  }
  for (const Row& row : first_plans) {
    if (row.seconds == 0) throw std::runtime_error("the process failed that was to time the " + row.name);
    table.add(row);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) { return papilio::bench::run_program(argc, argv, papilio::bench::run); }
