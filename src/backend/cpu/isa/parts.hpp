// The parts of one instruction set's routines.
#pragma once

#include "backend/cpu/routines.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class T>
using Native = kernel::Packet<T, kernel::native_lanes<T>>;

/// Gives `choose(Constant<type>)`, so that the choice of a type is made outside a loop.
template <Type Last = Type::float64, class Choose>
PAPILIO_KERNEL auto for_type(Type type, Choose choose) {
  if constexpr (Last > Type::boolean) {
    constexpr Type before = Last == Type::float32 ? Type::uint64 : Type(int(Last) - 1);
    if (type != Last) return for_type<before>(type, choose);
  }
  return choose(math::Constant<int(Last)>{});
}

ComplexRoutines complex64_routines();
ComplexRoutines complex128_routines();
FieldRoutines goldilocks_routines();
template <class Word, int Room>
FieldRoutines word_routines();
FieldRoutines wide_routines();
FieldRoutines float_routines();
template <class Word>
StageRoutines stage_routines();
SumRoutines sum_routines();
template <class Real>
FftChoices fft_routines();

}  // namespace papilio::cpu::PAPILIO_TARGET
