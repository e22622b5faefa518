// Reading and printing Fourier transforms.
#include "fft/recipe.hpp"

#include <algorithm>
#include <cstdlib>

namespace papilio::recipe {

i64 FftStage::lines() const {
  i64 lines = 1;
  for (int index = 0; index < static_cast<int>(shape.size()); ++index)
    lines *= index == axis ? 1 : shape[index];
  return lines;
}

Extents FftStage::own_strides(const Extents& strides) const {
  if (!on_parts) return strides;
  Extents of_parts;
  for (const i64 stride : strides) of_parts.push_back(2 * stride);
  of_parts.push_back(1);
  return of_parts;
}

std::vector<int> batch_axes(const Fft& fft, const FftStage& stage) {
  std::vector<int> axes;
  for (int axis = static_cast<int>(stage.shape.size()); axis-- > 0;) {
    if (axis != stage.axis && stage.shape[axis] > 1) axes.push_back(axis);
  }
  const auto sort_by = [&](const Extents& strides) {
    std::ranges::sort(axes, {}, [&](int axis) { return std::pair(std::abs(strides[axis]), -axis); });
    return axes.empty() || stage.axis < 0 || std::abs(strides[axes[0]]) < std::abs(strides[stage.axis]);
  };
  if (!sort_by(fft.source_strides(stage)) && !sort_by(fft.sink_strides(stage)))
    sort_by(fft.source_strides(stage));
  return axes;
}

namespace {

void describe_stages(std::ostream& stream, const std::vector<FftStage>& stages, const std::string& indent) {
  for (const FftStage& stage : stages) {
    if (stage.axis < 0 || stage.mirrored_axes != 0) {
      stream << (stage.axis < 0 ? "  a copy\n" : "  the other half of the spectrum, by conjugation\n");
      continue;
    }
    stream << indent << "  axis " << stage.axis << ": " << stage.lines() << " x ";
    if (stage.trig.type > 0)
      stream << (stage.trig.sine ? "DST-" : "DCT-") << stage.trig.type << " of " << stage.trig.n << ", on ";
    stream << stage.length << (stage.kind == FftKind::complex ? " points" : " real points");
    if (stage.halved) stream << ", as " << stage.points() << " complex";
    if (stage.padded > 0)
      stream << (stage.rader ? ", by Rader's algorithm over " : ", by a chirp over ") << stage.padded;
    if (!stage.parts.empty()) stream << ", as a matrix";
    if (stage.lanes > 1) stream << ", on " << stage.lanes << " lanes";
    if (stage.across) stream << (stage.bundled ? ", in bundles" : ", across the batch");
    stream << (stage.chained ? ", chained to the next\n" : "\n");
    for (const FftPass& pass : stage.passes) {
      stream << indent << "    pass of " << pass.length << " points";
      if (pass.width > 1) stream << ", " << pass.width << " side by side";
      stream << ", radices";
      for (const int radix : pass.radices) stream << ' ' << radix;
      if (pass.stacked) stream << ", from two axes";
      if (pass.staged) stream << ", staged";
      stream << (pass.chained ? ", chained to the next\n" : "\n");
    }
    describe_stages(stream, stage.parts, indent + "  ");
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Fft& fft) {
  describe_stages(stream, fft.stages, "");
  return stream;
}

}  // namespace papilio::recipe
