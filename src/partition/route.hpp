// The messages of an exchange: who sends which cells to whom, and in what order.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "partition/array.hpp"

namespace papilio::mpi {

/// The work of a pass. Each rank has a part, and takes one chunk of it in each round.
struct Chunks {
  Division parts;
  std::function<Blocks(const Box& part)> cut;

  Blocks operator[](int rank) const { return cut(parts[rank]); }
};

/// The box of an input that a chunk of the result needs. A larger chunk must need no less.
using Need = std::function<Box(const Box& chunk)>;

/// One round's exchange between an array, which holders have, and the chunks, which workers have.
struct Link {
  const Array* array = nullptr;
  const Chunks* chunks = nullptr;
  i64 round = 0;
  /// For a gather from the array, what a chunk needs of it. It is null for a scatter of the chunks to the
  /// array.
  const Need* need = nullptr;

  [[nodiscard]] bool gathers() const { return need != nullptr; }
  [[nodiscard]] Box box_of(int worker) const { return needed((*chunks)[worker][round]); }
  /// A box that holds those of the workers in [first, end), in all rounds.
  [[nodiscard]] Box hull(int first, int end) const { return needed(chunks->parts.hull(first, end)); }

 private:
  [[nodiscard]] Box needed(const Box& chunk) const;
};

/// A node is a run of `size` ranks that can read and write each other's chunks. The last may be shorter.
struct Nodes {
  int ranks = 1;
  int size = 1;

  [[nodiscard]] int count() const { return static_cast<int>(divide_up(ranks, size)); }
  [[nodiscard]] int first_of(int node) const {
    return static_cast<int>(std::min<i64>(i64{node} * size, ranks));
  }
  [[nodiscard]] int size_of(int node) const { return first_of(node + 1) - first_of(node); }
  /// The rank of a node that exchanges messages with this holder, for all of the node's workers.
  [[nodiscard]] int proxy(int node, int holder) const { return first_of(node) + holder % size_of(node); }
};

/// The messages between one rank and the other nodes, on one link. A holder exchanges one stream of cells
/// with each node, whatever the number of its workers, and that stream is cut into messages.
///
/// All ranks list their messages in one order: by the exclusive or of the two nodes' numbers, as in a
/// pairwise exchange, and then by the holder. A route allocates nothing, so it cannot fail in the midst of an
/// exchange.
class Route {
 public:
  /// Cells of one worker's chunk and of one piece. They lie densely in their message, from cell `offset` on.
  struct Fragment {
    int worker;
    /// The cells in the holder's memory, if this rank is the holder.
    Piece held;
    i64 offset;
  };
  struct Message {
    int peer;
    i64 cells;
  };

  Route() = default;
  /// The route of this rank as a holder, or else as its node's proxy.
  Route(const Link& link, Nodes nodes, int rank, bool holds, i64 max_cells);

  /// Calls `visit(fragment)` for each fragment of the next message, if there is one.
  template <class Visit>
  std::optional<Message> next(const Visit& visit) {
    return next_message(std::cref(visit));  // A std::function holds a reference without allocating.
  }

 private:
  using Visitor = std::function<void(const Fragment&)>;

  std::optional<Message> next_message(const Visitor& visit);
  /// Visits what is left of the current stream, as far as it fits one message, and returns its cells.
  i64 take_fragments(const Visitor& visit);
  /// Moves to the next holder that this rank serves on the current node, or to the next node.
  bool open_next_stream();
  bool find_next_node();
  /// Whether any cells may go between this rank and the nodes in [first, end).
  [[nodiscard]] bool may_meet(i64 first, i64 end) const;
  [[nodiscard]] int own_node() const { return rank_ / nodes_.size; }
  [[nodiscard]] int other_node() const { return own_node() ^ static_cast<int>(distance_); }
  [[nodiscard]] int workers_node() const { return holds_ ? other_node() : own_node(); }

  Link link_;
  Nodes nodes_;
  int rank_ = 0;
  bool holds_ = false;
  i64 max_cells_ = 1;
  /// Where the route stands. Before its first stream, the distance is 0.
  i64 distance_ = 0;
  int holder_ = 0;
  int worker_ = 0;
  int end_worker_ = 0;
  i64 piece_ = 0;
  i64 part_ = 0;
};

}  // namespace papilio::mpi
