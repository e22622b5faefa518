// Lets a caller cancel the making of a plan, whose tables may take many seconds.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/backend.hpp"

namespace papilio {

/// For this thread. Nobody wants it, unless a detail::CancellablePlanning lives.
Progress planning_progress();

/// For a loop that fills a table, entry by entry. It throws if the planning is cancelled.
inline void check_cancelled(i64 entry) {
  constexpr i64 entries_between_checks = 1 << 16;
  if (entry % entries_between_checks == entries_between_checks - 1) planning_progress().report(0, 1);
}

/// Clearing gigabytes of fresh pages takes seconds too.
template <class T>
std::vector<T> zeroed_table(i64 size) {
  constexpr i64 entries_between_checks = (16 << 20) / sizeof(T);
  std::vector<T> table;
  table.reserve(size);
  while (std::ssize(table) < size) {
    if (!table.empty()) planning_progress().report(0, 1);
    table.resize(std::min(size, std::ssize(table) + entries_between_checks));
  }
  return table;
}

}  // namespace papilio
