// Cuts long work into launches, between which progress is reported and the caller may cancel.
#pragma once

#include <algorithm>

#include "device/gpu/driver.hpp"

namespace papilio::launch {

class TimeSlices {
 public:
  /// The terms of direct sums that each multiprocessor does in some tens of milliseconds.
  static constexpr double usual_terms = 2e9;

  TimeSlices(const Driver& driver, Stream stream) : driver_(driver), stream_(stream) {}

  /// Calls `launch(first, count)` for one slice of the tasks at a time. A slice has `at_once` tasks, rounded
  /// up to a multiple of `wave`, the number that the device runs together. Progress is reported after each
  /// full slice of work; a short last slice counts towards the first report of the next call.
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
  /// The work that has been enqueued since the last report, in slices.
  double enqueued_ = 0;
};

}  // namespace papilio::launch
