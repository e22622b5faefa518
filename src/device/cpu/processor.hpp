// The CPU's programs.
#pragma once

#include <memory>
#include <vector>

#include "device/cpu/threads.hpp"
#include "network/cpu/routines.hpp"

namespace papilio::cpu {

/// It must outlive the programs that are made from it.
struct Processor {
  Routines routines;
  Machine machine;
  Threads threads;
  /// The instruction sets from the baseline up to that of `routines`.
  std::vector<Routines> narrower;

  [[nodiscard]] const FftRoutines& fft_routines(recipe::Ring ring, int lanes) const;
  [[nodiscard]] const ComplexRoutines& complex_routines(recipe::Ring ring) const {
    return ring == recipe::Ring::complex64 ? routines.complex64 : routines.complex128;
  }
  [[nodiscard]] const ModularRoutines& modular_routines(recipe::Ring ring) const {
    return ring == recipe::Ring::word31 ? routines.exact_words : routines.exact_floats;
  }
  [[nodiscard]] const TileRoutines& tile_routines(recipe::Ring ring) const {
    return ring <= recipe::Ring::complex128 ? complex_routines(ring).tile : modular_routines(ring).tile;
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
std::unique_ptr<recipe::ConvolutionProgram> exact_tile_program(const Processor& processor,
                                                               const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> kulisch_program(const Processor& processor);
std::unique_ptr<recipe::ConvolutionProgram> mark_program(const Processor& processor,
                                                         const recipe::Convolution& convolution);
recipe::ClipProgram clip_program(const Processor& processor);

}  // namespace papilio::cpu
