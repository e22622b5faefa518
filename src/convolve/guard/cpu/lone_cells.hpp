// Clears the few pending cells that one run of terms has left, one cell at a time.
//
// These are cells whose first terms were small by chance, and those on a rim of the result, where a row has
// only a few terms. Each would otherwise start a box of direct sums.
#pragma once

#include "base/numbers.hpp"
#include "convolve/job.hpp"

namespace papilio::cpu {

class LoneCells {
 public:
  /// It stops for good after about this many terms.
  explicit LoneCells(i64 terms) : terms_(terms) {}

  /// `bits` are the pending cells of a row from `at` on. The job has only convolved axes. Returns whether
  /// any are left.
  bool clear(const math::Convolution& job, math::Index at, i64 cells, u64* bits, double floor,
             const math::Index& strongest);

 private:
  i64 terms_;
};

}  // namespace papilio::cpu
