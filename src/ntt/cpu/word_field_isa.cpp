// The routines of primes in one word.
#include "papilio/kernel/ring/word_field.hpp"

#include "ntt/cpu/field_routines_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

namespace {

template <class Word, int Room>
FieldRoutines word_routines() {
  // Without vector registers, more lanes and more room would gain little, and take long to compile.
  constexpr bool in_vectors = Native<Word>::in_one_register;
  using Lane = kernel::Packet<Word, in_vectors ? kernel::native_lanes<Word> : 1>;
  return field_routines<math::WordEntry<Word, Room>,
                        PacketFormat<math::WordField<Lane, in_vectors ? Room : math::min(Room, 4)>>>();
}

}  // namespace

template <>
FieldRoutines ring_routines<math::id_of<math::WordEntry<math::u32, 2>>>() {
  return word_routines<math::u32, 2>();
}

template <>
FieldRoutines ring_routines<math::id_of<math::WordEntry<u64, 16>>>() {
  return word_routines<u64, 16>();
}

template <>
FieldRoutines ring_routines<math::id_of<math::WordEntry<u64, 4>>>() {
  return word_routines<u64, 4>();
}

}  // namespace papilio::cpu::PAPILIO_TARGET
