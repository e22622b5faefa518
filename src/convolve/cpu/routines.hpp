// The vector routines that move rows of cells between an array and a tile.
#pragma once

#include "convolve/cell.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Cells [begin, end) of a row of a tile, and the real numbers of an array that go with them.
struct Row {
  /// The address in the array of cell `begin`. The stride counts bytes.
  char* data;
  i64 stride;
  i64 begin;
  i64 end;
  /// The bytes from these cells to those that come next, which are prefetched.
  i64 ahead;
};

/// What happens to numbers on their way into or out of a tile.
struct Staging {
  /// Cell x of a tile's row is number x / lanes * pitch + x % lanes.
  i64 pitch;
  double factor;
  /// Numbers of a smaller magnitude are flushed to zero.
  double floor;
  /// A number of this magnitude or more is not finite in the array's type.
  double ceiling;
};

struct RowRoutines {
  using Fill = void (*)(const Row& row, const Staging& staging, void* to);
  /// It lowers a packet of `least` magnitudes to those that it writes, and returns whether all are finite.
  using Drain = bool (*)(const Row& row, const Staging& staging, const void* from, void* least);
  Fill (*fill)(Type type);
  Drain (*drain)(Type type);
  void (*set)(i64 begin, i64 end, double value, i64 pitch, void* to);
};

PAPILIO_FOR_EACH_ISA(template <class Real> RowRoutines row_routines())

}  // namespace papilio::cpu
