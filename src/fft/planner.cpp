// Checks a Fourier transform, finds its result's type and shape, and orders its axes.
#include "fft/planner.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "base/fail.hpp"
#include "base/options.hpp"

namespace papilio::fft_planner {
namespace {

using recipe::FftArray;
using recipe::FftStage;

/// A length stays under this, which leaves a chirp's arithmetic room in 63 bits.
constexpr int max_length_bits = 40;

void check(const Layout& layout, const FftOptions& options) {
  check_names(options);
  if (layout.type() == Type::float16) {
    fail(ErrorCode::invalid_type, "the input is float16; convert it to float32 for a Fourier transform");
  }
  if (options.kind == FftKind::real_input && layout.type() >= Type::complex64) {
    fail(ErrorCode::invalid_type, "the input is ", layout.type(),
         ", but this transform takes a real sequence; use the complex transform");
  }
}

std::vector<int> axes_of(const Layout& layout, const FftOptions& options) {
  const auto rank = static_cast<i64>(layout.rank());
  const Extents& shape = options.shape;
  Extents given = options.axes;
  if (given.empty()) {
    if (shape.size() > layout.rank()) {
      fail(ErrorCode::invalid_value, "shape ", shape,
           " requires more axes than are present in the input, of shape ", layout.shape());
    }
    for (i64 axis = shape.empty() ? 0 : rank - std::ssize(shape); axis < rank; ++axis) given.push_back(axis);
  } else if (!shape.empty() && shape.size() != given.size()) {
    fail(ErrorCode::invalid_value, "shape ", shape, " and axes ", given, " must have the same length");
  }
  std::vector<int> axes;
  for (const i64 axis : given) {
    if (axis < -rank || axis >= rank) {
      fail(ErrorCode::invalid_value, "axis ", axis, " is out of range for shape ", layout.shape(),
           rank == 0 ? "; the input needs an axis" : concat("; use ", -rank, " to ", rank - 1));
    }
    const auto index = static_cast<int>((axis + rank) % rank);
    if (std::ranges::count(axes, index) > 0) {
      fail(ErrorCode::invalid_value, "axes ", given, " name axis ", index, " twice; all axes must be unique");
    }
    axes.push_back(index);
  }
  if (axes.empty() && options.kind != FftKind::complex) {
    fail(ErrorCode::invalid_value, "there is no axis to transform; a real transform needs at least 1");
  }
  return axes;
}

/// One stage for each axis, with its kind and length.
std::vector<FftStage> stages_of(const Layout& layout, const FftOptions& options) {
  const std::vector<int> axes = axes_of(layout, options);
  std::vector<FftStage> stages;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    FftStage stage{.axis = axes[index], .kind = index + 1 == axes.size() ? options.kind : FftKind::complex};
    const i64 present = layout.shape()[stage.axis];
    stage.length = stage.kind == FftKind::real_output ? 2 * (present - 1) : present;
    if (!options.shape.empty()) stage.length = options.shape[index] == -1 ? present : options.shape[index];
    if (stage.length < 1 || stage.length > power_of_two(max_length_bits)) {
      fail(ErrorCode::invalid_value, "invalid number of data points (", stage.length, ") on axis ",
           stage.axis, " of shape ", layout.shape(), "; a transform's length is from 1 to 2^",
           max_length_bits);
    }
    stages.push_back(stage);
  }
  return stages;
}

}  // namespace

recipe::Fft plan(const Layout& given, const FftOptions& options, const Machine& machine) {
  check(given, options);
  // A CPU does the same arithmetic whatever the strides, so that a view gives the bits of its copy.
  const Layout layout = machine.kind == Machine::Kind::vectors ? Layout(given.type(), given.shape()) : given;
  std::vector<FftStage> stages = stages_of(layout, options);
  const bool single = layout.type() == Type::float32 || layout.type() == Type::complex64;
  const Type complex = single ? Type::complex64 : Type::complex128;
  const Type real = single ? Type::float32 : Type::float64;

  // What is read of the input, and the result.
  Extents shape = layout.shape();
  Extents result = layout.shape();
  for (const FftStage& stage : stages) {
    shape[stage.axis] = std::min(shape[stage.axis], stage.used_points());
    result[stage.axis] = stage.sink_points();
  }
  const bool real_output = options.kind == FftKind::real_output;
  Extents work = result;
  if (real_output) work[stages.back().axis] = shape[stages.back().axis];

  std::erase_if(stages, [&](const FftStage& stage) {
    return stage.kind == FftKind::complex && stage.length == 1 && shape[stage.axis] == 1;
  });
  if (stages.empty()) stages.emplace_back();
  // A real axis goes next to the real array. The others go in the order in which the input lies.
  std::ranges::sort(stages, {}, [&](const FftStage& stage) {
    const int place = stage.kind == FftKind::complex ? 0 : real_output ? 1 : -1;
    return std::tuple(place, stage.axis < 0 ? 0 : std::abs(layout.strides()[stage.axis]), -stage.axis);
  });

  const FftArray between = real_output ? FftArray::work : FftArray::output;
  for (FftStage& stage : stages) {
    const bool first = &stage == &stages.front();
    stage.shape = shape;
    stage.source = first ? FftArray::input : between;
    stage.source_type = first ? layout.type() : complex;
    stage.sink = &stage == &stages.back() ? FftArray::output : between;
    if (stage.axis >= 0) shape[stage.axis] = stage.sink_points();
  }

  recipe::Fft fft{.ring = single ? rings::complex64 : rings::complex128,
                  .input = layout,
                  .output = Layout(real_output ? real : complex, result),
                  .work = Layout(complex, real_output && stages.size() > 1 ? work : Extents{0}),
                  .stages = std::move(stages)};
  // An empty axis that is padded has no lines before its own stage.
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
