// The recipe of a number-theoretic transform: its plan as plain, printable data.
#pragma once

#include <optional>
#include <ostream>

#include "base/bytes.hpp"
#include "network/network.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

/// The unsigned type of the words of a field's elements.
constexpr Type word_of(i64 element_bytes) { return element_bytes == 4 ? Type::uint32 : Type::uint64; }

/// What the lanes of a CPU's last step hold. Its blocks are the leaves.
enum class Leaves {
  /// Neighbouring items, as in all other steps.
  by_items,
  /// A leaf each, so the step transposes.
  by_lanes,
  /// The same, for a single line. A leaf's twiddle is the product of one that repeats every 256 leaves and
  /// one
  /// that depends only on its block two steps before and on its place in the leaf. So that step carries the
  /// second, with twiddles by lanes, and the leaves read the first from one small table.
  carried,
};

/// One direction of a batch of number-theoretic transforms, or of extensions.
struct Ntt {
  Network network;
  /// The merges that first take an extension's input to coefficients, or that end a product. They have the
  /// steps of `network`.
  std::optional<Network> inverse{};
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
  /// On a GPU: whether a pass of `inverse` and one of `network` can share their registers, as a gpu::Fusion.
  bool fuses = false;
  /// Whether the passes before the last work on a dense copy in the workspace.
  bool uses_copy = false;
  /// Above 1, a tile holds this many lines that lie side by side, as the columns of a row-major matrix do.
  i64 columns = 1;
  Leaves leaves = Leaves::by_items;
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
