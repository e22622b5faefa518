// Whether arrays share memory.
#pragma once

#include "papilio/layout.hpp"

namespace papilio {

/// Whether two indices name one element. It is exact, but says true where a bounded search cannot decide.
bool may_overlap_itself(const Layout& layout);

/// Whether two arrays share a byte. It is exact, but says true where a bounded search cannot decide.
bool may_overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

/// Whether each index names the same bytes in both arrays.
bool same_elements(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

}  // namespace papilio
