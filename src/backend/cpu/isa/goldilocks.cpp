// The routines of Goldilocks.
#include "math/goldilocks.hpp"

#include "backend/cpu/isa/field_steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

FieldRoutines goldilocks_routines() {
  return field_routines<PacketFormat<math::GoldilocksLimbs<Native<u64>>>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
