// Kinds of data whose convolution has cells of very different sizes, so that a plain transform drowns some.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "support/array.hpp"
#include "support/random.hpp"

namespace papilio::test {

struct UnevenKind {
  std::string_view name;
  std::pair<Array, Array> (*draw)(Random& random, Type type, const Extents& a, const Extents& b);
};

const std::vector<UnevenKind>& uneven_kinds();

/// Puts NaNs in a few single cells, and in a ball.
void punch_holes(Random& random, Array& array);

}  // namespace papilio::test
