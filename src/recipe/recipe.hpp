// Plans as plain, printable data.
#pragma once

#include <array>
#include <ostream>

#include "papilio/layout.hpp"
#include "recipe/network.hpp"

namespace papilio::recipe {

/// The unsigned type of the words of a field's elements.
constexpr Type word_of(i64 element_bytes) { return element_bytes == 4 ? Type::uint32 : Type::uint64; }

/// One direction of a batch of number-theoretic transforms.
struct Ntt {
  Network network;
  /// Wide elements have four words of it.
  Type input_type = Type::uint64;
  /// The lines in all, of every prime.
  i64 batch = 1;
  /// Splits take natural order to bit-reversed order. Merges, from the last step up, take it back.
  bool merges = false;
  /// The input is bit-reversed first, and the result afterwards.
  bool reverses_input = false;
  bool reverses_output = false;
  /// An input that is shorter than the result stands for one padded with zeros. Splitting that would only
  /// copy it, so the network starts with this many blocks, which all read the input.
  i64 copies = 1;
  /// The passes before the last work on a dense copy in the workspace.
  bool uses_copy = false;
  /// The input may be the first points of the output.
  bool may_read_output = false;
  /// Above 1, a tile holds this many lines that lie side by side, as the columns of a row-major matrix do.
  i64 columns = 1;
  /// Whether a run may have several groups of lines.
  bool grouped = false;

  /// Whether the end that the innermost pass has is reversed.
  [[nodiscard]] bool reverses_inner_end() const { return merges ? reverses_input : reverses_output; }
  [[nodiscard]] i64 copy_bytes() const {
    return uses_copy ? batch * network.points * point_bytes(network.ring) : 0;
  }
  [[nodiscard]] i64 input_bytes() const {
    return is_wide(network.ring) ? point_bytes(network.ring) : static_cast<i64>(size_of(input_type));
  }
};

/// Work on cells, modulo one number or each of a list.
struct Cellwise {
  bool wide = false;
  /// The math::CellConstants of each modulus.
  std::vector<std::byte> constants{};
  /// Where the moduli are odd primes, a network of no steps names them and their ring, for vectors.
  Network field{};
};

/// One axis of a convolution, and how overlap-save cuts it.
struct Axis {
  /// Its index in the caller's arrays, or -1 where they have none.
  int source = -1;
  i64 signal = 1;
  i64 filter = 1;
  /// The cells of the full result that are wanted.
  i64 start = 0;
  i64 length = 1;

  /// Tile t reads `tile` cells of the signal from origin + t * step. Of its results, it drops `skip`, and
  /// writes the next `step` from t * step on.
  i64 tile = 1;
  i64 origin = 0;
  i64 skip = 0;
  i64 step = 1;
  i64 tiles = 1;
};

struct Convolution {
  enum class Method { float_sums, integer_sums, tiles };
  Method method = Method::float_sums;
  /// The signal is the input that is cut into tiles: `a`, unless this is set.
  bool swapped = false;
  Type signal_type = Type::float64;
  Type filter_type = Type::float64;
  Type result_type = Type::float64;
  /// Rows, then columns.
  std::array<Axis, 2> axes{};
  Network network{};
  /// How many tiles go through the passes together, where there are several passes.
  i64 tiles_at_once = 1;

  /// A real tile is held as a complex one of half the size: along this axis, its first half is the real
  /// part and its second half the imaginary part. Products modulo X^n - i are then real ones modulo
  /// X^2n + 1, which serves overlap-save as well as X^2n - 1 does, and needs no step to untangle.
  [[nodiscard]] int folded_axis() const { return axes[0].tile > 1 ? 0 : 1; }
  [[nodiscard]] i64 tiles() const { return axes[0].tiles * axes[1].tiles; }
};

std::ostream& operator<<(std::ostream& stream, const Ntt& ntt);
std::ostream& operator<<(std::ostream& stream, const Convolution& convolution);

}  // namespace papilio::recipe
