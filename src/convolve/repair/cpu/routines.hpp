// The vector routines of the rounds that repair pending cells.
#pragma once

#include "convolve/repair/rounds.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Each routine takes a count of numbers that is a multiple of the vector's lanes.
struct RepairRoutines {
  math::InputStats<double> (*stats)(const double* numbers, i64 count);
  void (*take)(const math::Reading& reading, double* numbers, i64 count);
  void (*add)(const math::Round& round, double* sums, const double* results, i64 count, double factor);
};

PAPILIO_FOR_EACH_ISA(RepairRoutines repair_routines())

}  // namespace papilio::cpu
