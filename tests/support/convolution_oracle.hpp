// The right results of convolutions with any options, by ways that share nothing with the library.
#pragma once

#include <cstdint>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/convolution_rules.hpp"
#include "support/expected.hpp"

namespace papilio::test {

/// Every cell. An exact result is given to the bit. For any other, short sums are taken in long double.
Expected expected_convolution(const Array& a, const Array& b, const ConvolutionOptions& options = {});

/// Term by term: so many cells of each batch item, with its first and last, or all if it has no more. With 0,
/// as above.
Expected sampled_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                             std::int64_t samples);

}  // namespace papilio::test
