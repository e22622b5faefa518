// Turns a Fourier transform into stages, one for each axis, and orders them (the row-column algorithm).
#include "fft/planner.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "base/element.hpp"

namespace papilio::fft_planner {
namespace {

using recipe::FftArray;
using recipe::FftStage;

/// From this many points on, a CPU transforms real input as such even where the whole spectrum is wanted.
constexpr i64 min_mirrored_points = 512;

FftStage stage_along(const FftOptions& options, std::size_t index, bool inverse) {
  FftStage stage{.axis = static_cast<int>(options.axes[index]),
                 .kind = options.kinds[index],
                 .length = options.shape[index]};
  if (!is_trig(stage.kind)) return stage;
  const bool sine = stage.kind >= FftKind::dst1;
  const int type = static_cast<int>(stage.kind) - static_cast<int>(sine ? FftKind::dst1 : FftKind::dct1) + 1;
  // Types 2 and 3 undo each other, and the others undo themselves.
  stage.trig = {inverse && (type == 2 || type == 3) ? 5 - type : type, sine, stage.length};
  stage.orthogonal = options.orthogonalize == true;
  stage.length = stage.trig.core_length();
  stage.kind = stage.trig.has_complex_core() ? FftKind::complex
               : stage.trig.type == 3        ? FftKind::real_output
                                             : FftKind::real_input;
  return stage;
}

bool is_fourier(const FftStage& stage) { return stage.trig.type == 0; }

/// The stages go by ascending stride, but the one that makes real data complex goes first, and the one that
/// makes it real again goes last. On a CPU those before that one descend, so that the inner axes come
/// together.
void sort_stages(std::vector<FftStage>& stages, const Layout& layout, bool descending) {
  std::ranges::sort(stages, {}, [&](const FftStage& stage) {
    const int place = !is_fourier(stage)                   ? int{!math::is_complex(layout.type())}
                      : stage.kind == FftKind::real_input  ? -1
                      : stage.kind == FftKind::real_output ? 2
                                                           : 0;
    const i64 stride = std::abs(layout.strides()[stage.axis]);
    return std::tuple(place, descending ? -stride : stride, -stage.axis);
  });
}

/// The first stage scales, so that the later ones overflow no sooner than the result.
void set_scales(recipe::Fft& fft, Norm norm) {
  long double points = 1;
  for (FftStage& stage : fft.stages) {
    if (stage.mirrored_axes == 0) points *= is_fourier(stage) ? stage.length : stage.trig.period();
    stage.scale = stage.trig.gain();
  }
  if (fft.stages.empty() || norm == (fft.inverse ? Norm::forward : Norm::backward)) return;
  fft.stages.front().scale *= static_cast<double>(1 / (norm == Norm::ortho ? std::sqrt(points) : points));
}

}  // namespace

recipe::Fft plan(const Layout& given, const FftProblem& problem, const Machine& machine, bool inverse) {
  const FftOptions& options = problem.options;
  const bool on_cpu = machine.kind == Machine::Kind::vectors;
  const bool real_output = options.kind == FftKind::real_output;
  // A CPU does the same arithmetic whatever the strides, so that a view gives the bits of its copy.
  const Layout layout = on_cpu ? Layout(given.type(), given.shape()) : given;
  const Layout output(problem.result.type(), problem.result.shape(), options.out_strides);

  // One stage for each axis. `shape` is the part of the input that they read.
  std::vector<FftStage> stages;
  stages.reserve(options.axes.size() + 1);
  Extents shape = layout.shape();
  for (std::size_t index = 0; index < options.axes.size(); ++index) {
    const FftStage& stage = stages.emplace_back(stage_along(options, index, inverse));
    shape[stage.axis] = std::min(shape[stage.axis], stage.used_points());
  }
  Extents work = output.shape();
  if (real_output) work[stages.back().axis] = shape[stages.back().axis];

  // A complex transform of one point does nothing.
  std::erase_if(stages, [&](const FftStage& stage) {
    return is_fourier(stage) && stage.kind == FftKind::complex && stage.length == 1 && shape[stage.axis] == 1;
  });
  sort_stages(stages, layout, on_cpu && real_output);
  const bool has_real_source = !math::is_complex(layout.type());
  const bool is_complex_between = real_output || math::is_complex(output.type());
  if (stages.empty() || (has_real_source && is_complex_between && !is_fourier(stages.front())))
    stages.insert(stages.begin(), FftStage{});

  if (on_cpu && has_real_source && options.kind == FftKind::complex && stages[0].length > 2 &&
      output.size() >= min_mirrored_points && std::ranges::all_of(stages, is_fourier)) {
    FftStage mirror = stages.front();
    for (const FftStage& stage : stages) mirror.mirrored_axes |= u64{1} << stage.axis;
    stages.front().kind = FftKind::real_input;
    stages.push_back(mirror);
  }

  const FftArray between = real_output ? FftArray::work : FftArray::output;
  const Type between_type = real_output ? problem.complex : output.type();
  for (FftStage& stage : stages) {
    const bool first = &stage == &stages.front();
    const bool last = &stage == &stages.back();
    stage.shape = shape;
    stage.source = first ? FftArray::input : between;
    stage.source_type = first ? layout.type() : between_type;
    stage.sink = last ? FftArray::output : between;
    stage.sink_type = last ? output.type() : between_type;
    if (stage.axis >= 0) shape[stage.axis] = stage.sink_points();
    stage.on_parts = !is_fourier(stage) && is_complex_between;
    if (!stage.on_parts) continue;
    stage.shape.push_back(2);
    stage.source_type = stage.sink_type = math::part_of(problem.complex);
  }

  recipe::Fft fft{.ring = problem.complex == Type::complex64 ? rings::complex64 : rings::complex128,
                  .inverse = inverse,
                  .input = layout,
                  .output = on_cpu ? problem.result : output,
                  .work = Layout(problem.complex, real_output && stages.size() > 1 ? work : Extents{0}),
                  .stages = std::move(stages)};
  // If an empty axis is padded with zeros, the stages before its own have no lines.
  std::erase_if(fft.stages, [&](const FftStage& stage) { return stage.lines() == 0 || output.size() == 0; });
  set_scales(fft, options.norm);
  if (!fft.stages.empty()) (on_cpu ? arrange_for_vectors : arrange_for_blocks)(fft, machine);
  fft.input = given;
  fft.output = output;
  return fft;
}

void turn_round(recipe::Fft& fft, Norm norm) {
  fft.inverse = !fft.inverse;
  set_scales(fft, norm);
}

}  // namespace papilio::fft_planner
