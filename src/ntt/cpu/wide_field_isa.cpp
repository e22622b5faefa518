// The routines of wide primes.
#include "ntt/cpu/field_routines_isa.hpp"
#include "ntt/cpu/wide_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <>
FieldRoutines ring_routines<math::id_of<math::WideLimbsEntry>>() {
  return field_routines<math::WideLimbsEntry, WideFormat<math::WideLimbs>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
