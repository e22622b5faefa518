// The routines of primes in one word.
#include "math/word_field.hpp"

#include "backend/cpu/isa/field_steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class Word, int Room>
FieldRoutines word_routines() {
  return field_routines<PacketFormat<math::WordField<Native<Word>, Room>>>();
}

template FieldRoutines word_routines<math::u32, 2>();
template FieldRoutines word_routines<u64, 16>();
template FieldRoutines word_routines<u64, 4>();

}  // namespace papilio::cpu::PAPILIO_TARGET
