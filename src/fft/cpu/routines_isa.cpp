// Gathers the routines of Fourier transforms.
#include "fft/cpu/maps_isa.hpp"
#include "fft/cpu/runs_isa.hpp"
#include "fft/cpu/steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

template <class Lane>
FftRoutines routines_on() {
  using F = ComplexFormat<Lane>;
  using Maps = FftMaps<F>;
  FftRoutines routines{F::lanes,
                       find_fft_steps<F, false>,
                       nullptr,
                       Maps::twist,
                       Maps::twist_transposed,
                       Maps::transpose,
                       Maps::transpose_reals,
                       Maps::real_postprocess,
                       Maps::multiply,
                       Maps::rotate,
                       FftRuns<F>::copy,
                       FftRuns<F>::zip};
  if constexpr (F::lanes > 1) routines.for_line = find_fft_steps<F, true>;
  return routines;
}

}  // namespace

template <class Real>
FftChoices fft_routines() {
  FftChoices routines{};
  // Packets that are plain arrays would gain little here, and take minutes to compile.
  if constexpr (Native<Real>::in_one_register) routines.native = routines_on<Native<Real>>();
  // The baseline has the routines on single numbers, and AVX2 those on four floats.
  if constexpr (kernel::native_lanes<float> == 4) routines.narrow = routines_on<Real>();
  if constexpr (kernel::native_lanes<float> == 8 && sizeof(Real) == 4)
    routines.narrow = routines_on<kernel::Packet<float, 4>>();
  return routines;
}

template FftChoices fft_routines<float>();
template FftChoices fft_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
