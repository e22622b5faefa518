// Gathers one instruction set's routines.
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

// Highway narrows its vectors in silence when a compiler flag is missing.
static_assert(kernel::native_lanes<float> * 4 == PAPILIO_VECTOR_BYTES);

Routines routines() {
  return {.name = PAPILIO_ISA_NAME,
          .vector_bytes = PAPILIO_VECTOR_BYTES,
          .complex64 = complex64_routines(),
          .complex128 = complex128_routines(),
          .goldilocks = goldilocks_routines(),
          .word31 = word_routines<math::u32, 2>(),
          .word60 = word_routines<u64, 16>(),
          .word62 = word_routines<u64, 4>(),
          .wide = wide_routines(),
          .float50 = float_routines(),
          .stages = {stage_routines<math::u32>(), stage_routines<u64>(), stage_routines<math::WideWord>()},
          .repair = repair_routines(),
          .clip = clip_row,
          .exact = exact_routines(),
          .exact_floats = exact_float_routines(),
          .exact_words = exact_word_routines(),
          .fft64 = fft_routines<float>(),
          .fft128 = fft_routines<double>()};
}

}  // namespace papilio::cpu::PAPILIO_TARGET
