// Whether arrays share memory.
#include "base/overlap.hpp"

#include <cstdlib>

#include "base/bytes.hpp"
#include "base/numbers.hpp"

namespace papilio {
namespace {

struct ByteRange {
  i64 begin;
  i64 end;
};

/// The bytes that an array spans from its lowest address, leaving out axes whose stride `period` divides.
ByteRange range_of(const void* data, const Layout& layout, i64 period = 0) {
  const auto size = bytes_of(layout.type());
  auto begin = reinterpret_cast<std::intptr_t>(data);
  i64 length = size;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] == 1) continue;
    const i64 stride = layout.strides()[axis] * size;
    begin += std::min<i64>(0, (layout.shape()[axis] - 1) * stride);
    if (period == 0 || stride % period != 0) length += (layout.shape()[axis] - 1) * std::abs(stride);
  }
  return {begin, begin + length};
}

}  // namespace

bool may_overlap_itself(const Layout& layout) {
  if (layout.size() == 0) return false;
  const Extents& shape = layout.shape();
  const Extents& strides = layout.strides();
  // Each axis must step past all that the axes of smaller stride reach.
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    i64 reach = 0;
    for (std::size_t other = 0; other < layout.rank(); ++other) {
      if (other != axis && shape[other] > 1 && std::abs(strides[other]) <= std::abs(strides[axis])) {
        reach += (shape[other] - 1) * std::abs(strides[other]);
      }
    }
    if (std::abs(strides[axis]) <= reach) return true;
  }
  return false;
}

bool may_overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout) {
  if (a_layout.size() == 0 || b_layout.size() == 0) return false;
  const ByteRange whole_a = range_of(a, a_layout);
  const ByteRange whole_b = range_of(b, b_layout);
  if (whole_a.end <= whole_b.begin || whole_b.end <= whole_a.begin) return false;
  // Columns or channels of one array interleave: they are apart modulo one of the strides.
  for (std::size_t axis = 0; axis < b_layout.rank(); ++axis) {
    if (b_layout.shape()[axis] == 1 || b_layout.strides()[axis] == 0) continue;
    const i64 period = std::abs(b_layout.strides()[axis]) * bytes_of(b_layout.type());
    const ByteRange in_a = range_of(a, a_layout, period);
    const ByteRange in_b = range_of(b, b_layout, period);
    const i64 gap = ((in_b.begin - in_a.begin) % period + period) % period;
    if (in_a.end - in_a.begin <= gap && gap + (in_b.end - in_b.begin) <= period) return false;
  }
  return true;
}

bool same_elements(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout) {
  if (a != b || size_of(a_layout.type()) != size_of(b_layout.type()) ||
      a_layout.shape() != b_layout.shape()) {
    return false;
  }
  for (std::size_t axis = 0; axis < a_layout.rank(); ++axis) {
    if (a_layout.shape()[axis] > 1 && a_layout.strides()[axis] != b_layout.strides()[axis]) return false;
  }
  return true;
}

}  // namespace papilio
