// The host's side of a transfer.
#include "device/gpu/pinned_memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "base/workers.hpp"

namespace papilio::launch {
namespace {

constexpr i64 max_kept_bytes = 128 << 20;
/// A piece of this size hides the latency of a transfer.
constexpr i64 piece_bytes = 2 << 20;
/// A core copies at about a fifth of the link's speed, and waits for the link meanwhile.
constexpr unsigned max_threads = 8;

}  // namespace

PinnedBlocks::Block PinnedBlocks::take(i64 bytes, const std::function<Block()>& pin) {
  const std::scoped_lock lock(mutex_);
  const auto is_idle = [](const Kept& kept) { return kept.block.use_count() == 1; };
  i64 total = bytes;
  for (const Kept& kept : kept_) {
    if (is_idle(kept) && kept.bytes >= bytes && kept.bytes <= 2 * bytes) {
      std::atomic_thread_fence(std::memory_order_acquire);  // After all that its last user did.
      return kept.block;
    }
    total += kept.bytes;
  }
  std::erase_if(kept_, [&](const Kept& kept) {
    const bool goes = total > max_kept_bytes && is_idle(kept);
    if (goes) total -= kept.bytes;
    return goes;
  });
  Block block = pin();
  if (total <= max_kept_bytes) kept_.push_back({block, bytes});
  return block;
}

void transfer_in_pieces(const detail::Backend& backend, const void* from, void* to, i64 bytes,
                        bool to_device) {
  std::atomic<i64> next = 0;
  const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, max_threads);
  run_workers(static_cast<int>(threads), [&](int /*worker*/, const FirstFailure& failure) {
    const std::shared_ptr<void> stream = backend.new_stream();
    const std::shared_ptr<std::byte[]> pinned = backend.host_memory(piece_bytes);
    for (i64 at = 0; !failure.has_failed() && (at = next.fetch_add(piece_bytes)) < bytes;) {
      const i64 count = std::min(piece_bytes, bytes - at);
      const std::byte* const source = static_cast<const std::byte*>(from) + at;
      std::byte* const sink = static_cast<std::byte*>(to) + at;
      if (to_device) {
        std::memcpy(pinned.get(), source, count);
        backend.transfer(pinned.get(), sink, count, stream.get());
      } else {
        backend.transfer(source, pinned.get(), count, stream.get());
        std::memcpy(sink, pinned.get(), count);
      }
    }
  });
}

}  // namespace papilio::launch
