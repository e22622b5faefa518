// Sums of a real convolution, all at once and exactly, from one product of GMP integers.
#pragma once

#include <cstdint>
#include <vector>

#include "support/array.hpp"

namespace papilio::test {

using Sequence = std::vector<Real>;
/// Where the values of a sequence lie on one line, in rising order from 0.
using Places = std::vector<std::int64_t>;

/// For each wanted place, the sum of a[i] * b[j] over a_places[i] + b_places[j] == place, with NaN and
/// infinity by IEEE rules. A sum that needs over 64 bits is rounded to odd, so that a cast to a float type
/// rounds once.
Sequence exact_sums(const Sequence& a, const Places& a_places, const Sequence& b, const Places& b_places,
                    const Places& wanted);

}  // namespace papilio::test
