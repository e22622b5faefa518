// Brings lines that are strided, short or of another type into a buffer, and takes results back.
#pragma once

#include "fft/cpu/routines.hpp"
#include "fft/recipe.hpp"

namespace papilio::cpu {

/// Neighbouring lines of an array. Strides count elements.
struct LineSet {
  std::byte* data;
  Type type;
  i64 point_stride;
  i64 line_stride;
};

class Stager {
 public:
  Stager(Isa widest, RingId ring) : widest_(widest), ring_(ring) {}

  /// Copies and converts lines. Real to complex sets the imaginary parts to zero.
  void copy(const LineSet& from, const LineSet& to, i64 points, i64 lines) const;
  /// Fills a buffer with the input of a stage's transforms, padded with zeros.
  void fill(const recipe::FftStage& stage, const LineSet& from, const LineSet& buffer, i64 lines) const;

 private:
  /// The routines on the widest vectors of at most so many lanes, or null if those are single numbers.
  [[nodiscard]] const FftRoutines* vectors_within(i64 lanes) const;

  Isa widest_;
  RingId ring_;
};

}  // namespace papilio::cpu
