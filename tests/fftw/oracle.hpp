// What any of FFTW's transforms must leave in memory, by direct sums in long double.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fftw3.h"

namespace papilio::test {

enum class FftwFamily { dft, r2c, c2r, r2r };

/// A transform as the split guru planners take it, on arrays that all lie in one block of reals.
struct FftwCase {
  FftwFamily family = FftwFamily::dft;
  /// Strides count reals.
  std::vector<fftw_iodim64> dims{};
  std::vector<fftw_iodim64> batch{};
  /// Where the real and imaginary parts of the input and of the output start in the block.
  std::ptrdiff_t ri = 0;
  std::ptrdiff_t ii = 0;
  std::ptrdiff_t ro = 0;
  std::ptrdiff_t io = 0;
  /// Of the family dft.
  int sign = FFTW_FORWARD;
  std::vector<fftw_r2r_kind> kinds{};

  [[nodiscard]] bool is_complex(bool output) const {
    return family == FftwFamily::dft || family == (output ? FftwFamily::r2c : FftwFamily::c2r);
  }
  /// The offset of each element from the start of its array, in row-major order, with the batch first.
  [[nodiscard]] std::vector<std::ptrdiff_t> offsets(bool output) const;
};

/// Empty if the outputs are right to within a few times `epsilon`, and nothing else has changed. A real that
/// two outputs share may hold anything.
std::string fftw_fault(const FftwCase& transform, const std::vector<double>& before,
                       const std::vector<double>& after, double epsilon);

}  // namespace papilio::test
