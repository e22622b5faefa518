// Plans the way of host arrays through a GPU.
#pragma once

#include <optional>

#include "convolve/methods.hpp"

namespace papilio::convolve_planner {

/// How host arrays go through a GPU: each lane copies a chunk there, runs it, and copies its result back.
struct Streaming {
  int workers = 1;
  i64 chunks = 1;
  /// Its job has the longest chunk, dense, with the whole margin of its signal.
  recipe::Convolution recipe{};
  i64 signal_bytes = 0;
  i64 filter_bytes = 0;
  i64 result_bytes = 0;

  [[nodiscard]] i64 chunk_bytes() const { return signal_bytes + filter_bytes + result_bytes; }
};

/// Empty if no chunk fits the limit.
std::optional<Streaming> stream_within(const recipe::Convolution& whole, i64 limit, const Machine& machine);

/// Throws if the recipe's memory limit is too small.
Streaming plan_streaming(const recipe::Convolution& whole, const Machine& machine);

}  // namespace papilio::convolve_planner
