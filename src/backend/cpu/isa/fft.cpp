// Gathers the routines of Fourier transforms.
#include "backend/cpu/isa/fft_maps.hpp"
#include "backend/cpu/isa/fft_steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

template <class Lane>
FftRoutines routines_on() {
  using F = ComplexFormat<Lane>;
  using Maps = FftMaps<F>;
  FftRoutines routines{
      F::lanes,        find_fft_steps<F, false>, nullptr,       Maps::twist, Maps::twist_transposed,
      Maps::transpose, Maps::untangle,           Maps::multiply};
  if constexpr (F::lanes > 1) routines.for_line = find_fft_steps<F, true>;
  return routines;
}

}  // namespace

template <class Real>
FftChoices fft_routines() {
  FftChoices routines{};
  // Packets that are plain arrays would gain little here, and take minutes to compile.
  if constexpr (Native<Real>::in_one_register) routines.vectors = routines_on<Native<Real>>();
  // The baseline has the only ones on single numbers.
  if constexpr (kernel::native_lanes<float> == 4) routines.scalars = routines_on<Real>();
  return routines;
}

template FftChoices fft_routines<float>();
template FftChoices fft_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
