// The rules of convolution that need no values: its axes, its result type, and its options in words.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "papilio/convolve.hpp"

namespace papilio::test {

/// The convolved axes, counted from the first.
std::vector<std::size_t> convolved_axes(const Extents& axes, std::size_t rank);

/// Whether one shape covers the other on the convolved axes, as Mode::valid needs.
bool one_covers_the_other(const Extents& a, const Extents& b, const Extents& axes = {});

/// NumPy's promotion, except that two integers give int64.
Type result_type(Type a, Type b);

/// Whether the result is promised to the bit.
bool is_exact(Type a, Type b, const ConvolutionOptions& options);

/// The options that are not the default, for a failure's message.
std::string to_string(const ConvolutionOptions& options);

}  // namespace papilio::test
