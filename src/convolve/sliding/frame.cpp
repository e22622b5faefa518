// Finds the rows, the columns and the channels of a job.
#include "convolve/sliding/frame.hpp"

#include <algorithm>
#include <numeric>

#include "base/bytes.hpp"

namespace papilio::recipe {
namespace {

/// A vector of floats, and some more.
constexpr i64 min_line_cells = 24;

Frame frame_with(const math::Convolution& job, int columns, int channels) {
  std::vector<int> order;
  for (int axis = 0; axis < job.rank; ++axis) {
    if (axis != columns && axis != channels) order.push_back(axis);
  }
  const auto stride_of = [&](int axis) {
    return job.axes[axis].signal_stride == 0 ? std::numeric_limits<i64>::max()
                                             : std::abs(job.axes[axis].signal_stride);
  };
  // The rows are the axis along which the signal is transposed, or else a convolved one, or else a batch.
  const auto rows = std::ranges::min_element(order, {}, [&](int index) {
    const math::Axis& axis = job.axes[index];
    const bool is_across = stride_of(index) < stride_of(columns) && axis.length >= min_line_cells;
    return std::tuple(axis.is_per_item(), !is_across, !axis.is_convolved(), stride_of(index));
  });
  const int row_axis = rows == order.end() || job.axes[*rows].is_per_item() ? -1 : *rows;
  std::erase(order, row_axis);
  std::ranges::sort(order, {}, [&](int axis) { return std::pair(job.axes[axis].is_convolved(), axis); });
  const auto batches = std::ranges::count_if(order, [&](int axis) { return !job.axes[axis].is_convolved(); });
  order.insert(order.end(), {row_axis, columns, channels});
  return {std::move(order), static_cast<int>(batches)};
}

}  // namespace

bool Frame::has_dense_lines(const math::Convolution& job, i64 math::Axis::* stride, Type type) const {
  const math::Axis& pixel = axis(job, channels());
  return (pixel.length == 1 || pixel.*stride == bytes_of(type)) &&
         axis(job, columns()).*stride == pixel.length * bytes_of(type);
}

bool Frame::is_transposed(const math::Convolution& job) const {
  return axis(job, rows()).signal_stride == bytes_of(job.signal.type) &&
         !has_dense_lines(job, &math::Axis::signal_stride, job.signal.type);
}

std::vector<Frame> frames_of(const math::Convolution& job, i64 max_channels) {
  std::vector<int> axes(job.rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](int axis) { return job.axes[axis].is_per_item(); });
  if (axes.empty()) return {};
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::tuple(job.axes[axis].length == 1, std::abs(job.axes[axis].result_stride), axis);
  });
  const math::Axis& densest = job.axes[axes[0]];
  const bool has_channels = axes.size() > 1 && !densest.is_convolved() && densest.length <= max_channels;
  const int columns = axes[has_channels ? 1 : 0];
  std::vector<Frame> frames{frame_with(job, columns, has_channels ? axes[0] : -1)};
  // So many channels are a line of their own, if the one axis of the filter can be the rows.
  if (has_channels && densest.length >= min_line_cells &&
      std::ranges::count_if(axes_of(job), &math::Axis::is_convolved) == 1)
    frames.push_back(frame_with(job, axes[0], -1));
  const int longest = std::ranges::max(axes, {}, [&](int axis) { return job.axes[axis].length; });
  if (longest != columns && densest.length * (has_channels ? job.axes[columns].length : 1) < min_line_cells)
    frames.push_back(frame_with(job, longest, -1));
  return frames;
}

}  // namespace papilio::recipe
