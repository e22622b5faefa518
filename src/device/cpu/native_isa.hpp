// The parts of one instruction set's routines.
#pragma once

#include "network/cpu/routines.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class T>
using Native = kernel::Packet<T, kernel::native_lanes<T>>;

using math::for_type;

ComplexRoutines complex64_routines();
ComplexRoutines complex128_routines();
FieldRoutines goldilocks_routines();
template <class Word, int Room>
FieldRoutines word_routines();
FieldRoutines wide_routines();
FieldRoutines float_routines();
template <class Word>
StageRoutines stage_routines();
template <class Real>
RowRoutines row_routines();
template <class Real>
SumRoutine sum_routine();
RepairRoutines repair_routines();
i64 clip_row(const ClipRow& row);
ExactRoutines exact_routines();
ModularRoutines exact_float_routines();
ModularRoutines exact_word_routines();
template <class Real>
FftChoices fft_routines();

}  // namespace papilio::cpu::PAPILIO_TARGET
