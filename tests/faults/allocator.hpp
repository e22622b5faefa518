// Allocations that fail on request. In a program that links this, it serves operator new on every thread,
// and the library's posix_memalign too if the library is linked statically.
#pragma once

#include <cstddef>
#include <cstdint>

namespace papilio::test {

struct Shortage {
  /// The allocations that succeed before one fails.
  std::int64_t granted = INT64_MAX;
  /// Whether all the later ones fail too.
  bool lasts = false;
  /// A larger allocation always fails.
  std::size_t max_bytes = SIZE_MAX;
};

void start_shortage(const Shortage& shortage);
/// Gives the number of allocations that failed.
std::int64_t end_shortage();

/// The blocks that have been allocated and not freed.
std::int64_t live_blocks();

}  // namespace papilio::test
