// Cuts a convolution into chunks, and chooses how many are under way at once.
#include "convolve/streaming/planner.hpp"

#include <utility>

#include "convolve/blocks.hpp"
#include "convolve/no_plan.hpp"

namespace papilio::convolve_planner {
namespace {

constexpr int max_workers = 8;
/// A chunk of this size hides the latency of a transfer, and can still be pinned quickly.
constexpr i64 usual_chunk_bytes = 16 << 20;

/// Makes a job read a dense copy of its signal, which holds the whole halo, and measures its three arrays.
void lay_out(math::Convolution& job, Streaming& streaming) {
  for (math::Axis& axis : recipe::axes_of(job)) {
    axis.start = axis.filter - 1;
    axis.signal = axis.start + axis.length;
  }
  job.limb_stride = sizeof(u64);
  if (job.boundary != math::Boundary::constant) job.boundary = math::Boundary::zero;
  streaming.signal_bytes = make_dense(job, math::Role::signal);
  streaming.filter_bytes = make_dense(job, math::Role::filter);
  streaming.result_bytes = make_dense(job, math::Role::result);
}

/// The most primes that any values may need, or 0 where there are no exact tiles.
int max_primes_of(const recipe::Convolution& whole) {
  const auto* const clipped = std::get_if<recipe::Clipped>(&whole.method);
  const auto* const tiles =
      std::get_if<recipe::ExactTiles>(&(clipped != nullptr ? *clipped->block_sums : whole).method);
  return tiles != nullptr ? tiles->max_primes : 0;
}

}  // namespace

std::optional<Streaming> stream_within(const recipe::Convolution& whole, i64 limit, const Machine& machine) {
  const recipe::Method& method = whole.common();
  // The values of the chunks to come are not known, so a worker has room for the most primes.
  recipe::Request request{
      .transforms = method.transforms, .asked = method.asked, .primes = max_primes_of(whole)};
  Streaming streaming;
  const auto halve = [&](i64 halos) {
    if (!halve_result(request.job, halos)) return false;
    lay_out(request.job, streaming);
    return true;
  };
  for (int workers = max_workers; workers > 0; workers /= 2) {
    request.job = method.job;
    lay_out(request.job, streaming);
    while (streaming.chunk_bytes() > usual_chunk_bytes && halve(16)) {
    }
    do {
      const i64 left = limit / workers - 2 * streaming.chunk_bytes();
      request.memory_limit = left - workspace_alignment;
      std::optional<Candidate> found = choose(request, machine);
      if (!found || (workers > 1 && left < streaming.chunk_bytes())) continue;
      streaming.chunks = count_blocks(method.job, request.job);
      streaming.workers = static_cast<int>(std::min<i64>(workers, streaming.chunks));
      streaming.recipe = std::move(found->recipe);
      return streaming;
    } while (halve(workers > 1 ? 4 : 1));
  }
  return std::nullopt;
}

Streaming plan_streaming(const recipe::Convolution& whole, const Machine& machine) {
  const auto attempt = [&](i64 limit) {
    return stream_within(whole, limit - whole.common().kept_bytes, machine);
  };
  const i64 limit = whole.common().memory_limit + workspace_alignment;
  if (std::optional<Streaming> found = attempt(limit)) return *std::move(found);
  detail::fail_to_fit("max_memory is ", limit,
                      " bytes, but taking these host arrays through the device needs at least ",
                      min_limit(limit, attempt));
}

}  // namespace papilio::convolve_planner
