// Whether arrays share memory.
#pragma once

#include "papilio/layout.hpp"

namespace papilio {

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// The bytes that an array spans.
ByteRange range_of(const void* data, const Layout& layout);

/// Whether two indices name one element. It is exact, but says true where a bounded search cannot decide.
bool may_overlap_itself(const Layout& layout);

/// Whether two arrays share a byte. It is exact, but says true where a bounded search cannot decide.
bool may_overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

/// Whether each index names the same bytes in both arrays.
bool same_elements(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

}  // namespace papilio
