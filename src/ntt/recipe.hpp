// The recipe of a number-theoretic transform: its plan as plain, printable data.
#pragma once

#include <ostream>

#include "base/bytes.hpp"
#include "network/network.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

/// The unsigned type of the words of a field's elements.
constexpr Type word_of(i64 element_bytes) { return element_bytes == 4 ? Type::uint32 : Type::uint64; }

/// One direction of a batch of number-theoretic transforms.
struct Ntt {
  Network network;
  /// The type of the input's words. A wide element has four.
  Type input_type = Type::uint64;
  /// The number of lines, over all primes.
  i64 batch = 1;
  /// Splits take natural order to bit-reversed order. Merges, from the last step up, take it back.
  bool merges = false;
  /// Whether the input is bit-reversed before the network, and whether the result is after it.
  bool reverses_input = false;
  bool reverses_output = false;
  /// An input that is shorter than the result stands for one padded with zeros. Splitting that would only
  /// copy it, so the network starts with this many blocks, which all read the input.
  i64 copies = 1;
  /// Whether the passes before the last work on a dense copy in the workspace.
  bool uses_copy = false;
  /// Whether the input may be the first points of the output.
  bool may_read_output = false;
  /// Above 1, a tile holds this many lines that lie side by side, as the columns of a row-major matrix do.
  i64 columns = 1;
  /// Whether a run may have several groups of lines.
  bool grouped = false;

  /// Whether the innermost pass is at a reversed end: it reads the input of merges, and writes the result of
  /// splits.
  [[nodiscard]] bool reverses_inner_end() const { return merges ? reverses_input : reverses_output; }
  [[nodiscard]] i64 copy_bytes() const {
    return uses_copy ? batch * network.points * point_bytes_of(network.ring) : 0;
  }
  [[nodiscard]] i64 input_bytes() const {
    return is_wide(network.ring) ? point_bytes_of(network.ring) : bytes_of(input_type);
  }
};

std::ostream& operator<<(std::ostream& stream, const Ntt& ntt);

/// Transforms along `points`, one for each index of `items` and of `groups`: at most the recipe's batch. With
/// a list of primes, each group has its own. Strides count elements, wide ones too.
struct Lines {
  const void* in;
  void* out;
  WalkAxis points;
  WalkAxis items;
  WalkAxis groups;
};

}  // namespace papilio::recipe

namespace papilio::cpu {
std::unique_ptr<Plan<recipe::Lines>> make_plan(const Processor& processor, const recipe::Ntt& ntt);
}
namespace papilio::launch {
std::unique_ptr<Plan<recipe::Lines>> make_plan(const Driver& driver, const recipe::Ntt& ntt);
}
