// Whether arrays share memory.
#pragma once

#include "papilio/layout.hpp"

namespace papilio {

/// False only where it is certain that no two indices name one element.
bool may_overlap_itself(const Layout& layout);

/// False only where it is certain that the two share no byte.
bool may_overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

/// Whether each index names the same bytes in both.
bool same_elements(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

}  // namespace papilio
