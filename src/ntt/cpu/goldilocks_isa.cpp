// The routines of Goldilocks.
#include "papilio/kernel/ring/goldilocks.hpp"

#include "ntt/cpu/field_routines_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <>
FieldRoutines ring_routines<math::id_of<math::GoldilocksEntry>>() {
  return field_routines<math::GoldilocksEntry, PacketFormat<math::GoldilocksLimbs<Native<u64>>>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
