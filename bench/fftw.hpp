// FFTW's two precisions under one name, and planning with kept wisdom.
#pragma once

#include <fftw3.h>

#include <memory>

namespace papilio::bench {

template <class T>
struct Fftw;

template <>
struct Fftw<double> {
  using Cell = fftw_complex;
  static constexpr const char* wisdom = PAPILIO_WISDOM_DIR "/fftw-f64.wisdom";
  static constexpr auto load = fftw_import_wisdom_from_filename;
  static constexpr auto save = fftw_export_wisdom_to_filename;
  static constexpr auto plan_many = fftw_plan_many_dft;
  static constexpr auto execute = fftw_execute;
  static constexpr auto execute_real = fftw_execute_dft_r2c;
  static constexpr auto execute_real_inverse = fftw_execute_dft_c2r;
  static constexpr auto plan_many_from_real = fftw_plan_many_dft_r2c;
  static constexpr auto plan_many_to_real = fftw_plan_many_dft_c2r;
  static constexpr auto plan_from_real = fftw_plan_dft_r2c;
  static constexpr auto plan_to_real = fftw_plan_dft_c2r;
  static constexpr auto destroy = fftw_destroy_plan;
  using Plan = std::shared_ptr<fftw_plan_s>;
};

template <>
struct Fftw<float> {
  using Cell = fftwf_complex;
  static constexpr const char* wisdom = PAPILIO_WISDOM_DIR "/fftw-f32.wisdom";
  static constexpr auto load = fftwf_import_wisdom_from_filename;
  static constexpr auto save = fftwf_export_wisdom_to_filename;
  static constexpr auto plan_many = fftwf_plan_many_dft;
  static constexpr auto execute = fftwf_execute;
  static constexpr auto execute_real = fftwf_execute_dft_r2c;
  static constexpr auto execute_real_inverse = fftwf_execute_dft_c2r;
  static constexpr auto plan_many_from_real = fftwf_plan_many_dft_r2c;
  static constexpr auto plan_many_to_real = fftwf_plan_many_dft_c2r;
  static constexpr auto plan_from_real = fftwf_plan_dft_r2c;
  static constexpr auto plan_to_real = fftwf_plan_dft_c2r;
  static constexpr auto destroy = fftwf_destroy_plan;
  using Plan = std::shared_ptr<fftwf_plan_s>;
};

/// Calls one of FFTW's planners, with the wisdom of earlier runs.
template <class T, class Planner, class... Arguments>
typename Fftw<T>::Plan measured(Planner planner, Arguments... arguments) {
  Fftw<T>::load(Fftw<T>::wisdom);
  typename Fftw<T>::Plan plan(planner(arguments..., FFTW_MEASURE | FFTW_DESTROY_INPUT), Fftw<T>::destroy);
  Fftw<T>::save(Fftw<T>::wisdom);
  return plan;
}

}  // namespace papilio::bench
