// Whether arrays share memory.
#include "base/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "base/bytes.hpp"
#include "base/numbers.hpp"

namespace papilio {
namespace {

/// The search is NP-hard, so it gives up after this many steps, which take some milliseconds. Slices and
/// transposes of one array take a few steps for each axis.
constexpr i64 max_steps = power_of_two(20);

/// No memory is this large, and sums of a few smaller spans fit 63 bits.
constexpr i64 max_span = power_of_two(60);

/// The byte or element offsets sum of stride[i] * x[i], where each x[i] is from 0 to last[i]. Whether one of
/// them lies in a range is a bounded linear Diophantine problem, which is solved by a depth-first search.
class Offsets {
 public:
  void add(i64 stride, i64 last) {
    if (stride != 0 && last > 0) terms_[count_++] = {std::abs(stride), last};
  }

  /// False only where it is certain that no value is from `low` to `high`. It counts down `steps`.
  [[nodiscard]] bool may_reach(i64 low, i64 high, i64& steps) {
    simplify();
    // Columns or channels of one array interleave: they are apart modulo the larger strides.
    i64 period = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      period = std::gcd(period, terms_[i].stride);
      if (!has_multiple(period, low - terms_[i].later_span, high)) return false;
    }
    return search(0, low, high, steps);
  }

 private:
  struct Term {
    i64 stride = 0;
    i64 last = 0;
    /// The greatest sum of the later terms.
    i64 later_span = 0;
    /// The greatest common divisor of this stride and the later ones.
    i64 divisor = 0;
  };

  /// Whether a multiple of `divisor` that is not negative lies from `low` to `high`.
  static bool has_multiple(i64 divisor, i64 low, i64 high) {
    return high >= 0 && high - high % divisor >= low;
  }

  /// Puts the largest stride first, and joins terms whose sums leave no gap: 6 * (0..2) + 2 * (0..3) is
  /// 2 * (0..9).
  void simplify() {
    std::ranges::sort(terms_.begin(), terms_.begin() + count_, {}, &Term::stride);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      const Term term = terms_[i];
      Term* const inner = kept == 0 ? nullptr : &terms_[kept - 1];
      if (inner != nullptr && term.stride % inner->stride == 0 &&
          term.stride / inner->stride <= inner->last + 1) {
        inner->last += term.stride / inner->stride * term.last;
      } else {
        terms_[kept++] = term;
      }
    }
    count_ = kept;
    i64 span = 0;
    i64 divisor = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      terms_[i].later_span = span;
      terms_[i].divisor = divisor = std::gcd(divisor, terms_[i].stride);
      span += terms_[i].stride * terms_[i].last;
    }
    std::reverse(terms_.begin(), terms_.begin() + count_);
  }

  // NOLINTNEXTLINE(misc-no-recursion): it is as deep as there are terms.
  bool search(std::size_t first, i64 low, i64 high, i64& steps) const {
    if (first == count_) return low <= 0 && high >= 0;
    const Term& term = terms_[first];
    if (!has_multiple(term.divisor, low, high)) return false;
    const i64 last = std::min(term.last, high / term.stride);
    for (i64 x = divide_up(std::max<i64>(low - term.later_span, 0), term.stride); x <= last; ++x) {
      if (--steps < 0 || search(first + 1, low - x * term.stride, high - x * term.stride, steps)) return true;
    }
    return false;
  }

  std::array<Term, 2 * max_rank> terms_;
  std::size_t count_ = 0;
};

void add_axes_in_bytes(const Layout& layout, Offsets& offsets) {
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] > 1)
      offsets.add(layout.strides()[axis] * bytes_of(layout.type()), layout.shape()[axis] - 1);
  }
}

}  // namespace

ByteRange range_of(const void* data, const Layout& layout) {
  const auto size = bytes_of(layout.type());
  auto begin = reinterpret_cast<std::intptr_t>(data);
  i64 length = size;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] == 1) continue;
    const i64 stride = layout.strides()[axis] * size;
    begin += std::min<i64>(0, (layout.shape()[axis] - 1) * stride);
    length += (layout.shape()[axis] - 1) * std::abs(stride);
  }
  return {begin, begin + length};
}

bool may_overlap_itself(const Layout& layout) {
  if (layout.size() == 0) return false;
  const Extents& shape = layout.shape();
  const Extents& strides = layout.strides();
  i64 steps = max_steps;
  // Of the axes on which two indices of one element differ, `axis` has the largest stride. They differ by 1
  // to n - 1 on it, and by -(n - 1) to n - 1 on the inner ones; the offsets count from the least of these.
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    const i64 stride = std::abs(strides[axis]);
    const auto is_inner = [&](std::size_t other) {
      return other != axis && shape[other] > 1 && std::abs(strides[other]) <= stride;
    };
    i64 inner_span = 0;
    for (std::size_t other = 0; other < layout.rank(); ++other) {
      if (is_inner(other)) inner_span += (shape[other] - 1) * std::abs(strides[other]);
    }
    if (stride > inner_span) continue;
    if (inner_span + (shape[axis] - 1) * stride > max_span) return true;
    Offsets offsets;
    offsets.add(stride, shape[axis] - 2);
    for (std::size_t other = 0; other < layout.rank(); ++other) {
      if (is_inner(other)) offsets.add(strides[other], 2 * (shape[other] - 1));
    }
    if (offsets.may_reach(inner_span - stride, inner_span - stride, steps)) return true;
  }
  return false;
}

bool may_overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout) {
  if (a_layout.size() == 0 || b_layout.size() == 0) return false;
  const ByteRange in_a = range_of(a, a_layout);
  const ByteRange in_b = range_of(b, b_layout);
  if (in_a.end <= in_b.begin || in_b.end <= in_a.begin) return false;
  if (std::max(in_a.end - in_a.begin, in_b.end - in_b.begin) > max_span) return true;
  // Count a's offsets up from its first byte, and b's down from its last. The arrays share a byte where an
  // offset of each sums to the distance between those two, less the byte's places within the two elements.
  Offsets offsets;
  add_axes_in_bytes(a_layout, offsets);
  add_axes_in_bytes(b_layout, offsets);
  const i64 distance = in_b.end - 1 - in_a.begin;
  const i64 slack = bytes_of(a_layout.type()) + bytes_of(b_layout.type()) - 2;
  i64 steps = max_steps;
  return offsets.may_reach(distance - slack, distance, steps);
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
