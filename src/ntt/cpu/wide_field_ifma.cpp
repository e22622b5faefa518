// The routines of wide primes, with IFMA.
#include "ntt/cpu/field_routines_isa.hpp"
#include "ntt/cpu/wide_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <>
FieldRoutines ring_routines<math::id_of<math::WideIfmaEntry>>() {
  return field_routines<math::WideIfmaEntry, WideFormat<math::WideIfma>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
