// Two passes in one launch, so that the second reads from L2 what the first has just written.
//
// Tiles come in groups: a tile of the second pass needs all tiles of its group from the first. A block draws
// a ticket t from a counter, does tile t of the first pass, and then tile t - lag of the second.
//
// This cannot deadlock. With T tickets in a group, tile t - lag needs the tickets below t - lag + T at most,
// and lag >= T. So a block waits only for blocks that drew earlier tickets. Those are running already, and do
// their first tile without waiting.
#pragma once

#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// The schedule of a chain, and the counters through which its first pass hands tiles to its second.
struct Relay {
  /// Word 0 is the next ticket, and word 1 + g counts the finished first-pass tiles of group g. All start at
  /// zero.
  u32* counters;
  u32 groups;
  /// The tiles of one group in each pass. A group takes as many tickets as the larger of the two.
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
