// The vector routine that rounds and saturates sums.
#pragma once

#include "convolve/cell.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// A row of adjacent sums, and the cells that they go to, which are integers of up to 32 bits.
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

PAPILIO_FOR_EACH_ISA(ClipRoutine clip_routine())

}  // namespace papilio::cpu
