// The right results of convolutions with any options, by ways that share nothing with the library.
#pragma once

#include <cstdint>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/convolution_rules.hpp"
#include "support/expected.hpp"

namespace papilio::test {

/// Every cell: term by term in long double if the sums are short, and exactly if not.
Expected expected_convolution(const Array& a, const Array& b, const ConvolutionOptions& options = {});

/// Term by term: so many cells of each batch item, with its first and last, or all if it has no more. Sums of
/// integers must fit 64 bits.
Expected sampled_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                             std::int64_t samples);

}  // namespace papilio::test
