// Every kernel, and the number by which a host asks for it.
#pragma once

#include "convolve/clip/gpu/clip_kernel.hpp"
#include "convolve/direct/gpu/cell_kernel.hpp"
#include "convolve/direct/gpu/stencil_kernel.hpp"
#include "convolve/exact/gpu/finish_kernel.hpp"
#include "convolve/exact/gpu/plane_kernels.hpp"
#include "convolve/repair/gpu/repair_kernel.hpp"
#include "device/gpu/chain.hpp"
#include "device/gpu/copy_kernel.hpp"
#include "fft/gpu/fourier_kernel.hpp"
#include "network/gpu/pass_kernel.hpp"
#include "ntt/elementwise/gpu/cell_kernel.hpp"
#include "ring/float_field.hpp"
#include "ring/goldilocks.hpp"
#include "ring/wide_field.hpp"
#include "ring/word_field.hpp"

namespace papilio::gpu {

/// The passes come first.
enum class Kind : int {
  complex64_pass,
  complex128_pass,
  goldilocks_pass,
  word31_pass,
  word60_pass,
  word62_pass,
  wide_pass,
  float50_pass,
  float_sums,
  exact_sums,
  float32_stencil,
  float64_stencil,
  repair,
  clip,
  copy,
  word_cells,
  wide_cells,
  box_search,
  block_stats,
  choices,
  float_residues,
  word_residues,
  float_combination,
  word_combination,
  listing,
  listed_sums,
  finish,
  complex64_fourier,
  complex128_fourier
};
inline constexpr int kind_count = int(Kind::complex128_fourier) + 1;

PAPILIO_KERNEL constexpr bool is_fourier(Kind kind) { return kind >= Kind::complex64_fourier; }

template <Kind K, class Form>
consteval auto* kernel_of_kind() {
  if constexpr (K == Kind::complex64_pass) {
    return static_cast<PassKernel<math::ComplexRing<float>, Form>*>(nullptr);
  } else if constexpr (K == Kind::complex128_pass) {
    return static_cast<PassKernel<math::ComplexRing<double>, Form>*>(nullptr);
  } else if constexpr (K == Kind::goldilocks_pass) {
    return static_cast<PassKernel<math::GoldilocksWords, Form>*>(nullptr);
  } else if constexpr (K == Kind::word31_pass) {
    return static_cast<PassKernel<math::WordField<u32, 2>, Form>*>(nullptr);
  } else if constexpr (K == Kind::word60_pass) {
    return static_cast<PassKernel<math::WordField<u64, 16>, Form>*>(nullptr);
  } else if constexpr (K == Kind::word62_pass) {
    return static_cast<PassKernel<math::WordField<u64, 4>, Form>*>(nullptr);
  } else if constexpr (K == Kind::wide_pass) {
    return static_cast<PassKernel<math::WideWords, Form>*>(nullptr);
  } else if constexpr (K == Kind::word_cells) {
    return static_cast<FieldCells<math::WordModulus>*>(nullptr);
  } else if constexpr (K == Kind::wide_cells) {
    return static_cast<FieldCells<math::WideModulus>*>(nullptr);
  } else if constexpr (K == Kind::float_sums) {
    return static_cast<CellSums<false>*>(nullptr);
  } else if constexpr (K == Kind::exact_sums) {
    return static_cast<CellSums<true>*>(nullptr);
  } else if constexpr (K == Kind::float32_stencil) {
    return static_cast<StencilSums<float, Form>*>(nullptr);
  } else if constexpr (K == Kind::float64_stencil) {
    return static_cast<StencilSums<double, Form>*>(nullptr);
  } else if constexpr (K == Kind::repair) {
    return static_cast<Repair*>(nullptr);
  } else if constexpr (K == Kind::clip) {
    return static_cast<ClipCells*>(nullptr);
  } else if constexpr (K == Kind::float50_pass) {
    return static_cast<PassKernel<math::FloatField<double>, Form>*>(nullptr);
  } else if constexpr (K == Kind::box_search) {
    return static_cast<BoxSearch*>(nullptr);
  } else if constexpr (K == Kind::block_stats) {
    return static_cast<FindStats*>(nullptr);
  } else if constexpr (K == Kind::choices) {
    return static_cast<Choices*>(nullptr);
  } else if constexpr (K == Kind::float_residues) {
    return static_cast<Residues<math::exact::FloatModulo<double>>*>(nullptr);
  } else if constexpr (K == Kind::word_residues) {
    return static_cast<Residues<math::exact::WordModulo>*>(nullptr);
  } else if constexpr (K == Kind::float_combination) {
    return static_cast<Combination<math::exact::FloatModulo<double>>*>(nullptr);
  } else if constexpr (K == Kind::word_combination) {
    return static_cast<Combination<math::exact::WordModulo>*>(nullptr);
  } else if constexpr (K == Kind::listing) {
    return static_cast<Listing*>(nullptr);
  } else if constexpr (K == Kind::listed_sums) {
    return static_cast<ListedSums*>(nullptr);
  } else if constexpr (K == Kind::finish) {
    return static_cast<Finish*>(nullptr);
  } else if constexpr (K == Kind::complex64_fourier) {
    return static_cast<Fourier<float, Form>*>(nullptr);
  } else if constexpr (K == Kind::complex128_fourier) {
    return static_cast<Fourier<double, Form>*>(nullptr);
  } else {
    return static_cast<Copy*>(nullptr);
  }
}

template <class T>
T pointee(T*);

/// A Fixed kernel reads the bytes of a Variable one, whose shape comes last.
template <int K, class Form = kernel::detail::Conditional<is_fourier(Kind(K)), VariableFourier, Variable>>
using Kernel = decltype(pointee(kernel_of_kind<Kind(K), Form>()));

}  // namespace papilio::gpu
