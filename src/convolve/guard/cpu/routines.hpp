// The vector routines that find a tile's peaks, and its cells that are in doubt.
#pragma once

#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Some packets of a tile, and where their statistics are gathered, lane by lane.
struct Surveyed {
  void* numbers;
  i64 packets;
  /// Packet p goes to slot (first + p / 2) % slots, where `slots` is a power of two.
  i64 first;
  i64 slots;
  /// A packet for each slot: the largest magnitudes, and then 1 where a NaN was found.
  void* peaks;
  void* nans;
};

/// Some of the terms of neighbouring cells. Cell x has the term signal[x - j] * weights[j] for each j.
struct SomeTerms {
  const void* signal;
  const void* weights;
  /// They are taken from `first_tap` on, and then from 0.
  i64 taps;
  i64 first_tap;
  /// Every packet takes this many, a multiple of 4 that does not pass the end, before any is tested. That
  /// saves branches which the processor would mispredict.
  i64 eager_taps;
  i64 cells;
  double floor;
  /// The sums of the magnitudes of the terms so far, which are read only if it `resumes`.
  void* sums;
  bool resumes;
  /// A packet within this range of cells is given up if its first terms are far too small.
  i64 inner_begin;
  i64 inner_end;
};

struct Cleared {
  bool has_left;
  /// The packets that the terms after the eager ones have cleared.
  i64 late_packets;
};

/// Rows of numbers, which lie `stride` bytes apart.
struct Matrix {
  const void* first;
  i64 stride;
  i64 rows;
  i64 columns;
};

/// The sizes of the groups of rows by which the density of a signal is measured.
inline constexpr int small_group = 2;
inline constexpr int large_group = 8;

/// Of a signal: the least, over all columns and all groups of rows, of the largest magnitude in the group.
/// Of a filter: the sum, over its columns, of the least magnitude in any 2 group - 1 rows round the middle.
struct Density {
  double small;
  double large;
};

struct GuardRoutines {
  /// The rows are a multiple of `large_group`, and have at least a packet of columns.
  Density (*signal_density)(const Matrix& signal);
  /// It has 2 `large_group` - 1 rows.
  Density (*filter_density)(const Matrix& filter);
  /// NaNs become zeros if it `zeroes`.
  void (*survey)(const Surveyed& surveyed, bool zeroes);
  /// Sets a bit for each number whose magnitude is at most `limit`, or with `others` for each of the rest,
  /// NaNs included. Returns whether it has set any.
  bool (*mark)(const void* numbers, i64 count, double limit, bool others, u64* bits);
  /// Turns real parts into lower bounds on the moduli, which are zero only for a zero. Both are aligned.
  void (*join_parts)(void* real, const void* imaginary, i64 count);
  /// Clears the bit of each cell whose terms exceed the floor.
  Cleared (*clear)(const SomeTerms& terms, u64* bits);
};

PAPILIO_FOR_EACH_ISA(template <class Real> GuardRoutines guard_routines())

}  // namespace papilio::cpu
