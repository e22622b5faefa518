// The host's side of a transfer. The link runs at full speed only from and to pinned memory.
#pragma once

#include <mutex>
#include <vector>

#include "runtime/backend.hpp"

namespace papilio::launch {

/// Pinning takes longer than the copy that it serves, so blocks are kept for later runs.
class PinnedBlocks {
 public:
  using Block = std::shared_ptr<std::byte[]>;

  /// Returns an idle block of `bytes` to twice as many, or else the one that `pin` makes.
  [[nodiscard]] Block take(i64 bytes, const std::function<Block()>& pin);

 private:
  struct Kept {
    Block block;
    i64 bytes;
  };

  std::mutex mutex_;
  std::vector<Kept> kept_;
};

/// The driver stages pageable memory on one thread. From this size on, there is a piece for each of our
/// threads, and they do it instead.
inline constexpr i64 min_bytes_in_pieces = 16 << 20;

/// Copies between pageable memory and the device through pinned blocks, on several threads, and waits.
void transfer_in_pieces(const detail::Backend& backend, const void* from, void* to, i64 bytes,
                        bool to_device);

}  // namespace papilio::launch
