// One axis of a convolution, for the oracle: the cells that are kept, and what lies outside `a`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "papilio/convolve.hpp"

namespace papilio::test {

struct ConvolutionAxis {
  /// In place of an offset into `a`: the fill, or nothing at all with the zero boundary.
  static constexpr std::int64_t outside = -1;

  std::int64_t a = 1;
  std::int64_t b = 1;
  /// The part of the full result that is kept.
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t a_stride = 0;
  std::int64_t b_stride = 0;
  std::int64_t out_stride = 0;
  /// The one kept cell is the sum of a[i] b[i], so b counts from its end, as in a correlation.
  bool is_summed = false;

  void keep(Mode mode) {
    count = a + b - 1;
    if (mode == Mode::full) return;
    first = mode == Mode::same ? (b - 1) / 2 : std::min(a, b) - 1;
    count = mode == Mode::same ? a : std::abs(a - b) + 1;
  }

  void keep(Slice slice) {
    const auto clipped = [full = a + b - 1](std::int64_t k) {
      return std::clamp<std::int64_t>(k < 0 ? k + full : k, 0, full);
    };
    first = clipped(slice.begin);
    count = std::max<std::int64_t>(0, clipped(slice.end) - first);
  }

  /// The offset of a[i], for any i, from that of a[0].
  [[nodiscard]] std::int64_t a_offset(std::int64_t start, std::int64_t i, Boundary boundary) const {
    if (start == outside) return outside;
    if (i >= 0 && i < a) return start + (i * a_stride);
    const auto modulo = [&](std::int64_t period) {
      return period == 0 ? 0 : ((i % period) + period) % period;
    };
    switch (boundary) {
      case Boundary::wrap: i = modulo(a); break;
      case Boundary::reflect: i = std::min(modulo(2 * a), (2 * a) - 1 - modulo(2 * a)); break;
      case Boundary::mirror: i = std::min(modulo((2 * a) - 2), (2 * a) - 2 - modulo((2 * a) - 2)); break;
      case Boundary::nearest: i = i < 0 ? 0 : a - 1; break;
      default: return outside;
    }
    return start + (i * a_stride);
  }
};

}  // namespace papilio::test
