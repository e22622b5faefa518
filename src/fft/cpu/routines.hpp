// The vector routines of Fourier transforms, which isa/ compiles for each instruction set.
//
// Arrays hold mixed points: a real part, then its imaginary part. Tiles hold packets: the real parts of
// `lanes` points, then their imaginary parts. Strides count points, and pitches and spans count packets.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "network/cpu/routines.hpp"
#include "ring/root_table.hpp"

namespace papilio::cpu {

using math::i64;

/// The largest prime that a step can have as its radix.
inline constexpr int max_radix = 127;

/// Which of `lanes` neighbouring points a lane holds. This order needs no shuffle across 16-byte blocks.
constexpr int point_of_lane(int lane, int lanes, int real_bytes) {
  const int half = 8 / real_bytes;
  return lanes == 1 ? 0 : lane / half % 2 * (lanes / 2) + lane / (2 * half) * half + lane % half;
}

struct Radix {
  int size;
  /// For a prime above 16: the powers of the forward root of that order.
  const void* roots;
};

/// The first step. Butterfly j reads the points from j * stride on: input 0 there, and input i > 0 at
/// `first + (i - 1) * step` from it. With the inputs in reverse, the transform is the inverse one.
struct Leaves {
  Radix radix;
  i64 count;
  /// The block of the tile that each butterfly fills.
  const math::i32* blocks;
  i64 stride;
  i64 first;
  i64 step;
};

/// A later step: it joins neighbouring transforms of `span` packets each.
struct Combination {
  Radix radix;
  i64 span;
  /// Those of inputs 1 and up, for each place in the span.
  const void* twiddles;
  /// In the last step: the factor of input 0. The twiddles hold it too.
  double scale;
};

/// At least a packet of neighbouring columns. Each packet of them lies `pitch` after the one before, and the
/// last one overlaps its neighbour if it must.
struct Tile {
  void* data;
  i64 width;
  i64 pitch;
  /// The first step asks for the next rows, which lie far out of cache.
  bool fetches_ahead = false;
};

/// The twiddles between passes: w^(k q) for row k, where q is `exponent` in the first column.
struct Twist {
  /// In double precision.
  math::RootTable roots;
  i64 exponent;
  /// Where q grows by one with each column: a packet of w^(k column) for each row. If there are no `roots`,
  /// it is the whole table, for each packet of the tile in turn.
  const void* packets;
};

/// A matrix of mixed points with dense rows.
struct Matrix {
  void* data;
  i64 stride;
  Storing storing = Storing::plainly;
  /// For a line, or null: the next line's input and output, which its last step asks for.
  const void* next_in = nullptr;
  const void* next_out = nullptr;
};

struct FftRoutines {
  using Begin = void (*)(const Leaves& step, const void* from, const Tile& tile);
  using Combine = void (*)(const Combination& step, void* data, i64 blocks);
  using Finish = void (*)(const Combination& step, const Tile& tile, const Matrix& to);
  struct Steps {
    Begin begin;
    Combine combine;
    Finish finish;
  };

  /// 0 if there are no routines.
  int lanes = 0;
  /// Lanes hold neighbouring columns.
  Steps (*for_columns)(int radix) = nullptr;
  /// Lanes hold neighbouring points of one line. The first radix is a multiple of the lanes.
  Steps (*for_line)(int radix) = nullptr;

  /// Writes the tile's rows, each with one twiddle.
  void (*twist)(const Twist& twist, const Tile& tile, i64 rows, const Matrix& to) = nullptr;
  /// Writes its columns as rows, each point with its own twiddle. It needs as many rows as lanes.
  void (*twist_transposed)(const Twist& twist, const Tile& tile, i64 rows, const Matrix& to) = nullptr;
  /// It needs as many rows and columns as lanes.
  void (*transpose)(const Matrix& from, i64 rows, i64 columns, const Matrix& to) = nullptr;

  /// math::untangle on each k and `half - k`, for k in [first, end).
  void (*real_postprocess)(const void* from, const void* factors, i64 half, i64 first, i64 end,
                           void* to) = nullptr;
  /// Multiplies points by factors. Each flag conjugates: the points before, or the products after.
  void (*multiply)(const void* from, const void* factors, i64 count, void* to, bool before,
                   bool after) = nullptr;
};

/// Either may have no routines. Each width is in one instruction set alone.
struct FftChoices {
  FftRoutines native;
  FftRoutines narrow;
};

PAPILIO_FOR_EACH_ISA(template <class Real> FftChoices fft_routines())

}  // namespace papilio::cpu
