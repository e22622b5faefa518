// The vector routine of direct sums.
#pragma once

#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Cell x gets the sum over j of weights[j] * signal[offsets[j] + x]. The `first` piece of a filter sets
/// `sums`. Later ones add to them, and keep the rounding errors of that in `errors`.
struct Sums {
  const void* signal;
  const int* offsets;
  const void* weights;
  i64 taps;
  /// A multiple of the vector's lanes.
  i64 cells;
  void* sums;
  void* errors;
  bool first;
};

using SumRoutine = void (*)(const Sums& sums);

PAPILIO_FOR_EACH_ISA(template <class Real> SumRoutine sum_routine())

}  // namespace papilio::cpu
