// The routines of primes under 2^50, in doubles.
#include "ring/float_field.hpp"

#include "ntt/cpu/field_routines_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

/// The ring needs a fused multiply-add, which just the targets with vector registers have.
template <class Lane>
FieldRoutines routines_if_fused() {
  if constexpr (Lane::in_one_register) {
    return field_routines<math::FloatEntry, PacketFormat<math::FloatField<Lane>>>();
  } else {
    return {};
  }
}

}  // namespace

template <>
FieldRoutines ring_routines<math::id_of<math::FloatEntry>>() {
  return routines_if_fused<Native<double>>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
