// Gathers one instruction set's routines.
#include "backend/cpu/isa/parts.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

// Highway narrows its vectors in silence when a compiler flag is missing.
static_assert(kernel::native_lanes<float> * 4 == PAPILIO_VECTOR_BYTES);

Routines routines() {
  return {PAPILIO_ISA_NAME,      PAPILIO_VECTOR_BYTES, complex64_routines(),  complex128_routines(),
          goldilocks_routines(), sum_routines(),       fft_routines<float>(), fft_routines<double>()};
}

}  // namespace papilio::cpu::PAPILIO_TARGET
