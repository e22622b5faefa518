// Which machine this translation unit is compiled for, and the macros that portable kernels use.
#pragma once

#if defined(__CUDACC__)
#define PAPILIO_TARGET_CUDA 1
#define PAPILIO_TARGET cuda_target
#elif defined(SYCL_LANGUAGE_VERSION)
#define PAPILIO_TARGET_SYCL 1
#define PAPILIO_TARGET sycl_target
#else
#define PAPILIO_TARGET_CPU 1
// Code for each instruction set gets an inline namespace of its own, so that one program can link several.
#if defined(__AVX512IFMA__)
#define PAPILIO_TARGET ifma_target
#elif defined(__AVX512F__)
#define PAPILIO_TARGET avx512_target
#elif defined(__AVX2__)
#define PAPILIO_TARGET avx2_target
#else
#define PAPILIO_TARGET baseline_target
#endif
#endif

// For the layer's own use: the code is for a GPU's own instructions, and not for SPIR-V; and those are PTX.
#if defined(PAPILIO_TARGET_CUDA) || \
    (defined(__SYCL_DEVICE_ONLY__) && (defined(__NVPTX__) || defined(__AMDGCN__)))
#define PAPILIO_DETAIL_GPU 1
#endif
#if defined(__CUDA_ARCH__) || (defined(__SYCL_DEVICE_ONLY__) && defined(__NVPTX__))
#define PAPILIO_DETAIL_PTX 1
#endif

// PAPILIO_KERNEL marks a function that kernels call. PAPILIO_INLINE follows the parameters of a lambda
// that works on registers, and PAPILIO_UNROLL goes before a loop that indexes them.
#if defined(PAPILIO_TARGET_CUDA)
#define PAPILIO_KERNEL __device__ __forceinline__
#define PAPILIO_INLINE
#define PAPILIO_UNROLL _Pragma("unroll")
#else
#define PAPILIO_KERNEL inline __attribute__((always_inline))
#define PAPILIO_INLINE __attribute__((always_inline))
#if defined(__clang__)
#define PAPILIO_UNROLL _Pragma("unroll")
#else
#define PAPILIO_UNROLL _Pragma("GCC unroll 64")
#endif
#endif

// For the layer's own use: a function that host code may call too, and a constant that kernels may refer to.
#if defined(PAPILIO_TARGET_CUDA)
#define PAPILIO_DETAIL_ANYWHERE __host__ __device__ __forceinline__
#else
#define PAPILIO_DETAIL_ANYWHERE PAPILIO_KERNEL
#endif
// A function that is too long to repeat. A GPU inlines it, since there a call passes rows through memory.
#if defined(PAPILIO_DETAIL_GPU)
#define PAPILIO_DETAIL_LONG PAPILIO_KERNEL
#else
#define PAPILIO_DETAIL_LONG inline __attribute__((noinline))
#endif
// A function of a rare path, which every target calls.
#if defined(PAPILIO_TARGET_CUDA)
#define PAPILIO_DETAIL_CALLED __device__ __noinline__
#else
#define PAPILIO_DETAIL_CALLED inline __attribute__((noinline))
#endif
// A function that only SPIR-V calls. A user waits while that is compiled, and the longer for each copy.
#if defined(__SYCL_DEVICE_ONLY__) && !defined(PAPILIO_DETAIL_GPU)
#define PAPILIO_DETAIL_SPIRV 1
#define PAPILIO_DETAIL_ONCE inline __attribute__((noinline))
#else
#define PAPILIO_DETAIL_ONCE PAPILIO_KERNEL
#endif
// Goes before a loop of a rare path, which a device's compilers would else spend long unrolling.
#if !defined(PAPILIO_TARGET_CPU)
#define PAPILIO_DETAIL_ROLLED _Pragma("unroll 1")
#else
#define PAPILIO_DETAIL_ROLLED
#endif
#if defined(__CUDA_ARCH__)
#define PAPILIO_DETAIL_CONSTANT __device__ constexpr
#else
#define PAPILIO_DETAIL_CONSTANT inline constexpr
#endif

namespace papilio::kernel {

// The same types as <cstdint>'s on 64-bit Linux. NVRTC has no standard headers.
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
static_assert(sizeof(i32) == 4 && sizeof(i64) == 8);

}  // namespace papilio::kernel
