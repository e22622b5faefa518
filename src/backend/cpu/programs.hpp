// The CPU's programs.
#pragma once

#include <memory>
#include <vector>

#include "backend/cpu/routines.hpp"
#include "backend/cpu/team.hpp"

namespace papilio::cpu {

/// It must outlive the programs that are made from it.
struct Processor {
  Routines routines;
  recipe::Machine machine;
  Team team;
  /// The instruction sets from the baseline up to that of `routines`.
  std::vector<Routines> narrower;

  [[nodiscard]] const FftRoutines& fft_routines(recipe::Ring ring, int lanes) const;
  [[nodiscard]] const ComplexRoutines& complex_routines(recipe::Ring ring) const {
    return ring == recipe::Ring::complex64 ? routines.complex64 : routines.complex128;
  }
  [[nodiscard]] const FieldRoutines& field_routines(recipe::Ring ring) const;
};

std::unique_ptr<recipe::NttProgram> ntt_program(const Processor& processor, const recipe::Ntt& ntt);
std::unique_ptr<recipe::CellProgram> cell_program(const Processor& processor, const recipe::Cellwise& cells);
std::unique_ptr<recipe::FftProgram> fft_program(const Processor& processor, const recipe::Fft& fft);
std::unique_ptr<recipe::ConvolutionProgram> tile_program(const Processor& processor,
                                                         const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> sum_program(const Processor& processor,
                                                        const recipe::Convolution& convolution);

}  // namespace papilio::cpu
