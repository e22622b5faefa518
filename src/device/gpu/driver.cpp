// What all plans on a GPU share: strided copies, uploads of tables, and the counters of chains.
#include "device/gpu/driver.hpp"

#include <algorithm>

#include "device/gpu/pinned_memory.hpp"

namespace papilio::launch {
namespace {

/// How many tiles the second pass of a chain lags beyond the one group that it must. A longer lag means less
/// waiting, but more of L2 taken.
constexpr gpu::u32 slack_tiles = 48;

}  // namespace

Uploaded::Uploaded(const Driver& driver, std::span<const std::byte> bytes) : bytes_(std::ssize(bytes)) {
  if (bytes.empty()) return;
  data_ = detail::allocate_shared(driver, bytes_);
  driver.transfer(bytes.data(), data_.get(), bytes_, driver.planning_stream());
}

gpu::Relay start_relay(const Driver& driver, std::byte* counters, i64 groups,
                       std::array<gpu::u32, 2> group_tiles, Stream stream) {
  const gpu::u32 tickets = std::ranges::max(group_tiles);
  auto* const words = reinterpret_cast<gpu::u32*>(counters);
  driver.clear(words, 1 + groups, stream);
  return {
      words, static_cast<gpu::u32>(groups), {group_tiles[0], group_tiles[1]}, tickets, tickets + slack_tiles};
}

i64 Driver::blocks_for(i64 cells) const {
  return std::min<i64>(divide_up(cells, gpu::cell_threads), 4 * machine().processors);
}

void Driver::transfer(const void* from, void* to, i64 bytes, Stream stream) const {
  const bool is_in_pieces = bytes >= min_bytes_in_pieces && is_pinned(from) != is_pinned(to);
  if (!is_in_pieces) start_transfer(from, to, bytes, stream);
  synchronize(stream);
  if (is_in_pieces) transfer_in_pieces(*this, from, to, bytes, is_pinned(to));
}

void Driver::copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const {
  // A complex element is aligned only as its parts are.
  const auto addresses = reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
  const i64 word_bytes = std::min<i64>(element_bytes, addresses % 8 == 0 ? 8 : 4);
  const i64 words = element_bytes / word_bytes;
  gpu::Copy functor{from, to, static_cast<int>(word_bytes), 0, walk.size() * words, {}, {}, {}};
  const auto add_axis = [&](i64 extent, i64 from_stride, i64 to_stride) {
    functor.extents[functor.rank] = extent;
    functor.from_strides[functor.rank] = from_stride;
    functor.to_strides[functor.rank++] = to_stride;
  };
  for (const WalkAxis& axis : std::span(walk.axes).first(walk.rank)) {
    add_axis(axis.extent, axis.from_stride * words, axis.to_stride * words);
  }
  if (words > 1) add_axis(words, 1, 1);
  Kernel kernel{gpu::kind_of<gpu::Copy>};
  load(std::array{&kernel});
  launch(kernel, blocks_for(functor.words), &functor, stream);
}

}  // namespace papilio::launch
