// Takes host arrays through a GPU, chunk by chunk.
#pragma once

#include "convolve/streaming/planner.hpp"

namespace papilio {

/// Each worker is a thread with a stream of its own, so that one's copies overlap the others' kernels.
class Streamer {
 public:
  Streamer(const detail::Backend& backend, convolve_planner::Streaming streaming);

  /// The memory of all workers, apart from what exact plans allocate as they run. A chunk is held on the host
  /// too.
  [[nodiscard]] i64 bytes() const {
    return streaming_.workers * (2 * streaming_.chunk_bytes() + plan_->workspace_bytes());
  }

  /// Which of a job's arrays are on the host.
  struct Places {
    bool signal;
    bool filter;
    bool result;
  };
  /// It starts after the work on the run's stream, and has ended when it returns.
  void run(const math::Convolution& job, const Places& on_host, const Run& run) const;

 private:
  class CopyWorker;

  const detail::Backend& backend_;
  convolve_planner::Streaming streaming_;
  std::unique_ptr<MethodPlan> plan_;
};

}  // namespace papilio
