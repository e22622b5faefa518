// How the threads of a GPU divide an array that they walk through with a window in registers.
#pragma once

#include "convolve/tiling.hpp"
#include "convolve/window_size.hpp"

namespace papilio::recipe {

/// The rows and the columns of the window, and the walks as gpu::WalkArguments describes them.
struct ColumnWalk {
  int rows = 1;
  int columns = 1;
  i64 span = 1;
  i64 segments = 1;
  i64 steps = 1;

  /// Cuts an array of this height and width into about `wanted` walks or more, unless they would be short.
  /// A window of one row ignores the height.
  void cut(i64 height, i64 width, double wanted) {
    constexpr i64 min_steps = 4;
    constexpr i64 max_row_steps = 16;
    constexpr i64 max_column_steps = 64;
    const double cells = static_cast<double>(width) * static_cast<double>(rows > 1 ? height : 1);
    const auto fit = static_cast<i64>(std::min(cells / wanted, 1e6));
    if (rows == 1) {
      span = divide_up(width, std::clamp(fit, min_steps, max_row_steps));
      span = std::min(width, round_up(span, 32));
      steps = divide_up(width, span);
    } else {
      span = width;
      steps = convolve_planner::piece_of(height, std::clamp(fit, min_steps * rows, max_column_steps));
      segments = divide_up(height, steps);
    }
  }

  /// The steps of all walks through one array, with those that only fill the window.
  [[nodiscard]] double all_steps() const { return static_cast<double>(span * segments * (steps + rows - 1)); }
};

/// Whether a job has the real sums in float32, the zero boundary and the extents under 2^29 that walks take.
inline bool may_walk(const math::Convolution& job) {
  const auto is_short = [](const math::Axis& axis) {
    return std::max({axis.signal, axis.filter, axis.length}) < i64{1} << 29;
  };
  return convolve_planner::takes_float32(job) && !math::is_complex(job.result.type) && !job.flushes &&
         job.boundary == math::Boundary::zero && job.axes[job.rank - 1].is_convolved() &&
         std::ranges::all_of(axes_of(job), is_short);
}

}  // namespace papilio::recipe
