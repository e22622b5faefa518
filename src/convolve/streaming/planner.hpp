// Plans how host arrays stream through a GPU.
#pragma once

#include <optional>

#include "convolve/methods.hpp"

namespace papilio::convolve_planner {

/// Each worker copies a chunk to the device, convolves it, and copies its result back. A chunk is a block of
/// the result, with the parts of the inputs that it reads.
struct Streaming {
  int workers = 1;
  i64 chunks = 1;
  /// The recipe of the largest chunk, whose arrays are dense and whose signal has its whole halo.
  recipe::Convolution recipe{};
  i64 signal_bytes = 0;
  i64 filter_bytes = 0;
  i64 result_bytes = 0;

  [[nodiscard]] i64 chunk_bytes() const { return signal_bytes + filter_bytes + result_bytes; }
};

/// Returns nothing if no chunk fits the limit.
std::optional<Streaming> stream_within(const recipe::Convolution& whole, i64 limit, const Machine& machine);

/// Throws if the recipe's memory limit is too small.
Streaming plan_streaming(const recipe::Convolution& whole, const Machine& machine);

}  // namespace papilio::convolve_planner
