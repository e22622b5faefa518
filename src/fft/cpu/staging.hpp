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

/// Fills a buffer with the input of a stage's transforms, padded with zeros. Unless the stage is halved, the
/// buffer gets all `length` complex points, even where the source holds reals or half of a Hermitian
/// spectrum.
void stage_in(const FftRoutines& routines, const recipe::FftStage& stage, const LineSet& from,
              const LineSet& buffer, i64 lines);

/// Copies and converts lines. Real to complex sets the imaginary parts to zero, and complex to real drops
/// them.
void copy_lines(const FftRoutines& routines, const LineSet& from, const LineSet& to, i64 points, i64 lines);

}  // namespace papilio::cpu
