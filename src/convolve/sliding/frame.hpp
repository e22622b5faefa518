// Sees a job as a stack of images, each with rows, columns and interleaved channels.
#pragma once

#include <vector>

#include "convolve/recipe.hpp"

namespace papilio::recipe {

/// The axes come in this order: batches, the convolved axes outside an image, its rows, its columns and its
/// channels. A row's columns and channels together are a line, in which taps lie a pixel apart.
struct Frame {
  /// The job's axis in each place, or -1 for an axis of one cell.
  std::vector<int> order{};
  /// The place of the first convolved axis outside an image, or else of the rows.
  int first_convolved = 0;

  [[nodiscard]] int rows() const { return static_cast<int>(order.size()) - 3; }
  [[nodiscard]] int columns() const { return rows() + 1; }
  [[nodiscard]] int channels() const { return rows() + 2; }
  [[nodiscard]] const math::Axis& axis(const math::Convolution& job, int place) const {
    static constexpr math::Axis unit{};
    return order[place] < 0 ? unit : job.axes[order[place]];
  }

  /// Whether each line lies densely in the array that has these strides and this type.
  [[nodiscard]] bool has_dense_lines(const math::Convolution& job, i64 math::Axis::* stride, Type type) const;
  /// Whether the signal is dense along the rows' axis instead.
  [[nodiscard]] bool is_transposed(const math::Convolution& job) const;
};

/// The frame whose lines follow the result's memory. Others follow it: one whose lines are the channels, if
/// those are many, or one whose lines are the longest, if the first one's are short.
std::vector<Frame> frames_of(const math::Convolution& job, i64 max_channels);

}  // namespace papilio::recipe
