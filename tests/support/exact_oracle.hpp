// The bits of an exact convolution: sums by GMP, rounded by MPFR.
#pragma once

#include <cstdint>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/expected.hpp"

namespace papilio::test {

/// So many cells of each batch item, term by term; or with 0, every cell from products of long integers.
Expected exact_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                           std::int64_t samples);

}  // namespace papilio::test
