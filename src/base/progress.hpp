// Reports the progress of a run, and lets a caller cancel a run or the making of a plan.
#pragma once

#include <functional>

#include "base/fail.hpp"
#include "base/numbers.hpp"

namespace papilio {

/// Reports the progress of one part of a run, which covers the fractions from `begin` to `begin + share`.
struct Progress {
  const std::function<bool(double)>* callback = nullptr;
  double begin = 0;
  double share = 1;

  [[nodiscard]] bool wanted() const { return callback != nullptr && *callback; }
  /// Cuts this range into `count` equal parts, and gives `parts` of them from part `index` on.
  [[nodiscard]] Progress part(i64 index, i64 count, i64 parts = 1) const {
    const double each = share / static_cast<double>(count);
    return {callback, begin + each * static_cast<double>(index), each * static_cast<double>(parts)};
  }
  /// Reports that `done` of `count` parts are finished. Throws if the caller cancels.
  void report(i64 done, i64 count) const {
    if (wanted() && !(*callback)(part(done, count).begin))
      fail(ErrorCode::cancelled, "the run was cancelled");
  }
};

/// The progress of the plan that this thread is making. It has a callback only while a
/// detail::CancellablePlanning lives on this thread.
Progress planning_progress();

/// A loop that fills a table calls this for each entry. It throws if the planning is cancelled.
inline void check_cancelled(i64 entry) {
  constexpr i64 entries_between_checks = 1 << 16;
  if (entry % entries_between_checks == entries_between_checks - 1) planning_progress().report(0, 1);
}

}  // namespace papilio
