// Turns a Fourier transform into stages, one for each axis, and orders them (the row-column algorithm).
#include "fft/planner.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "fft/problem.hpp"

namespace papilio::fft_planner {

using recipe::FftArray;
using recipe::FftStage;

recipe::Fft plan(const Layout& given, const FftOptions& options, const Machine& machine) {
  const FftProblem problem(given, options);
  // A CPU does the same arithmetic whatever the strides, so that a view gives the bits of its copy.
  const Layout layout = machine.kind == Machine::Kind::vectors ? Layout(given.type(), given.shape()) : given;

  // One stage for each axis. `shape` is the part of the input that they read.
  std::vector<FftStage> stages;
  Extents shape = layout.shape();
  for (std::size_t index = 0; index < problem.options.axes.size(); ++index) {
    const auto axis = static_cast<int>(problem.options.axes[index]);
    stages.push_back({.axis = axis, .kind = problem.kind_of(index), .length = problem.options.shape[index]});
    shape[axis] = std::min(shape[axis], stages.back().used_points());
  }
  const bool real_output = options.kind == FftKind::real_output;
  Extents work = problem.result.shape();
  if (real_output) work[stages.back().axis] = shape[stages.back().axis];

  // A complex transform of one point does nothing.
  std::erase_if(stages, [&](const FftStage& stage) {
    return stage.kind == FftKind::complex && stage.length == 1 && shape[stage.axis] == 1;
  });
  if (stages.empty()) stages.emplace_back();
  // A real axis goes first for real input, and last for real output. The others go by ascending stride.
  std::ranges::sort(stages, {}, [&](const FftStage& stage) {
    const int place = stage.kind == FftKind::complex ? 0 : real_output ? 1 : -1;
    return std::tuple(place, stage.axis < 0 ? 0 : std::abs(layout.strides()[stage.axis]), -stage.axis);
  });

  const FftArray between = real_output ? FftArray::work : FftArray::output;
  for (FftStage& stage : stages) {
    const bool first = &stage == &stages.front();
    stage.shape = shape;
    stage.source = first ? FftArray::input : between;
    stage.source_type = first ? layout.type() : problem.complex;
    stage.sink = &stage == &stages.back() ? FftArray::output : between;
    if (stage.axis >= 0) shape[stage.axis] = stage.sink_points();
  }

  recipe::Fft fft{.ring = problem.complex == Type::complex64 ? rings::complex64 : rings::complex128,
                  .input = layout,
                  .output = problem.result,
                  .work = Layout(problem.complex, real_output && stages.size() > 1 ? work : Extents{0}),
                  .stages = std::move(stages)};
  // If an empty axis is padded with zeros, the stages before its own have no lines.
  std::erase_if(fft.stages, [](const FftStage& stage) { return stage.lines() == 0; });
  if (fft.output.size() == 0) {
    fft.stages.clear();
  } else if (machine.kind == Machine::Kind::vectors) {
    arrange_for_vectors(fft, machine);
  } else {
    arrange_for_blocks(fft, machine);
  }
  fft.input = given;
  return fft;
}

recipe::Fft directed(recipe::Fft fft, bool inverse, Norm norm) {
  fft.inverse = inverse;
  if (fft.stages.empty() || norm == (inverse ? Norm::forward : Norm::backward)) return fft;
  long double points = 1;
  for (const FftStage& stage : fft.stages) points *= stage.length;
  // The first stage scales, so that the later ones overflow no sooner than the result.
  fft.stages.front().scale = static_cast<double>(1 / (norm == Norm::ortho ? std::sqrt(points) : points));
  return fft;
}

}  // namespace papilio::fft_planner
