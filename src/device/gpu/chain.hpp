// Two passes in one launch, so that the second reads from L2 what the first has just written.
//
// Tiles come in groups: a tile of the second pass needs all tiles of its group from the first. A block draws
// a ticket t, does tile t of the first pass, and then tile t - lag of the second. With a lag of at least one
// group, it waits only for blocks that drew earlier tickets. Those are running, so no wait is endless.
#pragma once

#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

struct Relay {
  /// The next ticket, and then the finished tiles of each group. All start at zero.
  u32* counters;
  u32 groups;
  /// In each pass, and the larger of the two: a group has that many tickets.
  u32 group_tiles[2];
  u32 group_tickets;
  u32 lag;

  [[nodiscard]] PAPILIO_KERNEL u32 blocks() const { return groups * group_tickets + lag; }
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
    u32 number = ticket / relay.group_tickets;
    u32 tile = ticket % relay.group_tickets;
    if (number < relay.groups && tile < relay.group_tiles[0]) {
      first.run_tile(group, number * relay.group_tiles[0] + tile);
      kernel::barrier(group);
      if (group.is_leader()) kernel::atomic_add<MemoryOrder::release>(finished + number, 1);
    }
    number = (ticket - relay.lag) / relay.group_tickets;
    tile = (ticket - relay.lag) % relay.group_tickets;
    if (ticket < relay.lag || tile >= relay.group_tiles[1]) return;
    if (group.is_leader()) {
      while (kernel::atomic_load<MemoryOrder::acquire>(finished + number) < relay.group_tiles[0]) {
      }
    }
    kernel::barrier(group);
    second.run_tile(group, number * relay.group_tiles[1] + tile);
  }
};

}  // namespace papilio::gpu
