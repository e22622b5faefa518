// Fits the constants of the cost models in runtime/rates.hpp to times that are measured on this machine.
//
//     bench_rates [DEVICE [SEED]]
//
// It times random problems, and asks the planners what they expected and how that depends on each rate. Other
// rates lead to other recipes, so after pasting the result into the table, run it again with another seed.
// The machine should be idle. A rate keeps its value if it is 0 or if no problem reaches it, as with exact
// cells that are summed one by one. `repair_rates` and `task_time` are not fitted.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <random>

#include "base/bytes.hpp"
#include "common.hpp"
#include "convolve/planner.hpp"
#include "fft/planner.hpp"
#include "runtime/access.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

enum class Model { direct, overlap_save, exact, fft };
constexpr std::array model_names{"direct sums", "overlap-save", "exact", "FFT"};
constexpr int problems_for_a_model = 80;
/// One problem in this many is held out of the fit, to judge it.
constexpr int held_out_period = 4;
/// A convolution that is expected to take more nanoseconds is drawn again.
constexpr double max_time = 20e6;
/// Changing a rate by some factor costs the fit this share of what missing one time by that factor does.
constexpr double ridge = 0.1;

struct Rate {
  std::string_view name;
  double* value;
};

// clang-format off
#define RATE(name) Rate{#name, &table.name}
#define EXACT_RATES                                                                                         \
  RATE(exact.stats), RATE(exact.fourier_level), RATE(exact.prime_level), RATE(exact.prime_rest),            \
  RATE(exact.trip), RATE(exact.rounding), RATE(exact.prime_pair), RATE(exact.listing),                      \
  RATE(exact.exact_chain_term), RATE(exact.chain_term), RATE(exact.double_double_term), RATE(exact.cell),   \
  RATE(exact.cell_row), RATE(exact.cell_chain_term), RATE(exact.cell_double_double_term),                   \
  RATE(exact.cell_kulisch_term), RATE(exact.tile), RATE(exact.run)

std::vector<Rate> rates_of(CpuRates& table) {
  const std::array rates{
      RATE(direct.packet_term), RATE(direct.wide_packet_term), RATE(direct.copied_byte),
      RATE(direct.copied_row), RATE(direct.tap), RATE(direct.piece), RATE(direct.strided_factor),
      RATE(overlap_save.radix_2), RATE(overlap_save.radix_3), RATE(overlap_save.radix_4),
      RATE(overlap_save.radix_5), RATE(overlap_save.radix_8), RATE(overlap_save.leaf),
      RATE(overlap_save.product), RATE(overlap_save.narrow_factor), RATE(overlap_save.beyond_l1),
      RATE(overlap_save.beyond_l2), RATE(overlap_save.beyond_l3), RATE(overlap_save.crowded_l2),
      RATE(overlap_save.array_byte), RATE(overlap_save.row), RATE(overlap_save.tile),
      RATE(overlap_save.exact_tile), RATE(overlap_save.strided_factor),
      RATE(guard.run), RATE(guard.packet_term), RATE(guard.marked_word), RATE(guard.box),
      RATE(guard.doubles_factor), RATE(guard.exact_factor), RATE(interpolation.byte), RATE(interpolation.row),
      RATE(fft.access), RATE(fft.shuffle), RATE(fft.spill), RATE(fft.looped_radix_factor), RATE(fft.gather),
      RATE(fft.beyond_l1), RATE(fft.beyond_l2), RATE(fft.call),
      EXACT_RATES};
  static_assert(sizeof(rates) / sizeof(Rate) == sizeof(table) / sizeof(double), "list every rate");
  return {rates.begin(), rates.end()};
}

std::vector<Rate> rates_of(GpuRates& table) {
  const std::array rates{
      RATE(launch),
      RATE(direct.thread_row), RATE(direct.thread_term), RATE(direct.exact_thread_term),
      RATE(direct.stencil_byte), RATE(direct.stencil_term), RATE(direct.stencil_load),
      RATE(direct.strided_factor),
      RATE(overlap_save.step), RATE(overlap_save.trip), RATE(overlap_save.lone_block),
      RATE(overlap_save.passes_factor), RATE(overlap_save.strided_factor),
      RATE(guard.doubles_taps), RATE(guard.stencil_taps), RATE(guard.stencil_cells), RATE(guard.repair_terms),
      RATE(guard.doubles_terms), RATE(guard.launch_runs), RATE(guard.tap_runs),
      RATE(fft.half_line), RATE(fft.sector), RATE(fft.lone_block), RATE(fft.step), RATE(fft.operation),
      EXACT_RATES};
  static_assert(sizeof(rates) / sizeof(Rate) == sizeof(table) / sizeof(double), "list every rate");
  return {rates.begin(), rates.end()};
}
// clang-format on

struct Sample {
  Model model;
  /// Nanoseconds. An FFT's expected time is in its model's own unit, until the fit scales it.
  double measured;
  double expected;
  /// d log(expected) / d log(rate) for each rate: the share of the expected time that the rate accounts for.
  std::vector<double> shares{};
};

/// Draws problems and times them. Its planners read its own copies of the tables.
class Sampler {
 public:
  Sampler(const Device& device, u64 seed) : device_(device), random_(seed) {
    machine_.own_cpu_rates = &cpu_rates_;
    machine_.own_gpu_rates = &gpu_rates_;
  }

  std::vector<Rate> rates() { return device_.is_cpu() ? rates_of(cpu_rates_) : rates_of(gpu_rates_); }

  Sample draw(Model model) {
    std::optional<Sample> sample;
    while (!sample) sample = model == Model::fft ? draw_fft() : draw_convolution(model);
    return *std::move(sample);
  }

 private:
  /// A number whose logarithm is uniform.
  i64 size_between(double low, double high) {
    return std::llround(low * std::pow(high / low, std::uniform_real_distribution()(random_)));
  }
  bool one_in(int count) { return random_() % count == 0; }

  template <class T>
  Buffer<void> random_array(Type type, const Extents& shape) {
    Buffer<void> array(device_, type, shape);
    std::vector<T> values(bytes_of(array.layout()) / sizeof(T));
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (T& value : values) value = std::is_integral_v<T> ? T(random_()) : T(uniform(random_));
    copy(View<const void>(values.data(), array.layout()), array);
    return array;
  }
  Buffer<void> random_array(const Layout& layout) {
    const Type type = layout.type();
    return math::is_integer(type)                 ? random_array<std::uint8_t>(type, layout.shape())
           : math::part_of(type) == Type::float32 ? random_array<float>(type, layout.shape())
                                                  : random_array<double>(type, layout.shape());
  }

  /// Times `run(out, options)`, and differentiates `expect()` by each rate. A step this small leaves the
  /// recipe as it is, unless the planner was at a tie. Then the expectation jumps, and there is no sample.
  std::optional<Sample> measure(Model model, const auto& plan, const auto& expect, const auto& run) {
    constexpr double step = 1e-6;
    constexpr double max_share = 4;
    Sample sample{model, 0, expect()};
    for (const Rate& rate : rates()) {
      const double old = std::exchange(*rate.value, *rate.value * (1 + step));
      const double share = std::log(expect() / sample.expected) / step;
      *rate.value = old;
      if (std::abs(share) > max_share) return {};
      sample.shares.push_back(std::max(share, 0.0));
    }
    Buffer<void> out(device_, plan.result_layout().type(), plan.result_layout().shape());
    Buffer<std::uint8_t> workspace(device_, {static_cast<i64>(plan.workspace_bytes())});
    const View<void> view = out;
    const RunOptions options{.workspace = span_of(workspace)};
    const Clock clock = [&](const Work& work, int calls) {
      const auto all = [&] {
        for (int call = 0; call < calls; ++call) work();
        device_.synchronize();
      };
      return wall_clock(all, 1);
    };
    sample.measured = 1e9 * by_turns({[&] { run(view, options); }}, clock, 0.03, 9)[0].best;
    return sample;
  }

  std::optional<Sample> draw_convolution(Model model) {
    constexpr std::array types{Type::float32, Type::float64, Type::int16, Type::uint8};
    const Type type = types[random_() % (model == Model::exact ? 4 : 2)];
    const int rank = 1 + static_cast<int>(random_() % 3);
    const double side = std::pow(device_.is_cpu() ? 0x1p21 : 0x1p25, 1.0 / rank);
    Extents signal;
    Extents filter;
    for (int axis = 0; axis < rank; ++axis) {
      signal.push_back(size_between(std::sqrt(side), side));
      filter.push_back(axis > 0 && one_in(5) ? 1 : size_between(2, static_cast<double>(signal[axis]) / 2));
    }
    // Exact tiles take a transform in doubles only where no method is forced, so they draw from all three.
    const ConvolutionMethod method = model == Model::exact    ? static_cast<ConvolutionMethod>(random_() % 3)
                                     : model == Model::direct ? ConvolutionMethod::direct
                                                              : ConvolutionMethod::transform;
    const convolve_planner::ConvolutionProblem problem(
        {type, signal}, {type, filter},
        {.mode = Mode::same, .exact = model == Model::exact, .method = method});
    const auto expect = [&] { return convolve_planner::plan(problem, false, machine_).time; };
    if (expect() > max_time) return {};
    const ConvolutionPlan plan(device_, problem.a, problem.b, problem.options);
    const Buffer<void> a = random_array(problem.a);
    const Buffer<void> b = random_array(problem.b);
    return measure(model, plan, expect, [&](const auto&... rest) { plan.run(a, b, rest...); });
  }

  /// A batch of rows or of columns. A GPU's model leaves out the launches, so its batches are large.
  std::optional<Sample> draw_fft() {
    const i64 points = device_.is_cpu() ? size_between(0x1p10, 0x1p20) : size_between(0x1p22, 0x1p24);
    const i64 least = size_between(8, static_cast<double>(points));
    const i64 length = one_in(5) ? least : next_fast_len(least);
    const i64 lines = divide_up(points, length);
    const bool in_columns = one_in(3);
    const Layout layout(one_in(2) ? Type::complex64 : Type::complex128,
                        in_columns ? Extents{length, lines} : Extents{lines, length});
    const FftOptions options{.axes = {in_columns ? 0 : 1}, .directions = Directions::forward};
    // A trip through a GPU's memory takes a time in proportion to its bytes.
    const i64 weight = device_.is_cpu() ? 1 : bytes_of(layout.type());
    const auto expect = [&] {
      const recipe::Fft fft = fft_planner::plan(layout, {layout, options}, machine_);
      double cost = 0;
      for (const recipe::FftStage& stage : fft.stages)
        cost += stage.cost * static_cast<double>(stage.lines() * stage.length * weight);
      return cost;
    };
    const FftPlan plan(device_, layout, options);
    const Buffer<void> in = random_array(layout);
    return measure(Model::fft, plan, expect, [&](const auto&... rest) { plan.forward(in, rest...); });
  }

  Device device_;
  std::mt19937_64 random_;
  Machine machine_ = detail::Access::backend(device_).machine();
  CpuRates cpu_rates_ = machine_.cpu_rates();
  GpuRates gpu_rates_ = machine_.gpu_rates();
};

/// A factor for each rate, and the nanoseconds in a unit of the FFT's model.
struct Fit {
  std::vector<double> factors;
  double fft_scale = 1;

  /// log(predicted / measured). With shares s_r and factors f_r, a model that is linear in its rates predicts
  /// expected (1 + sum of s_r (f_r - 1)). Where rates multiply each other, the shares sum to some S above 1.
  /// Then (1 + sum of s_r (f_r - 1) / S)^S has the same derivatives, and stays positive.
  [[nodiscard]] double error(const Sample& sample) const {
    const double sum = std::reduce(sample.shares.begin(), sample.shares.end());
    const double change = std::inner_product(factors.begin(), factors.end(), sample.shares.begin(), -sum);
    const double degree = std::max(sum, 1.0);
    return std::log(sample.expected / sample.measured * (sample.model == Model::fft ? fft_scale : 1)) +
           degree * std::log1p(change / degree);
  }

  /// One Gauss-Newton step in x = log(unknown), to lower the sum of the squared errors and `pull` x^2.
  void improve(double& unknown, double pull, const std::vector<Sample>& samples) {
    constexpr double step = 1e-6;
    const double old = unknown;
    double gradient = pull * std::log(old);
    double curvature = pull;
    for (const Sample& sample : samples) {
      const double before = error(sample);
      unknown = old * (1 + step);
      const double slope = (error(sample) - before) / step;
      unknown = old;
      gradient += slope * before;
      curvature += slope * slope;
    }
    unknown *= std::exp(std::clamp(-gradient / curvature, -0.5, 0.5));
  }

  /// The factor by which a model typically misses: exp of the root of its mean squared error.
  [[nodiscard]] double miss(Model model, const std::vector<Sample>& samples) const {
    double squares = 0;
    for (const Sample& sample : samples) squares += sample.model == model ? std::pow(error(sample), 2) : 0;
    const auto count = std::ranges::count(samples, model, &Sample::model);
    return std::exp(std::sqrt(squares / static_cast<double>(count)));
  }
};

/// As the designated initialisers of a table.
void print_rates(const std::vector<Rate>& rates, const Fit& fit) {
  std::string_view group;
  for (std::size_t index = 0; index < rates.size(); ++index) {
    const auto [name, value] = rates[index];
    const std::string_view prefix = name.substr(0, name.find('.') + 1);
    if (prefix != group)
      fmt::print("{}.{} = {{\n", group.empty() ? "" : "},\n", name.substr(0, prefix.size() - 1));
    group = prefix;
    const double fitted = std::stod(fmt::format("{:.3g}", *value * fit.factors[index]));
    fmt::print("    .{} = {},  // was {}\n", name.substr(prefix.size()), fitted, *value);
  }
  fmt::print("}}\n");
}

void refit(const Device& device, u64 seed) {
  Sampler sampler(device, seed);
  std::vector<Sample> fitted;
  std::vector<Sample> held_out;
  for (int index = 0; index < problems_for_a_model; ++index) {
    for (const Model model : {Model::direct, Model::overlap_save, Model::exact, Model::fft})
      (index % held_out_period == 0 ? held_out : fitted).push_back(sampler.draw(model));
  }

  // Coordinate descent. The old table is judged at its own best scale for the FFT.
  constexpr int sweeps = 100;
  Fit before{std::vector(sampler.rates().size(), 1.0)};
  for (int sweep = 0; sweep < sweeps; ++sweep) before.improve(before.fft_scale, 0, fitted);
  Fit after = before;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (double& factor : after.factors) after.improve(factor, ridge, fitted);
    after.improve(after.fft_scale, 0, fitted);
  }

  fmt::print("The factor by which each model typically misses, on {} problems held out of the fit on {}:\n",
             held_out.size(), device.name());
  for (int model = 0; model < std::ssize(model_names); ++model) {
    fmt::print("    {:<14}{:.2f} before, {:.2f} after\n", model_names[model],
               before.miss(Model{model}, held_out), after.miss(Model{model}, held_out));
  }
  fmt::print("A unit of the FFT's model is {:.3g} ns.\n\n", after.fft_scale);
  print_rates(sampler.rates(), after);
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) try {
  using papilio::Device;
  const std::string_view name = argc > 1 ? argv[1] : "cpu";
  papilio::bench::refit(name == "cpu" ? Device::cpu({.threads = 1}) : Device::open(name),
                        argc > 2 ? std::stoull(argv[2]) : 1);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_rates: %s\nusage: bench_rates [DEVICE [SEED]]\n", error.what());
  return 2;
}
