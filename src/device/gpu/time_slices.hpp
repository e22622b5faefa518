// Cuts long work into launches, between which progress is reported and the caller may cancel.
#pragma once

#include <algorithm>

#include "device/gpu/driver.hpp"

namespace papilio::launch {

class TimeSlices {
 public:
  TimeSlices(const Driver& driver, Stream stream) : driver_(driver), stream_(stream) {}

  /// Calls `launch(first, count)` for some of the tasks at a time. A turn has `at_once` of them, rounded up
  /// to whole waves. What is left over counts towards the first turn of the next call.
  template <class Launch>
  void run(i64 tasks, double at_once, i64 wave, const Progress& progress, const Launch& launch) {
    const i64 slice = round_up(static_cast<i64>(std::clamp(at_once, 1.0, max_tasks)), wave);
    for (i64 first = 0; first < tasks; first += slice) {
      if (enqueued_ >= 1 && progress.wanted() && !driver_.is_capturing(stream_)) {
        driver_.synchronize(stream_);
        progress.report(first, tasks);
        enqueued_ = 0;
      }
      const i64 count = std::min(slice, tasks - first);
      launch(first, count);
      enqueued_ += static_cast<double>(count) / static_cast<double>(slice);
    }
  }

 private:
  /// A launch has under 2^31 blocks.
  static constexpr double max_tasks = 0x1p30;

  const Driver& driver_;
  Stream stream_;
  /// In turns, since the last report.
  double enqueued_ = 0;
};

}  // namespace papilio::launch
