// The vector routines of exact convolution. They work on planes, which are tiles of doubles in row-major
// order. A count of numbers must fill whole packets, unless a routine says otherwise.
#pragma once

#include "convolve/exact/strategy.hpp"
#include "convolve/overlap_save/cpu/routines.hpp"

namespace papilio::cpu {

/// The results of a run of cells. A float result is in row 0. An integer may need more than one double, and
/// is the sum of its entries in the first few rows.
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

/// The members of a math::exact::Sum, which cannot be named here: each instruction set has its own.
struct DotSum {
  double head;
  double tail;
  double size;
};

struct ExactRoutines {
  /// Without `fine`, it leaves out the statistics of the lowest bits and of the exponents.
  math::exact::InputStats<double> (*stats)(const double* numbers, i64 count, bool fine);
  /// Sets the numbers that are not finite to zero. Returns whether there were any.
  bool (*clean)(double* numbers, i64 count);
  /// Makes packets of complex points, and prefetches the numbers that lie `next` further on.
  void (*interleave)(const double* re, const double* im, i64 count, i64 next, double* to);
  /// Rounds the real or the imaginary half of such packets, times `factor`, after the FFT. Returns false if
  /// snapping moved a cell by the attempt's slack or more.
  bool (*settle)(const math::exact::TilePlan& tile_plan, const math::exact::Target& target,
                 const double* from, double factor, i64 count, Results& results);
  /// Direct sums for a run of cells, from one Terms for each part. Returns the number of rows that it has
  /// set.
  int (*sum)(const math::exact::TilePlan& tile_plan, const math::exact::Policy& policy, const Terms* terms,
             i64 count, Results& results);
  /// The direct sum of one cell, added to `start`.
  DotSum (*dot)(const Dot& dot, int lift, bool in_pairs, DotSum start);
  /// Writes any count of numbers as a real type, and prefetches the cells that lie `ahead` bytes further on.
  /// Returns false if it met a NaN, or an integer that does not fit.
  bool (*write)(const double* numbers, i64 count, Type type, char* to, i64 stride, i64 ahead);
  /// The index of the first NaN from `first` on, or at least `end` if there is none.
  i64 (*find_nan)(const double* numbers, i64 first, i64 end);
};

/// The residues of a tile. Its channels lie `stride` bytes apart, with those of each prime together.
struct Channels {
  const void* primes;
  const void* points;
  i64 stride;
};

struct ResidueRoutines {
  /// From numbers to their residues in one channel. `second` has their rests or imaginary parts, or is null.
  /// It prefetches the numbers and points that lie `next` further on.
  void (*enter)(const void* prime, const math::exact::Reading& reading, int channel, const double* first,
                const double* second, i64 count, i64 next, void* to);
  /// From the residues of sums to one part of their results. Returns the number of rows that it has set.
  int (*leave)(const math::exact::TilePlan& tile_plan, const math::exact::Policy& policy,
               const Channels& channels, int part, i64 count, Results& results);
};

struct ModularRoutines {
  TileRoutines tile;
  ResidueRoutines residues;
};

PAPILIO_FOR_EACH_ISA(ExactRoutines exact_routines())
PAPILIO_FOR_EACH_ISA(ModularRoutines exact_float_routines())
/// The routines for primes of 31 bits. They are empty, with 0 lanes, where doubles are fast.
PAPILIO_FOR_EACH_ISA(ModularRoutines exact_word_routines())

}  // namespace papilio::cpu
