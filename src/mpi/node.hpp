// The memory that the ranks of one machine share, in a window of MPI.
#pragma once

#include <cstddef>
#include <memory>

#include "mpi/group.hpp"
#include "partition/route.hpp"

namespace papilio::mpi {

/// What a rank learns of the others on its machine.
struct Neighbours {
  /// The nodes are the longest equal runs of consecutive ranks of which each lies on one machine. If any rank
  /// has a GPU, each rank is a node.
  Nodes nodes{};
  bool has_gpus = false;
  /// How many ranks may be using this rank's device.
  int device_users = 1;

  /// Collective.
  static Neighbours of(const Group& group, const Device& device);
};

/// A plan's loan of memory that the other ranks of its node can reach.
///
/// Freeing a window waits for all of its ranks, and a plan that an exception destroys on one rank must not
/// wait. So windows belong to the caller's communicator, which lends them to its plans. They hold no pages
/// between loans.
class SharedMemory {
 public:
  /// Collective. `owner` is the caller's communicator, which the group's is a duplicate of.
  SharedMemory(const Group& group, MPI_Comm owner, Nodes nodes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { release(); }

  /// Whether ranks share memory. That ends for good once a reservation has failed, or the owner is freed.
  [[nodiscard]] bool is_usable() const;
  [[nodiscard]] i64 bytes() const;
  /// Gives each rank this much, or on all ranks returns false. Collective, with the same number on all.
  bool reserve(i64 bytes);
  /// Gives this rank's pages back to the system.
  void release();

  /// The memory of a rank of this node.
  [[nodiscard]] std::byte* of(int rank) const;
  /// Waits for the node's ranks, after which each sees what the others wrote.
  void synchronize() const;

 private:
  class Window;

  const Group& group_;
  Nodes nodes_;
  std::shared_ptr<Window> window_;
  i64 bytes_ = 0;
};

}  // namespace papilio::mpi
