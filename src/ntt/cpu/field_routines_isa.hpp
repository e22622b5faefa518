// All the routines of one ring.
#pragma once

#include "ntt/cpu/field_steps_isa.hpp"
#include "ntt/elementwise/cpu/arithmetic_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class Entry, class Format>
FieldRoutines field_routines() {
  using Arithmetic = RunArithmetic<Entry, Format>;
  FieldRoutines routines{};
  routines.lanes = Format::lanes;
  set_step_routines<Format>(routines);
  routines.group = Arithmetic::abreast * Format::lanes;
  routines.map = Arithmetic::map;
  routines.multiply_spectra = Arithmetic::multiply_spectra;
  return routines;
}

}  // namespace papilio::cpu::PAPILIO_TARGET
