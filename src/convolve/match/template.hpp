// A template as the kernels that its image's differences are correlated with.
#pragma once

#include <vector>

#include "base/numbers.hpp"
#include "papilio/array.hpp"

namespace papilio {

/// Let t be the template's deviations from its mean, with a norm of 1, or zeros if it is flat. Summation by
/// parts gives, along the last axis,
///
///     sum of a[j] t[j] = a[0] (sum of t) + sum over j > 0 of (a[j] - a[j - 1]) (sum of t from j on).
///
/// The first term is the same problem with an axis less. After the first axis it is zero.
struct TemplateKernels {
  /// The template is on the host. Throws unless it is finite.
  explicit TemplateKernels(const View<const void>& pattern);

  struct Kernel {
    std::size_t axis;
    /// The template's up to the axis, one less on it, and 1 after it.
    Extents shape;
    i64 offset;
  };
  /// One for each axis on which the template has several cells.
  std::vector<Kernel> kernels;
  /// First t, and then the kernels, all dense.
  std::vector<double> values;
};

}  // namespace papilio
