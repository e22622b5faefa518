// Moves one round's cells between arrays and chunks: within a node by one copy, and between nodes by
// messages.
#pragma once

#include <array>
#include <span>

#include "base/first_failure.hpp"
#include "mpi/local_cells.hpp"
#include "mpi/node.hpp"

namespace papilio::mpi {

/// A link, with this rank's own chunk.
struct Transfer {
  Link link;
  Cells chunk;
  /// The conversion between the array's type and the chunks', which the holder applies.
  const Convert* convert = nullptr;
  /// The chunk is a part of the array itself.
  bool is_in_place = false;
  /// Where the chunks of this node's ranks begin in their shared memory.
  i64 offset = 0;
  /// The array is written, and is too large for the caches.
  bool streams = false;
};

/// Whether this MPI takes the addresses of this device's memory.
bool mpi_reaches(const Device& device);

/// Buffers of one message each: `slots` to receive into, and as many to send from.
struct Mail {
  static constexpr int max_slots = 16;

  i64 message_bytes = 0;
  int slots = 0;
  /// The second serves cells that lie on a GPU, if MPI reaches those. Otherwise it is empty.
  Memory on_host{};
  Memory on_gpu{};

  [[nodiscard]] i64 bytes() const { return 2 * slots * message_bytes; }
};

/// It neither throws nor needs an allocation to succeed, so a rank that fails still takes part.
class Exchange {
 public:
  struct Means {
    const Group& group;
    Nodes nodes;
    const SharedMemory& shared;
    const Mail& mail;
    LocalCells& cells;
    Report& report;
    /// It keeps what a conversion, a device or the caller's executor throws.
    FirstFailure& failure;
  };

  explicit Exchange(const Means& means);

  /// Copies the cells that stay on this rank. That is best done just before or after the work on a chunk,
  /// while the chunk is in the cache.
  void move_own(const Transfer& transfer) const { move_with(transfer, means_.group.rank()); }
  /// Posts the first messages. The transfers must last until `finish` returns.
  void start(std::span<const Transfer> transfers);
  /// Copies to and from the chunks of this node's other ranks, and ends the messages.
  void finish();

 private:
  struct Queue {
    std::size_t transfer = 0;
    Route route;
  };
  struct Slot {
    const Transfer* transfer = nullptr;
    /// The route as it was before this message, to list its fragments again.
    Route route;
    Route::Message message{};
    std::byte* data = nullptr;
    Place place = Place::host;
    /// The message goes straight from or to its cells.
    bool is_direct = false;
  };

  [[nodiscard]] Cells chunk_of(const Transfer& transfer, int worker) const;
  /// As the holder, moves cells between the array and a worker's chunk or a message.
  void move_held(const Transfer& transfer, const Piece& held, const Piece& other) const;
  void move_with(const Transfer& transfer, int worker) const;

  [[nodiscard]] bool sends(int slot) const { return slot >= means_.mail.slots; }
  void open(bool sends, std::size_t transfer);
  /// Gives the slot the next message of its queue, if there is one.
  bool assign(int slot);
  /// Packs the slot's message, or unpacks it.
  void move_fragments(int slot) const;
  /// Posts a message in each slot that is free.
  void post();

  Means means_;
  std::span<const Transfer> transfers_;
  /// Receives come first, in each of these.
  std::array<Queue, 2> queues_{};
  std::array<Slot, 2 * Mail::max_slots> slots_{};
  std::array<MPI_Request, 2 * Mail::max_slots> requests_{};
};

}  // namespace papilio::mpi
