// Plans as plain, printable data.
#pragma once

#include <array>
#include <ostream>

#include "papilio/type.hpp"
#include "recipe/network.hpp"

namespace papilio::recipe {

/// One direction of a batch of number-theoretic transforms.
struct Ntt {
  Network network;
  Type input_type = Type::uint64;
  i64 batch = 1;
  /// Splits take natural order to bit-reversed order. Merges, from the last step up, take it back.
  bool merges = false;
  /// The result is bit-reversed once more.
  bool reverses = false;
  /// Vector lanes hold different transforms of the batch, and not neighbouring points of one.
  bool across = false;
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
