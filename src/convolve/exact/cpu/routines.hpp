// The vector routines of exact convolution. They work on planes: tiles of doubles in row-major order. A count
// is a whole number of packets.
#pragma once

#include "convolve/exact/strategy.hpp"
#include "convolve/overlap_save/cpu/routines.hpp"

namespace papilio::cpu {

/// The results of a run of cells. An integer is the sum of its entries in the first few rows, and a float is
/// in the first.
struct Results {
  static constexpr i64 cells = 256;
  static constexpr int max_rows = 6;
  alignas(64) double rows[max_rows][cells];
};

/// Cell x gets the sum of sign * weights[j] * plane[x - offsets[j]].
struct Terms {
  const double* plane;
  const i64* offsets;
  const double* weights;
  i64 count;
  double sign;
};

/// The sum of sign * weights[i * pitch + k] * signal[k - rows[i]], for each row i and k in [begin, end). The
/// signal's plane starts `before` cells earlier. Rows of weights are whole packets.
struct Dot {
  const double* signal;
  const double* weights;
  i64 pitch;
  const i64* rows;
  i64 row_count;
  i64 begin;
  i64 end;
  i64 before;
  double sign;
};

/// The members of a math::exact::Sum, which is another type for each instruction set.
struct DotSum {
  double head;
  double tail;
  double size;
};

struct ExactRoutines {
  /// Without `fine`, it leaves out the lowest bits.
  math::exact::InputStats<double> (*stats)(const double* numbers, i64 count, bool fine);
  /// Sets the numbers that are not finite to zero. Returns whether there were any.
  bool (*clean)(double* numbers, i64 count);
  /// Makes packets of complex points. The numbers `next` further on are asked for meanwhile.
  void (*interleave)(const double* re, const double* im, i64 count, i64 next, double* to);
  /// From one half of such packets. Returns false if a cell lies beyond the attempt's slack.
  bool (*settle)(const math::exact::TilePlan& tile_plan, const math::exact::Target& target,
                 const double* from, double factor, i64 count, Results& results);
  /// Returns the rows that it has set.
  int (*sum)(const math::exact::TilePlan& tile_plan, const math::exact::Policy& policy, const Terms* terms,
             i64 count, Results& results);
  /// Adds to `start`.
  DotSum (*dot)(const Dot& dot, int lift, bool in_pairs, DotSum start);
  /// For any count, to a real type. Returns false if it met a NaN, or an integer that does not fit. The
  /// cells `ahead` bytes further on are asked for meanwhile.
  bool (*write)(const double* numbers, i64 count, Type type, char* to, i64 stride, i64 ahead);
  /// Of the first NaN from `first` on, or else at least `end`.
  i64 (*find_nan)(const double* numbers, i64 first, i64 end);
};

/// The points of all channels of a tile, which lie `stride` bytes apart: those of each prime together.
struct Channels {
  const void* primes;
  const void* points;
  i64 stride;
};

struct ResidueRoutines {
  /// `second` may be null. The numbers and points `next` further on are asked for meanwhile.
  void (*enter)(const void* prime, const math::exact::Reading& reading, int channel, const double* first,
                const double* second, i64 count, i64 next, void* to);
  /// Returns the rows that it has set.
  int (*leave)(const math::exact::TilePlan& tile_plan, const math::exact::Policy& policy,
               const Channels& channels, int part, i64 count, Results& results);
};

struct ModularRoutines {
  TileRoutines tile;
  ResidueRoutines residues;
};

PAPILIO_FOR_EACH_ISA(ExactRoutines exact_routines())
PAPILIO_FOR_EACH_ISA(ModularRoutines exact_float_routines())
/// It has no lanes where doubles are fast.
PAPILIO_FOR_EACH_ISA(ModularRoutines exact_word_routines())

}  // namespace papilio::cpu
