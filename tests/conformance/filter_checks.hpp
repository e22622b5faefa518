// Guarded runs of separable convolution and of template matching, checked against their definitions.
#pragma once

#include <vector>

#include "conformance/checks.hpp"

namespace papilio::test {

/// Plans and runs. Throws if an input or a guard zone is written, or max_memory is exceeded.
Array run_separable(const Array& a, const std::vector<Array>& factors, const ConvolutionOptions& options = {},
                    const Placement& placement = {});

/// The result is that of the factors' outer product: to the bit for integers, and otherwise within a few
/// roundings of the sum of the magnitudes of a cell's terms.
testing::AssertionResult separates(const Array& a, const std::vector<Array>& factors,
                                   const ConvolutionOptions& options = {}, const Placement& placement = {});

Array run_match(const Array& image, const Array& pattern, const Placement& placement = {});

/// Each score lies in [-1, 1] and within `tolerance` of the truth, and is 0 for a flat window.
testing::AssertionResult matches(const Array& image, const Array& pattern, const Placement& placement = {},
                                 Real tolerance = 1e-5);

}  // namespace papilio::test
