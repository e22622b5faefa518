// The vector routines of Fourier transforms, which routines_isa.cpp compiles for each instruction set.
//
// Arrays hold mixed (interleaved) points: a real part, then its imaginary part. Tiles hold packets: the real
// parts of `lanes` points, then their imaginary parts. Strides count points, and pitches and spans count
// packets.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "network/cpu/routines.hpp"
#include "ring/root_table.hpp"

namespace papilio::cpu {

using math::i64;

/// The largest prime that a step can have as its radix.
inline constexpr int max_radix = 127;

/// Which of `lanes` neighbouring points a lane holds. This order needs no shuffle across 16-byte blocks. For
/// 8 floats it is 0, 1, 4, 5, 2, 3, 6, 7.
constexpr int point_of_lane(int lane, int lanes, int real_bytes) {
  const int half = 8 / real_bytes;
  return lanes == 1 ? 0 : lane / half % 2 * (lanes / 2) + lane / (2 * half) * half + lane % half;
}

struct Radix {
  int size;
  /// For a prime above 16, the powers w^(k j) of the forward root, for j from 1 to size / 2, in a row for
  /// each k from 1 on. The rows are a multiple of four. Otherwise it is null.
  const void* roots;
};

/// The first DIT step, which has no twiddles. Butterfly j reads input 0 at point j * stride, and input i > 0
/// at `first + (i - 1) * step` from there. Reading inputs 1 and up in reverse gives the inverse transform.
struct Leaves {
  Radix radix;
  i64 count;
  /// Butterfly j fills block `blocks[j]` of the tile. This is the digit reversal of DIT.
  const math::i32* blocks;
  i64 stride;
  i64 first;
  i64 step;
};

/// A later DIT step, which joins `radix` neighbouring transforms of `span` packets each into one.
struct Combination {
  Radix radix;
  i64 span;
  /// For each place in the span, the twiddles of inputs 1 and up.
  const void* twiddles;
  /// The last step multiplies input 0 by this. The other inputs' twiddles include it.
  double scale;
};

/// Neighbouring columns that are transformed together, `lanes` or more. Each group of `lanes` columns lies
/// `pitch` after the one before. If `width` is no multiple of `lanes`, the last group overlaps its neighbour.
struct Tile {
  void* data;
  i64 width;
  i64 pitch;
  /// The source is far out of cache, so the first step prefetches its next rows.
  bool fetches_ahead = false;
};

/// The twiddles between the passes of the four-step algorithm: w^(k q) for row k, where q is `exponent` in
/// the tile's first column.
struct Twist {
  /// The powers of w, always in double precision.
  math::RootTable roots;
  i64 exponent;
  /// For `twist_transposed`, where q grows by one with each column: a packet of w^(k column) for each row k.
  /// If there are no `roots`, this is the full table, with such rows for each group of the tile's columns.
  const void* packets;
};

/// A matrix of mixed points with dense rows.
struct Matrix {
  void* data;
  i64 stride;
  Storing storing = Storing::plainly;
  /// The next line's input and output, which the last step of a line prefetches. Either may be null.
  const void* next_in = nullptr;
  const void* next_out = nullptr;
};

/// How points are multiplied by factors.
struct Multiplying {
  /// The points are conjugated first, and the products afterwards.
  bool before = false;
  bool after = false;
  /// The factors lie at descending addresses.
  bool mirrors = false;
  bool negates = false;
  /// The points are real numbers, or only the real parts of the products are written.
  bool reads_reals = false;
  bool writes_reals = false;
};

/// Real numbers that lie `step` apart, from -2 to 2, and their sign.
struct RealRun {
  const void* data;
  i64 step;
  int sign;
  /// Every second one has the opposite sign.
  bool alternates = false;
};

struct FftRoutines {
  using Begin = void (*)(const Leaves& step, const void* from, const Tile& tile);
  using Combine = void (*)(const Combination& step, void* data, i64 blocks);
  using Finish = void (*)(const Combination& step, const Tile& tile, const Matrix& to);
  /// The routines of one radix: for a first step, which reads an array; for a middle step, in the tile; and
  /// for a last step, which writes an array.
  struct Steps {
    Begin begin;
    Combine combine;
    Finish finish;
  };

  /// It is 0 if there are no routines.
  int lanes = 0;
  /// The steps in which lanes hold neighbouring columns.
  Steps (*for_columns)(int radix) = nullptr;
  /// The steps in which lanes hold neighbouring points of one line. The first radix must be a multiple of
  /// `lanes`.
  Steps (*for_line)(int radix) = nullptr;

  /// Writes the tile's rows, each with one twiddle.
  void (*twist)(const Twist& twist, const Tile& tile, i64 rows, const Matrix& to) = nullptr;
  /// Writes the tile's columns as rows, each point with its own twiddle. It needs at least `lanes` rows.
  void (*twist_transposed)(const Twist& twist, const Tile& tile, i64 rows, const Matrix& to) = nullptr;
  /// Transposes out of place. It needs at least `lanes` rows and columns.
  void (*transpose)(const Matrix& from, i64 rows, i64 columns, const Matrix& to) = nullptr;
  /// The same for real numbers, which the strides then count.
  void (*transpose_reals)(const Matrix& from, i64 rows, i64 columns, const Matrix& to) = nullptr;

  /// Applies math::real_postprocess to terms k and `half - k`, for each k in [first, end).
  void (*real_postprocess)(const void* from, const void* factors, i64 half, i64 first, i64 end,
                           void* to) = nullptr;
  void (*multiply)(const void* from, const void* factors, i64 count, void* to, Multiplying how) = nullptr;
  /// Multiplies each point j by `coarse` (1 + fine[j]), in place.
  void (*rotate)(void* data, const void* fine, math::Complex<double> coarse, i64 count) = nullptr;
  /// Writes `count` numbers of a run densely, or of each of two runs by turns.
  void (*copy_run)(const RealRun& from, i64 count, void* to) = nullptr;
  void (*zip_runs)(const RealRun& even, const RealRun& odd, i64 count, void* to) = nullptr;
};

/// An instruction set's routines on its own vectors, and on narrower ones. Either may be absent. Each width
/// is compiled for only one instruction set.
struct FftChoices {
  FftRoutines native;
  FftRoutines narrow;
};

PAPILIO_FOR_EACH_ISA(template <class Real> FftChoices fft_routines())

}  // namespace papilio::cpu
