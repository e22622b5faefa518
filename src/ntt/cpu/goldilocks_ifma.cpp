// The routines of Goldilocks, with IFMA.
#include "ring/goldilocks_ifma.hpp"
#include "ntt/cpu/field_routines_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <>
FieldRoutines ring_routines<math::id_of<math::GoldilocksIfmaEntry>>() {
  return field_routines<math::GoldilocksIfmaEntry, PacketFormat<math::GoldilocksIfma<Native<u64>>>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
