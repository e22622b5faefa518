// The routines of primes under 2^50, with IFMA.
#include "ntt/cpu/field_routines_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <>
FieldRoutines ring_routines<math::id_of<math::IfmaEntry>>() {
  return field_routines<math::IfmaEntry, PacketFormat<math::IfmaField<Native<u64>>>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
