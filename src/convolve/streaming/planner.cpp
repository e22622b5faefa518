// Cuts a convolution into chunks, and chooses how many are under way at once.
#include "convolve/streaming/planner.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/fail.hpp"
#include "convolve/choice.hpp"

namespace papilio::convolve_planner {
namespace {

using Method = recipe::Convolution::Method;

constexpr int max_workers = 8;
/// Enough to hide the latency of a transfer, and little enough to be pinned quickly.
constexpr i64 usual_chunk_bytes = 16 << 20;

/// Gives a job the strides of dense arrays, and measures them.
Streaming dense_chunk(math::Convolution job) {
  Streaming chunk{.signal_bytes = bytes_of(job.signal.type),
                  .filter_bytes = bytes_of(job.filter.type),
                  .result_bytes = bytes_of(job.result.type) * std::max(job.limbs, 1)};
  job.limb_stride = sizeof(u64);
  for (int index = job.rank - 1; index >= 0; --index) {
    math::Axis& axis = job.axes[index];
    axis.start = axis.filter - 1;
    axis.signal = axis.start + axis.length;
    axis.signal_stride = std::exchange(chunk.signal_bytes, chunk.signal_bytes * axis.signal);
    axis.filter_stride = axis.role() != math::AxisRole::batch ? chunk.filter_bytes : 0;
    chunk.filter_bytes *= axis.is_per_item() ? axis.length : axis.filter;
    axis.result_stride = std::exchange(chunk.result_bytes, chunk.result_bytes * axis.length);
  }
  for (i64* const bytes : {&chunk.signal_bytes, &chunk.filter_bytes, &chunk.result_bytes})
    *bytes = round_up(*bytes, workspace_alignment);
  if (job.boundary != math::Boundary::constant) job.boundary = math::Boundary::zero;
  chunk.recipe.job = job;
  return chunk;
}

bool halve(Streaming& chunk, i64 margins) {
  math::Convolution job = chunk.recipe.job;
  if (!halve_result(job, margins)) return false;
  chunk = dense_chunk(job);
  return true;
}

}  // namespace

std::optional<Streaming> stream_within(const recipe::Convolution& whole, i64 limit, const Machine& machine) {
  for (int workers = max_workers; workers > 0; workers /= 2) {
    Streaming chunk = dense_chunk(whole.job);
    while (chunk.chunk_bytes() > usual_chunk_bytes && halve(chunk, 16)) {
    }
    do {
      const i64 left = limit / workers - 2 * chunk.chunk_bytes();
      // A lane cannot know the values of the chunks to come.
      const Wish wish{whole.method == Method::transform, false, whole.exact.asked, whole.exact.max_primes};
      const Choice choice = choose(chunk.recipe.job, wish, left, machine);
      if (choice.time < never && (workers == 1 || left >= chunk.chunk_bytes())) {
        for (int axis = 0; axis < whole.job.rank; ++axis)
          chunk.chunks *= divide_up(whole.job.axes[axis].length, chunk.recipe.job.axes[axis].length);
        chunk.workers = static_cast<int>(std::min<i64>(workers, chunk.chunks));
        chunk.recipe = choice.recipe;
        return chunk;
      }
    } while (halve(chunk, workers > 1 ? 4 : 1));
  }
  return std::nullopt;
}

Streaming plan_streaming(const recipe::Convolution& whole, const Machine& machine) {
  const auto attempt = [&](i64 limit) { return stream_within(whole, limit - whole.kept_bytes(), machine); };
  const i64 limit = whole.memory_limit + workspace_alignment;
  if (std::optional<Streaming> found = attempt(limit)) return *std::move(found);
  fail(ErrorCode::invalid_value, "max_memory is ", limit,
       " bytes, but taking these host arrays through the device needs at least ", min_limit(limit, attempt));
}

}  // namespace papilio::convolve_planner
