// The table of exact convolution by kind of data.
#include "exact.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "common.hpp"
#include "convolution_problem.hpp"
#include "elements.hpp"

namespace papilio::bench {
namespace {

using enum ConvolutionMethod;

/// Direct sums are first timed on a strip of an image, and run whole only if that promises to be quick.
constexpr std::int64_t strips = 16;
constexpr double most_seconds_of_direct_sums = 1;
/// A longer run is timed once, and takes no turns.
constexpr double most_seconds_by_turns = 0.1;

std::vector<ConvolutionProblem> problems_of(std::int64_t side) {
  std::vector<ConvolutionProblem> problems;
  for (const test::DataKind& kind : test::data_kinds()) {
    ConvolutionProblem& problem =
        problems.emplace_back(exact_squares(kind.name, side, kind.name == "f64 sky with stars" ? 65 : 31));
    if (kind.name == "f64 binomials") problem.a = problem.b = {1, 1, 100001};
  }
  for (const char* kind : {"16-bit integers", "f32 normal", "f64 normal"})
    problems.push_back(exact_squares(kind, side, 3));
  return problems;
}

/// The same values for the inexact path. Integers become the floats that NumPy would promote them to.
test::DrawnData inexact(const test::DrawnData& drawn) {
  const auto as_floats = [](const test::Array& array) {
    if (!test::is_integer(array.type())) return array;
    return test::Array(size_of(array.type()) <= 2 ? Type::float32 : Type::float64, array.shape(),
                       array.values());
  };
  return {as_floats(drawn.a), as_floats(drawn.b), {}};
}

/// All that a row runs, checked, except for direct sums over the whole.
class Contest {
 public:
  Contest(const ConvolutionProblem& problem, const MethodSweep& sweep)
      : Contest(problem, problem.draw(), sweep) {}

  Row row(const Options& options) {
    if (options.describe) fmt::print("{}\n", chosen_.describe());
    const std::string chosen_way = way_of(chosen_.run());
    const test::Array result = downloaded(data_.out, sweep_->stream);
    const auto compare = [&](const char* who) {
      if (!std::ranges::equal(downloaded(data_.out, sweep_->stream).bytes(), result.bytes()))
        throw std::runtime_error(fmt::format("{} and auto differ on {}", who, data_.problem.name()));
    };
    const std::string full_way = way_of(transform_.run());
    compare("the transform");

    const double guess = strip_ ? strips * once(*strip_) : 0;
    std::optional<ReadyConvolution> sums;
    std::vector contenders{&chosen_, &transform_, &inexact_};
    if (guess <= most_seconds_of_direct_sums) {
      contenders.push_back(&sums.emplace(data_, sweep_->device, sweep_->stream, direct));
      compare("direct sums");
    }
    const std::vector<double> times = timed(contenders);
    const double by_sums = sums ? times[3] : guess;
    const bool sums_win = sums && by_sums < times[1];
    return {
        .name = data_.problem.name(),
        .seconds = times[0],
        .peer = sums_win ? "forced direct" : "forced transform",
        .peer_seconds = sums_win ? by_sums : times[1],
        .note = fmt::format("auto by {:<11}; direct {:>10}{}; transform {:>9} by {:<9}; inexact {:>9}",
                            chosen_way, fmt::format("{}{}", sums ? "" : "~", duration(by_sums)),
                            sums ? "" : " (extrapolated)", duration(times[1]), full_way, duration(times[2]))};
  }

 private:
  Contest(const ConvolutionProblem& problem, test::DrawnData drawn, const MethodSweep& sweep)
      : sweep_(&sweep),
        data_(problem, drawn, sweep.device),
        floats_(problem, inexact(drawn), sweep.device),
        chosen_(data_, sweep.device, sweep.stream),
        transform_(data_, sweep.device, sweep.stream, transform),
        inexact_(floats_, sweep.device, sweep.stream) {
    if (problem.rank() == 1) return;
    const std::int64_t rows = problem.full().rows;
    drawn.options.window = {{rows / 2, (rows / 2) + (rows / strips)}, {}};
    strip_.emplace(strip_data_.emplace(problem, drawn, sweep.device), sweep.device, sweep.stream, direct);
  }

  double once(ReadyConvolution& ready) const {
    return sweep_->clock([&] { ready.run(); }, 1);
  }

  [[nodiscard]] std::vector<double> timed(const std::vector<ReadyConvolution*>& contenders) const {
    std::vector<double> times;
    std::vector<Work> quick;
    for (ReadyConvolution* ready : contenders) {
      if (times.emplace_back(once(*ready)) <= most_seconds_by_turns)
        quick.emplace_back([ready] { ready->run(); });
    }
    const std::vector<Timing> timings = by_turns(quick, sweep_->clock, 0.1, 11);
    auto next = timings.begin();
    for (double& time : times) {
      if (time <= most_seconds_by_turns) time = (*next++).*sweep_->figure;
    }
    return times;
  }

  const MethodSweep* sweep_;
  ConvolutionData data_;
  ConvolutionData floats_;
  std::optional<ConvolutionData> strip_data_;
  ReadyConvolution chosen_;
  ReadyConvolution transform_;
  ReadyConvolution inexact_;
  std::optional<ReadyConvolution> strip_;
};

}  // namespace

std::string way_of(const Report& report) {
  if (report.method == direct) return "direct sums";
  if (report.primes == 0) return "a float FFT";
  return fmt::format("{} prime{}", report.primes, report.primes == 1 ? "" : "s");
}

void sweep_kinds(const Options& options, Table& table, const MethodSweep& sweep) {
  std::vector<ConvolutionProblem> problems = problems_of(sweep.side);
  std::erase_if(problems, [&](const ConvolutionProblem& problem) { return !options.wants(problem.name()); });
  std::vector<std::unique_ptr<Contest>> contests(problems.size());
  const auto prepare = [&](std::size_t index) {
    contests[index] = std::make_unique<Contest>(problems[index], sweep);
  };
  on_all_cores(problems.size(), prepare);
  for (std::size_t index = 0; index < problems.size(); ++index) {
    if (!contests[index]) prepare(index);
    table.add(contests[index]->row(options));
    contests[index].reset();
  }
}

}  // namespace papilio::bench
