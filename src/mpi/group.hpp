// How the ranks agree: on failures, on their arguments, and on numbers.
#pragma once

#include <array>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "base/numbers.hpp"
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
      Extents none;
      const Agreed failure = meet(std::current_exception(), none);
      throw Error(failure.code, failure.message.data());
    }
  }

  /// A communicator of the same ranks, on which a failure of MPI ends the program: the ranks could not agree
  /// on it, and messages under way would outlive their buffers.
  [[nodiscard]] MPI_Comm duplicate() const;

  /// Throws if another rank has failed.
  void agree() const;
  /// The same, and gives the greatest of each of these numbers over all ranks. None may be negative.
  [[nodiscard]] Extents greatest(Extents numbers) const;
  [[nodiscard]] bool any(bool condition) const { return greatest({condition ? 1 : 0})[0] != 0; }
  /// Throws unless all ranks give the same words.
  void check_same(const std::string& words) const;

  /// Combines each value with its fellows on the other ranks, by `Plain::join`. All ranks get the same bits.
  template <class Plain>
  void join(std::span<Plain> values) const {
    // NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
    reduce(std::as_writable_bytes(values), sizeof(Plain),
           [](void* from, void* to, int* count, MPI_Datatype*) {
             for (int index = 0; index < *count; ++index)
               static_cast<Plain*>(to)[index].join(static_cast<Plain*>(from)[index]);
           });
  }
  template <class Plain>
  [[nodiscard]] Plain joined(Plain own) const {
    join(std::span(&own, 1));
    return own;
  }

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
  /// The failure of the first rank that has one, or one with no code. The numbers become their greatest.
  [[nodiscard]] Agreed meet(const std::exception_ptr& failure, Extents& numbers) const;
  void reduce(std::span<std::byte> values, int value_bytes, MPI_User_function* join) const;
  /// The failure for an MPI status, which a caller's communicator gives if its error handler returns.
  static Agreed failure_of(int status);

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace papilio::mpi
