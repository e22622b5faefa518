// Two passes in one launch, so that the second reads from L2 what the first has just written.
//
// Tiles come in groups: a tile of the second pass needs all tiles of its group from the first. A block draws
// a ticket t, does tile t of the first pass, and then tile t - lag of the second. With a lag of at least one
// group, it waits only for blocks that drew earlier tickets. Those are running, so no wait is endless.
#pragma once

#include "backend/gpu/shape.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

struct Relay {
  /// The next ticket, and then the finished tiles of each group. All start at zero.
  u32* counters;
  u32 tiles;
  u32 group_tiles;
  u32 lag;
};

template <class First, class Second>
struct Chain {
  Relay relay;
  First first;
  Second second;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using kernel::MemoryOrder;
    u32* const finished = relay.counters + 1;
    const u32 drawn = group.is_leader() ? kernel::atomic_add<MemoryOrder::relaxed>(relay.counters, 1) : 0;
    const u32 ticket = kernel::broadcast(group, drawn);
    if (ticket < relay.tiles) {
      first.run_tile(group, ticket);
      kernel::barrier(group);
      if (group.is_leader())
        kernel::atomic_add<MemoryOrder::release>(finished + ticket / relay.group_tiles, 1);
    }
    if (ticket < relay.lag) return;
    const u32 tile = ticket - relay.lag;
    if (group.is_leader()) {
      while (kernel::atomic_load<MemoryOrder::acquire>(finished + tile / relay.group_tiles) <
             relay.group_tiles) {
      }
    }
    kernel::barrier(group);
    second.run_tile(group, tile);
  }
};

}  // namespace papilio::gpu
