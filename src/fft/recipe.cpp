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

std::vector<int> batch_axes(const Fft& fft, const FftStage& stage) {
  std::vector<int> axes;
  for (int axis = static_cast<int>(stage.shape.size()); axis-- > 0;) {
    if (axis != stage.axis && stage.shape[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::pair(std::abs(fft.layout(stage.source).strides()[axis]), -axis);
  });
  return axes;
}

std::ostream& operator<<(std::ostream& stream, const Fft& fft) {
  for (const FftStage& stage : fft.stages) {
    if (stage.axis < 0) return stream << "  a copy\n";
    stream << "  axis " << stage.axis << ": " << stage.lines() << " x " << stage.length
           << (stage.kind == FftKind::complex ? " points" : " real points");
    if (stage.halved) stream << ", as " << stage.points() << " complex";
    if (stage.padded > 0) stream << ", by a chirp over " << stage.padded;
    if (stage.lanes > 1) stream << ", on " << stage.lanes << " lanes";
    stream << (stage.across ? ", across the batch\n" : "\n");
    for (const FftPass& pass : stage.passes) {
      stream << "    pass of " << pass.length << " points";
      if (pass.width > 1) stream << ", " << pass.width << " side by side";
      stream << ", radices";
      for (const int radix : pass.radices) stream << ' ' << radix;
      stream << (pass.chained ? ", chained to the next\n" : "\n");
    }
  }
  return stream;
}

}  // namespace papilio::recipe
