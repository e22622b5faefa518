// The one table of kernels. A host asks for a kernel by its place in it.
#pragma once

#include "convolve/clip/gpu/clip_kernel.hpp"
#include "convolve/columns/gpu/column_kernel.hpp"
#include "convolve/direct/gpu/cell_kernel.hpp"
#include "convolve/direct/gpu/stencil_kernel.hpp"
#include "convolve/dots/gpu/dot_kernel.hpp"
#include "convolve/exact/gpu/finish_kernel.hpp"
#include "convolve/exact/gpu/plane_kernels.hpp"
#include "convolve/guard/gpu/review_kernel.hpp"
#include "convolve/interpolate/gpu/steps_kernel.hpp"
#include "convolve/match/gpu/kernel.hpp"
#include "convolve/overlap_save/gpu/image_stages.hpp"
#include "convolve/repair/gpu/repair_kernel.hpp"
#include "convolve/sliding/gpu/kernel.hpp"
#include "convolve/spectral_sums/gpu/product_kernel.hpp"
#include "convolve/toeplitz/gpu/kernel.hpp"
#include "device/gpu/chain.hpp"
#include "device/gpu/copy_kernel.hpp"
#include "device/gpu/fusion.hpp"
#include "fft/gpu/fourier_kernel.hpp"
#include "mpi/gpu/cell_kernels.hpp"
#include "network/gpu/pass_kernel.hpp"
#include "ntt/elementwise/gpu/cell_kernel.hpp"
#include "ntt/elementwise/gpu/dense_kernel.hpp"
#include "ntt/elementwise/gpu/reversal_kernel.hpp"
#include "ring/list.hpp"

namespace papilio::gpu {

/// Its Type lists `Others`, and then a PassKernel for each entry of `Rings` that has arithmetic for a GPU.
template <class Rings, class... Others>
struct WithPasses {
  using Type = math::TypeList<Others...>;
};
template <class Entry, class... Rest, class... Others>
struct WithPasses<math::TypeList<Entry, Rest...>, Others...>
    : kernel::detail::Conditional<kernel::detail::same<typename Entry::OnGpu, void>,
                                  WithPasses<math::TypeList<Rest...>, Others...>,
                                  WithPasses<math::TypeList<Rest...>, Others...,
                                             PassKernel<typename Entry::OnGpu, Variable<PassShape>>>> {};

/// A kernel that has a shape is listed in its Variable form.
using Kernels = WithPasses<
    math::Rings, Copy,
    // FFTs, and element-wise arithmetic.
    Fourier<float, Variable<FourierShape>>, Fourier<double, Variable<FourierShape>>,
    FieldCells<math::WordModulus>, FieldCells<math::WideModulus>,
    // Direct sums, the guard, repair, interpolation and clipping.
    CellSums<false>, CellSums<true>, StencilSums<float, Variable<PassShape>>,
    StencilSums<double, Variable<PassShape>>, Review<float, Variable<PassShape>>,
    Review<double, Variable<PassShape>>, Repair, InterpolationSteps<float>, InterpolationSteps<double>,
    ClipCells,
    // Exact tiles.
    BoxSearch, FindStats, Choices, Residues<math::exact::FloatModulo<double>>,
    Residues<math::exact::WordModulo>, Combination<math::exact::FloatModulo<double>>,
    Combination<math::exact::WordModulo>, Listing, ListedSums, Finish,
    // Arithmetic and bit reversal at the speed of memory.
    DenseCells<u32>, DenseCells<u64>, DenseCells<math::WideWord>, BitReversal,
    // Small and separable filters, and template matching.
    LongRuns<float>, LongRuns<double>, ShortRuns<float>, ShortRuns<double>, ToeplitzMatrices,
    ToeplitzSums<math::i32, Variable<ToeplitzShape>>, ToeplitzSums<i64, Variable<ToeplitzShape>>, MatchCells,
    // Layers and their gradients.
    ColumnSums<float, Variable<WalkShape>>, DotSums<double, Variable<WalkShape>>,
    SpectralProducts<float, Variable<ProductShape>>, SpectralProducts<double, Variable<ProductShape>>,
    // Between the local transforms of a distributed plan.
    MapCells<float>, MapCells<double>, FindMagnitudes>::Type;

template <class Kernel>
inline constexpr Kind kind_of{math::IndexOf<Kernel, Kernels>::value};

template <int Place>
using KernelAt = typename math::TypeAt<Place, Kernels>::Type;

template <class Kernel, int... Members>
struct Specialisation {
  using Type = Kernel;
  using Unrolled = Kernel;
};
template <template <class, class> class Kernel, class Number, class Shape, int... Members>
struct Specialisation<Kernel<Number, Variable<Shape>>, Members...> {
  using Type = Kernel<Number, Fixed<Shape, Members...>>;
  using Unrolled = Kernel<Number, gpu::Unrolled<Shape>>;
};

/// What NVRTC compiles: the kernel at `Place`, in the Fixed form that has these members. The form is a
/// kernel's last member, so both forms read their other arguments from the same bytes.
template <int Place, int... Members>
using FixedKernel = typename Specialisation<KernelAt<Place>, Members...>::Type;

/// What SYCL compiles for a GPU. It has the bytes of the listed kernel.
template <class Kernel>
using UnrolledKernel = typename Specialisation<Kernel>::Unrolled;

}  // namespace papilio::gpu
