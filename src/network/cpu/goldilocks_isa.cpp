// The routines of Goldilocks.
#include "ring/goldilocks.hpp"

#include "network/cpu/field_steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

FieldRoutines goldilocks_routines() {
  return field_routines<PacketFormat<math::GoldilocksLimbs<Native<u64>>>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
