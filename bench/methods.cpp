// The sweep over kernel sizes that judges the cost model.
#include "methods.hpp"

#include <fmt/core.h>

#include <deque>
#include <vector>

#include "common.hpp"
#include "convolution_problem.hpp"

namespace papilio::bench {
namespace {

using enum ConvolutionMethod;

std::vector<ConvolutionProblem> problems_of(const MethodSweep& sweep) {
  std::vector<ConvolutionProblem> problems;
  const auto add = [&](auto make, Type type, std::int64_t side, std::initializer_list<int> kernels) {
    for (const int kernel : kernels) problems.push_back(make(type, side, kernel));
  };
  for (const Type type : {Type::float32, Type::float64}) {
    for (const bool large : {true, false}) {
      add(lines, type, large ? sweep.side * sweep.side : 10000, {4, 16, 32, 64, 128, 256, 1024});
      add(squares, type, large ? sweep.side : 128, {3, 5, 7, 9, 11, 15, 21, 31});
      add(cubes, type, large ? sweep.cube_side : 32, {2, 3, 5, 7, 11});
    }
  }
  add(squares, Type::complex64, sweep.side / 2, {3, 5, 7, 11});
  add(lines, Type::complex128, sweep.side * sweep.side / 4, {4, 16, 64});
  return problems;
}

std::vector<ConvolutionMethod> methods_for(const ConvolutionProblem& problem, const MethodSweep& sweep) {
  const double terms =
      static_cast<double>(problem.a.size()) * problem.b.size() * (test::is_complex(problem.type) ? 4 : 1);
  if (terms > sweep.most_terms) return {automatic, transform};
  return {automatic, transform, direct};
}

void add_row(const Options& options, Table& table, const MethodSweep& sweep,
             const ConvolutionProblem& problem) {
  ConvolutionData data(problem, sweep.device);
  std::deque<ReadyConvolution> ready;
  std::vector<Work> contenders;
  for (const ConvolutionMethod method : methods_for(problem, sweep)) {
    ReadyConvolution& ours = ready.emplace_back(data, sweep.device, sweep.stream, method);
    if (options.describe) fmt::print("{}\n", ours.describe());
    contenders.emplace_back([&ours] { ours.run(); });
  }
  const bool chose_direct = ready.front().run().method == direct;
  const std::vector<Timing> times = by_turns(contenders, sweep.clock, 0.05, 11);
  const double by_transform = times[1].*sweep.figure;
  const double by_sums = times.size() > 2 ? times[2].*sweep.figure : 0;
  const bool sums_win = by_sums > 0 && by_sums < by_transform;
  table.add({.name = problem.name(),
             .seconds = times[0].*sweep.figure,
             .peer = sums_win ? "forced direct" : "forced transform",
             .peer_seconds = sums_win ? by_sums : by_transform,
             .note = fmt::format("direct {:>9}, transform {:>9}; auto chose {}",
                                 by_sums > 0 ? duration(by_sums) : "skipped", duration(by_transform),
                                 chose_direct ? "direct" : "transform")});
}

}  // namespace

void sweep_methods(const Options& options, Table& table, const MethodSweep& sweep) {
  std::vector<ConvolutionProblem> problems = problems_of(sweep);
  std::erase_if(problems, [&](const ConvolutionProblem& problem) { return !options.wants(problem.name()); });
  on_all_cores(problems.size(), [&](std::size_t index) {
    ConvolutionProblem problem = problems[index];
    for (const ConvolutionMethod method : methods_for(problem, sweep)) {
      problem.options.method = method;
      static_cast<void>(problem.plan(sweep.device));
    }
  });
  for (const ConvolutionProblem& problem : problems) add_row(options, table, sweep, problem);
}

}  // namespace papilio::bench
