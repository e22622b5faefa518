// Describes one instruction set's vectors.
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

// Highway narrows its vectors in silence when a compiler flag is missing.
static_assert(kernel::native_lanes<float> * 4 == PAPILIO_VECTOR_BYTES);

Vectors vectors() { return {PAPILIO_VECTOR_BYTES, Native<double>::in_one_register}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
