// The rounds of one pass. In each step a rank works on one chunk, while the next is gathered and the last is
// scattered. So even and odd rounds use the two halves of each buffer.
//
// Where ranks share memory, their chunks lie in it. A local transform then reads what the holders wrote
// there, and its last store is what they read, so each cell is copied once. A barrier ends each step.
#pragma once

#include <array>
#include <string_view>

#include "mpi/runner.hpp"

namespace papilio::mpi {

class Runner::Pipeline {
 public:
  /// Takes the buffers. Collective.
  Pipeline(Runner& runner, const DistributedPass& pass, const Array& target);

  /// The most rounds of any rank.
  [[nodiscard]] i64 rounds() const { return rounds_; }
  /// How cells go between ranks, as words that end a description.
  [[nodiscard]] std::string_view way() const;
  /// Collective.
  void run();

 private:
  /// Finds the bytes of each half, and takes them. Returns false if shared memory has failed.
  bool take_buffers();
  /// A source's chunks in one round, or with `Role::result` the result's.
  [[nodiscard]] Transfer transfer_of(int role, i64 round) const;
  /// Gives the cells of a round's sources that no rank holds their value.
  void fill(i64 round) const;
  void work(i64 round, const Exchange& exchange) const;

  Runner& runner_;
  const DistributedPass& pass_;
  const Array& target_;
  int sources_;
  Place place_;
  bool is_shared_ = false;
  /// The result overwrites its source, whose cache lines this core has by then. The rounds take the four
  /// halves of both buffers in turn.
  bool is_aliased_ = false;
  i64 rounds_ = 0;
  /// For each role, the bytes of half its buffer, and the buffer's start in shared memory.
  std::array<i64, result + 1> halves_{};
  std::array<i64, result + 1> offsets_{};
};

}  // namespace papilio::mpi
