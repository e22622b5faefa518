// Compares layouts on the paths of short calls.
#pragma once

#include "papilio/layout.hpp"

namespace papilio {

/// Layout's ==, inlined: a short transform takes less time than a few calls of it.
inline bool is_like(const Layout& given, const Layout& planned) {
  if (given.type() != planned.type() || given.rank() != planned.rank()) return false;
  std::int64_t differences = 0;
  for (std::size_t axis = 0; axis < planned.rank(); ++axis) {
    differences |=
        (given.shape()[axis] ^ planned.shape()[axis]) | (given.strides()[axis] ^ planned.strides()[axis]);
  }
  return differences == 0;
}

}  // namespace papilio
