// All that sends messages: agreeing on failures, and moving boxes between ranks.
#pragma once

#include <array>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "base/first_failure.hpp"
#include "mpi/rows.hpp"
#include "papilio/mpi.hpp"

namespace papilio::mpi {

/// The ranks of a communicator.
///
/// Every stretch of communication begins with `agree`, and nothing throws during one. So a rank that fails
/// anywhere else only has to join one more agreement, which is where the other ranks go next. `guard` does
/// that.
class Group {
 public:
  explicit Group(MPI_Comm communicator);

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Calls `work`, which may use the members below. All ranks return, or all throw the same Error.
  template <class Work>
  void guard(const Work& work) const {
    try {
      work();
      agree();
    } catch (const Agreed& failure) {
      throw Error(failure.code, failure.message.data());
    } catch (...) {
      const Agreed failure = meet(std::current_exception());
      throw Error(failure.code, failure.message.data());
    }
  }

  /// A communicator of the same ranks, on which a failure of MPI ends the program: the ranks could not agree
  /// on it, and messages under way would outlive their buffers.
  [[nodiscard]] MPI_Comm duplicate() const;

  /// Throws if another rank has failed.
  void agree() const;
  /// Throws unless all ranks give the same words.
  void check_same(const std::string& words) const;

  template <class Plain>
  [[nodiscard]] std::vector<Plain> gather(const Plain& own) const {
    std::vector<Plain> all(size_);
    agree();
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator_);
    return all;
  }

 private:
  /// A failure that all ranks know of. It allocates nothing, so that it can report a lack of memory.
  struct Agreed {
    ErrorCode code{};
    std::array<char, 2048> message{};
  };
  /// The failure of the first rank that has one, or one with no code.
  [[nodiscard]] Agreed meet(const std::exception_ptr& failure) const;
  /// The failure for an MPI status, which a caller's communicator gives if its error handler returns.
  static Agreed failure_of(int status);

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 0;
};

/// A link, with this rank's own chunk.
struct Transfer {
  Link link;
  Piece chunk;
  Type chunk_type = Type::float64;
  /// The conversion of the cells, which their receiver applies.
  const Convert* convert = nullptr;
  /// The chunk is a part of the array itself.
  bool is_in_place = false;
};

/// Moves one round's chunks, through a few buffers of one message each. It neither allocates nor throws.
class Exchange {
 public:
  /// The messages under way at once, each way.
  static constexpr int slots = 8;

  struct Means {
    const Group& group;
    const cpu::Threads& threads;
    i64 message_bytes;
    Report& report;
    /// It keeps what a conversion or the caller's executor throws.
    FirstFailure& failure;
  };

  /// `buffers` has room for twice `slots` messages.
  Exchange(const Means& means, int tag, std::byte* buffers);

  /// Posts the first messages. The transfers must last until `finish` returns.
  void start(std::span<const Transfer> transfers);
  void finish();

 private:
  struct Queue {
    std::size_t transfer = 0;
    Route route;
  };
  /// What a receive buffer holds, unless `transfer` is null.
  struct Arrival {
    const Transfer* transfer = nullptr;
    Piece place;
  };

  void open(bool sends, std::size_t transfer);
  void post(int slot);
  /// Packs a message, or with `arrives` puts cells where they belong.
  void move(const Transfer& transfer, const Piece& from, const Piece& to, bool arrives) const;
  /// Copies the cells that stay on this rank. That is done just before or after the work on a chunk, while
  /// the chunk is in the cache.
  void move_own(bool gathered) const;
  [[nodiscard]] Piece buffer_of(int slot, const Transfer& transfer, const Box& box) const;

  Means means_;
  int tag_;
  std::byte* buffers_;
  std::span<const Transfer> transfers_;
  /// Receives come first, here and in `requests_`.
  std::array<Queue, 2> queues_{};
  std::array<MPI_Request, 2 * slots> requests_{};
  std::array<Arrival, slots> arrivals_{};
};

}  // namespace papilio::mpi
