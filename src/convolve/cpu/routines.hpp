// The vector routines of convolution, apart from the steps of its transforms.
#pragma once

#include "convolve/repair/rounds.hpp"

namespace papilio::cpu {

using math::i64;

/// Cells [begin, end) of a row of a tile, and the real numbers of an array that go with them.
struct Row {
  /// That of cell `begin`. Strides count bytes.
  char* data;
  i64 stride;
  i64 begin;
  i64 end;
  /// To the cells that come next, which are asked for meanwhile.
  i64 ahead;
};

/// What happens to numbers on their way into or out of a tile.
struct Staging {
  /// Cell x of a tile's row is number x / lanes * pitch + x % lanes.
  i64 pitch;
  double factor;
  /// Numbers of the array that are smaller count as zero.
  double floor;
  /// One that is not smaller than this is not finite there.
  double ceiling;
};

struct RowRoutines {
  using Fill = void (*)(const Row& row, const Staging& staging, void* to);
  /// Returns whether all that it wrote is finite.
  using Drain = bool (*)(const Row& row, const Staging& staging, const void* from);
  Fill (*fill)(Type type);
  Drain (*drain)(Type type);
  void (*set)(i64 begin, i64 end, double value, i64 pitch, void* to);
};

/// Cell x gets the sum of weights[j] * signal[offsets[j] + x], over j. It is added to `sums`, whose rounding
/// errors are kept in `errors`; or it sets them, if it is the first.
struct Sums {
  const void* signal;
  const int* offsets;
  const void* weights;
  i64 taps;
  /// A whole number of packets.
  i64 cells;
  void* sums;
  void* errors;
  bool first;
};

using SumRoutine = void (*)(const Sums& sums);

/// Neighbouring sums, and the cells of an integer type of up to 32 bits that they go to.
struct ClipRow {
  const char* sums;
  Type sum_type;
  char* cells;
  i64 stride;
  i64 count;
  Type type;
  kernel::Rounding rounding;
};

/// Gives the count of saturated cells, or -1 if a sum is NaN.
using ClipRoutine = i64 (*)(const ClipRow& row);

/// Each works on a whole number of packets.
struct RepairRoutines {
  math::InputStats<double> (*stats)(const double* numbers, i64 count);
  void (*take)(const math::Reading& reading, double* numbers, i64 count);
  void (*mark_missing)(double* numbers, const double* other_parts, i64 count);
  void (*add)(const math::Round& round, double* sums, const double* results, i64 count, double factor);
};

}  // namespace papilio::cpu
