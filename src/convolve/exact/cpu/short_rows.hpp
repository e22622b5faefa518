// Exact sums of short rows of integers, in 128 bits. A tile would take longer to start than they do.
#pragma once

#include <optional>

#include "convolve/exact/recipe.hpp"

namespace papilio::cpu {

/// Writes the row of the result that starts `at` this cell, for a job that recipe::has_short_rows. Gives
/// whether all its cells fit, or nothing if an input is too large, and then writes none.
std::optional<bool> sum_short_row(const math::Convolution& job, const math::Index& at);

}  // namespace papilio::cpu
